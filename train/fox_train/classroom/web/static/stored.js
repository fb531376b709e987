// What outlasts a reload. None of it is in the address, which a teacher will share.

function store(kind) {
  let values = {};
  // A browser may deny storage to a page in another site's frame. Then a reload starts afresh.
  const ifAllowed = (use) => {
    try {
      use(window[kind]);
    } catch {}
  };
  ifAllowed((storage) => (values = JSON.parse(storage.getItem("fox")) ?? {}));
  return new Proxy(values, {
    set(_, key, value) {
      values[key] = value;
      ifAllowed((storage) => storage.setItem("fox", JSON.stringify({ ...JSON.parse(storage.getItem("fox")), [key]: value })));
      return true;
    },
  });
}

export const browser = store("localStorage");
export const tab = store("sessionStorage");

/** A duplicated tab starts with the storage of a tab that has not been left. */
export const isDuplicate = Boolean(tab.isOpen);
tab.isOpen = true;
addEventListener("pageshow", () => (tab.isOpen = true));
addEventListener("pagehide", () => (tab.isOpen = false));

// Building elements. Text always goes in as text, so no name can become markup.

export const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Halves go to the even digit, so that two rivals' figures never add up to over 100%.
const PERCENTS = [0, 1, 2].map((digits) =>
  new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: digits, roundingMode: "halfEven", signDisplay: "negative" }));

/** A win chance always has one decimal, so that it reads the same wherever it shows. */
export const percent = (share, decimals = 1) => PERCENTS[decimals].format(share);

export const briefly = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

/** Fill a select from [value, label] pairs. It takes the first wish that is among them. */
export function setChoices(select, choices, ...wishes) {
  refill(select, choices, () => choices.map(([value, label]) => new Option(label, value)));
  const values = choices.map(([value]) => String(value));
  select.value = wishes.map(String).find((wish) => values.includes(wish)) ?? values[0];
  return select;
}

export const isOn = (id) => byId(id).getAttribute("aria-pressed") === "true";
export const turn = (id, on) => byId(id).setAttribute("aria-pressed", on);

/** Unlike `disabled`, it leaves the focus where it is. */
export const allow = (element, may) => element.setAttribute("aria-disabled", !may);

export const items = (lines) => lines.map((line) => html("li", {}, line));

export function button(attributes, onclick, ...children) {
  return Object.assign(html("button", { type: "button", ...attributes }, ...children), { onclick });
}

export function tableRows([heads, ...rows]) {
  const row = ([head, ...cells]) => html("tr", {}, html("th", { scope: "row" }, head), ...cells.map((cell) => html("td", {}, cell)));
  return [html("tr", {}, ...heads.map((head) => html("th", { scope: "col" }, head))), ...rows.map(row)];
}

const shown = new WeakMap();

/** Make the children anew only if what they show has changed, for that takes away the focus. */
export function refill(element, content, make) {
  if (shown.get(element) === JSON.stringify(content)) return;
  shown.set(element, JSON.stringify(content));
  element.replaceChildren(...make());
}

// The form for a new game, and for who holds the seats of a loaded one.

import { askPatiently } from "./compiling.js";
import { byId, html, items, setChoices } from "./dom.js";
import { browser } from "./stored.js";

let menu, start;
// The newest question to the server about what the form would give.
let preview;
// The options that were set by hand since the form opened, which another preset keeps.
let chosen = {};
// Who is wanted in each seat, which outlasts rules that have no such seat or no such agent.
let wanted = [];

const preset = () => menu.find((each) => each.name === byId("rules").value);
const selects = (id) => [...byId(id).querySelectorAll("select")];
const options = () => Object.fromEntries(selects("options").map((select) => [select.name, JSON.parse(select.value)]));
const holders = () => selects("seats").map((select) => select.value);

export function prepareSetup(served, onStart) {
  [menu, start] = [served.rules, onStart];
  byId("game").onchange = () => showPresets({});
  byId("rules").onchange = () => showOptions({ options: chosen });
  byId("options").onchange = ({ target }) => {
    chosen[target.name] = options()[target.name];
    askAbout();
  };
  byId("cancel").onclick = () => byId("setup").close();
}

/** As at the last Start, if this server still offers that. */
export const lastSetup = () => (menu.some((each) => each.name === browser.setup?.rules) ? browser.setup : { rules: menu[0].name });

export function askForGame() {
  const last = lastSetup();
  setChoices(byId("game"), [...new Map(menu.map((each) => [each.game, each.title]))], menu.find((each) => each.name === last.rules).game);
  // The same seed would bring the same thief.
  Object.assign(byId("seed"), { value: "", placeholder: browser.seed ? `any (last: ${browser.seed})` : "any" });
  showPresets(last);
  open("New game", "", async () => {
    const seen = byId("setup-swaps").textContent;
    if (byId("setup-problem").textContent) askAbout();
    await preview;
    // Nobody is to lose a seat before the form has said so.
    if (byId("setup-problem").textContent || byId("setup-swaps").textContent !== seen) return null;
    browser.setup = { rules: preset().name, options: options(), seats: holders() };
    return { ...browser.setup, seed: (browser.seed = byId("seed").value || null) };
  });
}

/** `source` names a record or a run. Nothing changes until Start. */
export async function askForSeats(source, title) {
  const setting = await askPatiently("/preview", source);
  preview = null;
  wanted = [];
  showSeats(setting);
  open(title, `${setting.title}, ${setting.variant}. It takes the place of the game on this page.`, () => ({ ...source, seats: holders() }));
  if (setting.missing) byId("setup-about").append(html("strong", {}, `${setting.missing} A person has that seat, unless you choose an agent.`));
}

function showPresets(wish) {
  [chosen, wanted] = [{}, [...(wish.seats ?? [])]];
  const own = menu.filter((each) => each.game === byId("game").value);
  setChoices(byId("rules"), own.map((each) => [each.name, each.label]), wish.rules);
  showOptions(wish);
}

function showOptions(wish) {
  const rows = preset().options.map(({ key, label, value, choices }) =>
    html("label", {}, label, setChoices(html("select", { id: `option-${key}`, name: key }), choices, wish.options?.[key], value)),
  );
  byId("options").replaceChildren(...rows);
  askAbout();
}

function askAbout() {
  for (const { key, needs } of preset().options) {
    const select = byId(`option-${key}`);
    select.parentElement.hidden = Object.entries(needs).some(([other, value]) => options()[other] !== value);
    if (select.parentElement.hidden) select.selectedIndex = 0;
  }
  const isChanged = preset().options.some(({ key, value }) => options()[key] !== value);
  byId("rules-about").textContent = preset().description + (isChanged ? " The options below change it." : "");
  byId("setup").setAttribute("aria-busy", true);
  const asked = askPatiently("/preview", { rules: preset().name, options: options() }).then(
    (setting) => asked === preview && showSeats(setting),
    (error) => asked === preview && showProblem(error.isUnanswered ? `${error.message} Start tries again.` : error.message),
  );
  preview = asked;
}

function showSeats({ seats, agents, strong, about, rules_in_words: rules }) {
  const isAbsent = (name) => name && name !== "person" && !agents.includes(name);
  const absent = () => [...new Set(wanted.slice(0, seats.length).filter(isAbsent))];
  const sayWhoIsAbsent = () => {
    const swap = (name) => `${name} is not on offer for these rules, so ${about[strong].short} stands in.`;
    byId("setup-swaps").textContent = absent().map(swap).join(" ");
  };
  const choices = [["person", "a person"], ...agents.map((name) => [name, about[name].short])];
  const rows = seats.flatMap((usual, seat) => {
    const select = html("select", { id: `seat-${seat}`, "aria-describedby": `seat-${seat}-about` });
    const note = html("p", { id: `seat-${seat}-about`, class: "note" });
    const describe = () => (note.textContent = about[select.value]?.description ?? "");
    setChoices(select, choices, isAbsent(wanted[seat]) ? strong : wanted[seat], usual);
    describe();
    select.onchange = () => {
      wanted[seat] = select.value;
      describe();
      sayWhoIsAbsent();
    };
    return [html("label", {}, `Player ${seat}`, select), note];
  });
  const focused = document.activeElement.closest("#seats select")?.id;
  byId("seats").replaceChildren(...rows);
  byId(focused)?.focus();
  byId("setup-rules").replaceChildren(...items(rules));
  sayWhoIsAbsent();
  showProblem("");
}

function showProblem(message) {
  byId("setup-problem").textContent = message;
  byId("setup").setAttribute("aria-busy", false);
}

function open(title, about, wish) {
  [byId("setup-title").textContent, byId("setup-about").textContent] = [title, about];
  byId("settings").hidden = byId("settings").disabled = Boolean(about);
  byId("setup-form").onsubmit = async (event) => {
    event.preventDefault();
    const wished = await wish();
    if (!byId("setup").open || !wished) return;
    byId("setup").close();
    // The form comes back as it was, for another try.
    start(wished, (error) => {
      showProblem(`The game did not start: ${error.message}`);
      byId("setup").showModal();
    });
  };
  byId("setup").showModal();
}

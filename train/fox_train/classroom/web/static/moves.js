// The list of moves, and the advice beside it.

import { allow, button, byId, html, items, percent, refill } from "./dom.js";
import { arrive } from "./pointer.js";

const list = byId("moves");
// The position whose moves are listed, and their chances.
let listed = null, advised = null;

export const byChance = (a, b) => b.best - a.best || b.win_chance - a.win_chance;
export const starred = ({ best, win_chance: chance }) => `${best ? "★ " : ""}${percent(chance)}`;

export function showMoves(view, choose, analysis) {
  if (view === listed) return;
  const buttons = view.moves.map(({ action, number, words }) => {
    const key = html("kbd", { "aria-hidden": true }, number < 10 ? number : "");
    const [deed, ...result] = words.split(/(?<=: )/);
    const parts = [key, html("span", {}, deed, html("span", { class: "result" }, ...result)), html("span", { class: "chance" })];
    const move = button({ "data-action": action, "data-number": number }, () => choose(action), ...parts);
    allow(move, view.awaits_person);
    return move;
  });
  if (list.children.length && view.awaits_person) arrive(list);
  [listed, advised] = [view, analysis];
  arrange(ranked(buttons));
}

export function clearMoves() {
  listed = null;
  list.replaceChildren();
}

/** While the move that led to `view` is told, those that it was chosen from stay up. */
export function markChosen(view) {
  if (listed?.id !== view.id || listed.move !== view.move - 1) return clearMoves();
  for (const move of list.children) allow(move, false);
  const own = `[data-action="${view.last_action}"]`;
  for (const each of document.querySelectorAll(`:is(#moves, #shares, .tags) ${own}`)) each.classList.add("chosen");
  const chosen = list.querySelector(own);
  list.scrollTop = Math.max(list.scrollTop, chosen.offsetTop + chosen.offsetHeight - list.clientHeight + 4);
  listed = null;
}

function ranked(buttons) {
  const order = advised?.moves.toSorted(byChance).map((move) => String(move.action));
  const rank = ({ dataset }) => order?.indexOf(dataset.action) ?? Number(dataset.number);
  return buttons.toSorted((a, b) => rank(a) - rank(b));
}

function arrange(buttons) {
  const focused = buttons.find((each) => each === document.activeElement);
  for (const each of buttons) each.tabIndex = each === (focused ?? buttons[0]) ? 0 : -1;
  list.replaceChildren(...buttons);
  list.scrollTop = 0;
  focused?.focus({ preventScroll: true });
}

/** Chances that come late, or turn exact, must not shuffle the moves under the pointer. */
function sort() {
  const buttons = ranked([...list.children]);
  const isPointedAt = matchMedia("(hover: hover)").matches && list.matches(":hover");
  if (!listed || isPointedAt || buttons.every((each, at) => each === list.children[at])) return;
  arrange(buttons);
  arrive(list);
}

list.onmouseleave = sort;

export function showKnown({ known }) {
  const section = ([heading, lines]) => html("section", {}, html("h2", {}, heading), html("ul", { tabindex: 0 }, ...items(lines)));
  const lists = () => [...byId("known").querySelectorAll("ul")];
  const focused = lists().indexOf(document.activeElement);
  refill(byId("known"), known, () => Object.entries(known).map(section));
  lists()[focused]?.focus({ preventScroll: true });
}

export function showWaiting() {
  byId("advice").hidden = false;
  [byId("basis").textContent, byId("deductions").textContent] = ["Working out the chances…", ""];
}

export function showAdvice(analysis) {
  const advice = new Map(analysis?.moves.map((each) => [String(each.action), starred(each)]));
  for (const move of list.children) move.lastChild.textContent = advice.get(move.dataset.action) ?? "";
  advised = analysis;
  sort();
  byId("advice").hidden = !analysis;
  if (!analysis) return;
  const [kind, ...rest] = analysis.basis.split(/(?=[ ,.])/);
  const solving = analysis.solving === null ? "" : ` Solving exactly: ${percent(analysis.solving, 0)}.`;
  byId("basis").replaceChildren("The moves' win chances are ", html("strong", {}, kind), `${rest.join("")}.${solving}`);
  byId("deductions").textContent = analysis.deductions;
}

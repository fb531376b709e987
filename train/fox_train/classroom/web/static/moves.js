// The list of moves, and the advice beside it.

import { allow, button, byId, html, items, percent, refill } from "./dom.js";

export function showMoves(view, choose) {
  const buttons = view.moves.map(({ action, number, words }, at) => {
    const key = html("kbd", { "aria-hidden": true }, number < 10 ? number : "");
    const attributes = { "data-action": action, "data-number": number, tabindex: at ? -1 : 0 };
    const [deed, ...result] = words.split(/(?<=: )/);
    const parts = [key, html("span", {}, deed, html("span", { class: "result" }, ...result)), html("span", { class: "chance" })];
    const move = button(attributes, (event) => choose(action, event), ...parts);
    allow(move, view.awaits_person);
    return move;
  });
  byId("moves").replaceChildren(...buttons);
  byId("moves").scrollTop = 0;
}

export function showKnown({ known }) {
  const list = ([heading, lines]) => html("section", {}, html("h2", {}, heading), html("ul", { tabindex: 0 }, ...items(lines)));
  refill(byId("known"), known, () => Object.entries(known).map(list));
}

export const starred = ({ best, win_chance: chance }) => `${best ? "★ " : ""}${percent(chance)}`;

export function showWaiting() {
  byId("advice").hidden = false;
  [byId("basis").textContent, byId("deductions").textContent] = ["Working out the chances…", ""];
}

export function showAdvice(analysis) {
  const advice = new Map(analysis?.moves.map((each) => [String(each.action), starred(each)]));
  for (const move of byId("moves").children) move.lastChild.textContent = advice.get(move.dataset.action) ?? "";
  byId("advice").hidden = !analysis;
  if (!analysis) return;
  const [kind, ...rest] = analysis.basis.split(/(?=[ ,.])/);
  const solving = analysis.solving === null ? "" : ` Solving exactly: ${percent(analysis.solving, 0)}.`;
  byId("basis").replaceChildren("The moves' win chances are ", html("strong", {}, kind), `${rest.join("")}.${solving}`);
  byId("deductions").textContent = analysis.deductions;
}

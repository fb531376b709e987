// The list of moves, and the advice beside it.

import { byId, html, percent } from "./dom.js";

export function showMoves(view, analysis, play) {
  const advice = new Map((analysis?.moves ?? []).map((each) => [each.action, each]));
  const chance = (move) => advice.get(move.action)?.win_chance ?? 0;
  const focused = document.activeElement.closest("#moves button")?.dataset.action;
  const buttons = view.moves.map((move) => {
    const key = html("kbd", {}, move.number < 10 ? move.number : "");
    const name = html("span", { class: "name" }, move.name);
    const button = html("button", { "data-action": move.action, "data-number": move.number }, key, name);
    if (advice.has(move.action)) {
      const { probability, best } = advice.get(move.action);
      const star = best ? "★ " : "";
      button.append(html("span", { class: "chance" }, star + percent(chance(move))));
      if (probability !== null && probability >= 0.005) {
        const bar = html("progress", { value: probability, "aria-hidden": true });
        button.append(html("span", { class: "share" }, `${analysis.agent}: ${percent(probability, 0)}`, bar));
      }
    }
    button.disabled = !view.awaits_person;
    button.onclick = (event) => play(move.action, event);
    return button;
  });
  byId("moves").replaceChildren(...buttons);
  if (focused) (buttons.find((button) => button.dataset.action === focused) ?? buttons[0])?.focus();
}

export function showAdvice(analysis) {
  if (!analysis) return;
  const [kind, ...rest] = analysis.basis.split(/(?=[ ,])/);
  const solving = analysis.solving === null ? "" : ` Solving exactly: ${percent(analysis.solving, 0)}.`;
  byId("basis").replaceChildren("Win chances are ", html("strong", {}, kind), `${rest.join("")}.${solving}`);
  byId("deductions").textContent = analysis.deductions;
}

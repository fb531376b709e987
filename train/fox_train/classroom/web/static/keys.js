// The keyboard, and where the focus goes while the moves are replaced.

import { steer, visibleTargets } from "./board.js";
import { byId } from "./dom.js";

const SHORTCUTS = { n: "new", s: "step", a: "auto", u: "undo", o: "overlay", h: "help", escape: "skip" };
const LIST_STEPS = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/** The heading holds it meanwhile, so that no key press meant for one move lands on the next. */
export function parkFocus() {
  const from = document.activeElement.closest("#scene, #moves, #bar .main");
  if (!from) return;
  byId("turn").dataset.from = from === byId("scene") ? "board" : "list";
  byId("turn").focus({ preventScroll: true });
}

export function restoreFocus() {
  if (document.activeElement !== byId("turn")) return;
  const onBoard = byId("turn").dataset.from === "board" && visibleTargets()[0];
  (onBoard || byId("choices").querySelector("#moves [aria-disabled=false], #again:not([hidden])"))?.focus({ preventScroll: true });
}

function moveInList(list, key) {
  const buttons = [...list.querySelectorAll("button")];
  const next = buttons[Math.min(Math.max(buttons.indexOf(document.activeElement) + LIST_STEPS[key], 0), buttons.length - 1)];
  for (const each of buttons) each.tabIndex = each === next ? 0 : -1;
  next.focus();
}

export function onKey(event) {
  const { key, target, repeat } = event;
  if (repeat && (key === "Enter" || /^\d$/.test(key)) && !target.closest("input")) return event.preventDefault();
  const isTyping = target.closest("input:not([type=checkbox]), dialog");
  if (isTyping || byId("play").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  const list = target.closest("[data-list]");
  const button = /^\d$/.test(key) ? document.querySelector(`[data-number="${key}"]`) : byId(SHORTCUTS[key.toLowerCase()]);
  if (button) button.click();
  else if (list && key in LIST_STEPS) moveInList(list, key);
  // These have their own use for the arrows.
  else if (target.closest("#known, #figures, #speed") || !steer(key)) return;
  event.preventDefault();
}

// A click goes only to a control that was there when the hand set out.

const CONTROLS = "button, summary, .target";
const ARRIVAL_MS = 450;

let aimedAt = null;

// The first half of a double click may open a dialog, close one, or bring the next moves.
addEventListener("click", (event) => {
  const control = event.target.closest?.(CONTROLS);
  if (event.detail <= 1) aimedAt = control;
  else if (control && control !== aimedAt) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

/** For what comes by itself where other controls were: the pointer passes through it at first. */
export const arrive = (element) => element.animate({ pointerEvents: ["none", "none"] }, ARRIVAL_MS);

export function reveal(element, isShown) {
  if (isShown && element.hidden) arrive(element);
  element.hidden = !isShown;
}

// Fetching a position's chances, and showing them in the list, on the picture and below it.

import { showTags } from "./board.js";
import { askPatiently } from "./compiling.js";
import { complain } from "./dialogs.js";
import { byId } from "./dom.js";
import { compared, showFigures } from "./figures.js";
import { showAdvice, showWaiting } from "./moves.js";

export const POLL_MS = 600;
const MOST_WAIT_MS = 1000;

// The inquiry made while a move is told, the one whose answer is to be shown, and the one on show.
let ahead = null, current = null, onShow = null;
let pollTimer;

function inquire(view) {
  const inquiry = { view, agents: compared(view) };
  const query = new URLSearchParams([["move", view.move], ...inquiry.agents.map((name) => ["agent", name])]);
  inquiry.done = askPatiently(`/games/${view.id}/analysis?${query}`).then(
    (analysis) => (inquiry.analysis = { ...analysis, agents: inquiry.agents }),
    (error) => (inquiry.error = error),
  );
  return inquiry;
}

/** So that a position's moves can come with their chances, and in their order. */
export const askAhead = (view) => (ahead = view && inquire(view));

export const chancesOrPatienceEnd = () =>
  ahead?.view.moves.length && Promise.race([ahead.done, new Promise((resolve) => setTimeout(resolve, MOST_WAIT_MS))]);

export const chancesAtHand = (view) => [ahead, onShow].find((each) => each?.view === view)?.analysis;

export const awaitsChances = () => Boolean(current) && current.view !== onShow?.view && !current.error;

/** What is on show stays as it is. */
export function holdChances() {
  clearTimeout(pollTimer);
  current = null;
}

export function hideChances(view) {
  holdChances();
  ahead = onShow = null;
  display(view, null);
}

export async function showChances(view) {
  holdChances();
  const isAsked = ahead?.view === view && String(ahead.agents) === String(compared(view));
  const inquiry = (current = isAsked ? ahead : inquire(view));
  ahead = null;
  if (!inquiry.analysis) {
    if (onShow?.view !== view) showWaiting();
    byId("figures").classList.toggle("stale", onShow?.view !== view);
    await inquiry.done;
    if (inquiry !== current) return;
  }
  if (inquiry.error) {
    complain(inquiry.error, "The chances were not shown");
    return hideChances(view);
  }
  const { analysis } = (onShow = inquiry);
  display(view, analysis);
  if (analysis.solving !== null || analysis.charting) pollTimer = setTimeout(showChances, POLL_MS, view);
}

function display(view, analysis) {
  byId("figures").classList.remove("stale");
  showAdvice(analysis);
  showTags(view, analysis?.moves ?? []);
  // While a move is told, the next position's inquiry takes up the choice.
  showFigures(view, analysis, () => current && showChances(view));
}

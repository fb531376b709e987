// Messages, questions and help.

import { ask } from "./api.js";
import { byId, items } from "./dom.js";
import { reveal } from "./pointer.js";
import { browser, tab } from "./stored.js";

const POLL_MS = 1000;

let told = 0;

export function tell(message) {
  told++;
  reveal(byId("notice"), Boolean(message));
  byId("message").textContent = message.replace(/^./, (first) => first.toUpperCase());
}

/** `outcome` is what came of the action. It stays up when a silent server answers again. */
export async function complain(error, outcome) {
  // The action may have arrived, and only its answer been lost.
  outcome ??= error.isUnanswered ? `${error.action ?? "The last action"} may not have been done` : "";
  tell(outcome ? `${outcome}: ${error.message}` : error.message);
  const own = told;
  while (error.isUnanswered && own === told) {
    const isHeard = await ask("/status").then(() => true, ({ isUnanswered }) => !isUnanswered);
    if (isHeard && own === told) return tell(`${outcome}. The server answers again, so you can try once more.`);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

byId("dismiss").onclick = () => tell("");

export function confirmed(question, yes) {
  const dialog = byId("check");
  [byId("question").textContent, byId("yes").textContent, dialog.returnValue] = [question, yes, ""];
  dialog.showModal();
  // Not by `autofocus`, which browsers ignore in another site's frame.
  byId("no").focus();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

const SPOILERS = {
  chances: "The chances use every clue so far",
  step: "An agent that moves for you may remember the clues",
  undo: "Going back can show an earlier clue again",
  save: "A saved game can be replayed with all its clues",
};

export const wouldSpoil = (view, what) =>
  view.from_memory && view.seats.includes("person") && !tab.spoilers?.includes(what);

/** In a game from memory, it asks once for each thing that gives answers away. */
export async function maySpoil(view, what) {
  if (!wouldSpoil(view, what)) return true;
  const agrees = await confirmed(`${SPOILERS[what]}. That gives away answers that you are meant to remember.`, "Go ahead");
  if (agrees) tab.spoilers = [...(tab.spoilers ?? []), what];
  return agrees;
}

export function showHelp(view) {
  byId("guide-title").textContent = `How to play ${view.title}`;
  byId("guide-rules").replaceChildren(...items(view.rules_in_words));
  byId("guide-key").replaceChildren(...items(view.key_to_scene));
  byId("guide").showModal();
  byId("guide-title").focus();
}

export function introduce(view) {
  const kind = view.title + (view.from_memory ? " from memory" : "");
  if (browser.introduced?.includes(kind)) return;
  browser.introduced = [...(browser.introduced ?? []), kind];
  showHelp(view);
}

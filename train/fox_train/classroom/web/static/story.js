// Telling a move one event at a time: in the picture, the caption and the log.

import { showCardsToPick, visibleTargets } from "./board.js";
import { allow, byId, html } from "./dom.js";
import { showLog } from "./log.js";
import { draw, faceDown, swap, turnedUp } from "./picture.js";
import { reveal } from "./pointer.js";

const GLIDE_SHARE = 0.6;

export const pace = () => Number(byId("speed").value);

export class Telling {
  /** Whether the agents' moves that follow are to be skipped as well. */
  isSkipped = false;
  #isHurried = false;
  #isAbandoned = false;
  #wake = null;
  #needsAnswer = false;

  /** Go on to the next thing that a person must answer, or to the end. */
  hurry() {
    this.#isHurried = true;
    if (!this.#needsAnswer) this.#wake?.();
  }

  skip() {
    this.isSkipped = !this.#isAbandoned;
    this.hurry();
  }

  abandon() {
    this.isSkipped = false;
    this.#isHurried = this.#isAbandoned = true;
    this.#wake?.();
  }

  /** Leave the position as it is for a while. */
  async linger() {
    if (!this.#isHurried && pace()) await this.#pause(pace());
  }

  /** `clicked` has the face-down `card` that began this move, and the `view` in which it lay. */
  async tell(view, isNew, clicked) {
    this.#isHurried ||= !isNew;
    const mustRemember = view.from_memory && view.seats.includes("person");
    let card = clicked?.card;
    byId("latest").replaceChildren();
    if (!isNew) draw(view.panels);
    for (const [number, { text, layers, to_remember: toRemember }] of view.events.entries()) {
      const isLast = number === view.events.length - 1;
      // A card that the ending uncovers is not the person's to pick.
      const turned = layers && clicked && !(isLast && view.over) && turnedUp(view.panels, layers);
      if (turned) {
        swap(turned, card ?? (await this.#pick(clicked.view)) ?? turned);
        card = undefined;
      }
      const duration = this.#isHurried ? 0 : pace();
      if (layers) draw(view.panels, layers, duration * GLIDE_SHARE);
      byId("latest").append(html("span", {}, text), " ");
      if (isNew) followInLog(view, number + 1);
      if (toRemember && mustRemember) await this.#answer("Remember this clue", "I will remember");
      else if (duration && (layers || !isLast)) await this.#pause(isLast ? duration * GLIDE_SHARE : duration);
    }
  }

  #pause(milliseconds) {
    return new Promise((resolve) => setTimeout((this.#wake = resolve), milliseconds));
  }

  async #pick(view) {
    if (faceDown().length < 2 || this.#isAbandoned) return undefined;
    const wasOnBoard = byId("turn").dataset.from === "board";
    showCardsToPick(view, faceDown(), (card) => this.#wake(card));
    return this.#answer("Pick the second card", "Any card", wasOnBoard && visibleTargets()[0]);
  }

  async #answer(wish, reply, focus) {
    if (this.#isAbandoned) return undefined;
    const [heading, proceed] = [byId("turn").textContent, byId("proceed")];
    byId("turn").textContent = wish;
    // The second half of a double click is no answer.
    const onclick = (event) => event.detail > 1 || this.#wake();
    Object.assign(proceed, { textContent: reply, onclick });
    reveal(proceed, true);
    allow(byId("skip"), false);
    if (!document.querySelector("dialog[open]")) (focus || proceed).focus({ preventScroll: true });
    this.#needsAnswer = true;
    const answer = await new Promise((resolve) => (this.#wake = resolve));
    this.#needsAnswer = false;
    byId("turn").textContent = heading;
    byId("turn").focus({ preventScroll: true });
    proceed.hidden = true;
    allow(byId("skip"), true);
    return answer;
  }
}

function followInLog(view, told) {
  const line = view.events.slice(0, told).map((event) => event.text).join(" ");
  showLog({ ...view, log: [...view.log.slice(0, -1), line] });
}

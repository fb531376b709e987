// Telling a move one event at a time: in the picture, the caption and the log.

import { showCardsToPick, visibleTargets } from "./board.js";
import { button, byId, html, refill } from "./dom.js";
import { draw, faceDown, swap, turnedUp } from "./picture.js";

const GLIDE_SHARE = 0.6;

export const pace = () => Number(byId("speed").value);

export class Telling {
  #isHurried = false;
  #isAbandoned = false;
  #wake = null;
  #needsAnswer = false;

  /** Go on to the next thing that a person must answer, or to the end. */
  hurry() {
    this.#isHurried = true;
    if (!this.#needsAnswer) this.#wake?.();
  }

  abandon() {
    this.#isHurried = this.#isAbandoned = true;
    this.#wake?.();
  }

  /** `clicked` has the face-down `card` that began this move, and the `view` in which it lay. */
  async tell(view, isNew, clicked) {
    this.#isHurried ||= !isNew;
    const mustRemember = view.from_memory && view.seats.includes("person");
    let card = clicked?.card;
    byId("latest").replaceChildren();
    if (!isNew) draw(view.panels);
    for (const [number, { text, layers, to_remember: toRemember }] of view.events.entries()) {
      const turned = layers && clicked && turnedUp(view.panels, layers);
      if (turned) {
        swap(turned, card ?? (await this.#pick(clicked.view)) ?? turned);
        card = undefined;
      }
      const duration = this.#isHurried ? 0 : pace();
      if (layers) draw(view.panels, layers, duration * GLIDE_SHARE);
      byId("latest").append(html("span", {}, text), " ");
      if (isNew) followInLog(view, number + 1);
      const isLast = number === view.events.length - 1;
      if (toRemember && mustRemember) await this.#answer("Remember this clue", "I will remember");
      else if (duration && (layers || !isLast)) await this.#pause(isLast ? duration * GLIDE_SHARE : duration);
    }
    byId("proceed").hidden = true;
  }

  #pause(milliseconds) {
    Object.assign(byId("proceed"), { hidden: false, textContent: "Skip", className: "", onclick: () => this.hurry() });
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
    Object.assign(proceed, { hidden: false, textContent: reply, className: "main", onclick });
    if (!document.querySelector("dialog[open]")) (focus || proceed).focus({ preventScroll: true });
    this.#needsAnswer = true;
    const answer = await new Promise((resolve) => (this.#wake = resolve));
    this.#needsAnswer = false;
    byId("turn").textContent = heading;
    byId("turn").focus({ preventScroll: true });
    return answer;
  }
}

function followInLog(view, told) {
  const line = view.events.slice(0, told).map((event) => event.text).join(" ");
  showLog({ ...view, log: [...view.log.slice(0, -1), line] });
}

/** A line opens the position before its move. From memory, the log has only the last line. */
export function showLog({ log, moves_made: made, move }) {
  const first = made + 1 - log.length;
  const line = (text, at) => html("li", { value: first + at }, button({ "data-move": Math.max(first + at, 1), tabindex: -1 }, null, text));
  refill(byId("log"), [first, log], () => log.map(line));
  const lines = [...byId("log").querySelectorAll("button")];
  const current = lines[move - first] ?? lines.at(-1);
  for (const each of lines) {
    each.tabIndex = each === current ? 0 : -1;
    each.setAttribute("aria-current", each === current);
  }
  scrollLog();
}

function scrollLog() {
  const current = byId("log").querySelector("[aria-current=true]");
  if (current) byId("log").scrollTop = current.offsetTop + current.offsetHeight - byId("log").clientHeight + 8;
}

new ResizeObserver(scrollLog).observe(byId("log"));

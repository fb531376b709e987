// The picture of the game, and how its parts move from one event to the next.

import { button, byId, refill, svg } from "./dom.js";
import { tab } from "./stored.js";

const MARGIN = 4;
// On a loop, a piece that ends this little behind its place has gone backwards.
const MOST_BACKWARDS = 1 / 4;

const parsed = (markup) => new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
const points = (text) => text?.split(" ").map((pair) => pair.split(",").map(Number)) ?? [];
const partsOf = (pictures) =>
  new Map(pictures.flatMap((each) => [...each.querySelectorAll("[data-part]")]).map((part) => [part.dataset.part, part]));
const onTable = () => partsOf([byId("scene")]);

let shownPanel = 0;

/** One picture for each panel. An event's `layers` replace those that differ from the panel's own. */
export function pictures(panels, layers) {
  return panels.map((panel, number) => {
    const picture = parsed(panel.svg);
    picture.setAttribute("role", "group");
    picture.setAttribute("aria-label", `${panel.title}. ${picture.getAttribute("aria-label")}`);
    picture.style.flex = `${panel.size[0]} 1 0`;
    if (layers) {
      const [paper, ...own] = picture.children;
      const group = (layer) => parsed(`<svg xmlns="${picture.namespaceURI}">${layer}</svg>`).firstChild;
      picture.replaceChildren(paper, ...layers[number].map((layer, at) => (layer === null ? own[at] : group(layer))));
    }
    return picture;
  });
}

/** With `milliseconds`, what has changed is marked, and what has moved glides for so long. */
export function draw(panels, layers, milliseconds) {
  const [before, next] = [onTable(), pictures(panels, layers)];
  byId("scene").replaceChildren(...next);
  const titles = panels.map((panel) => panel.title);
  refill(byId("panels"), titles, () => titles.map((title, number) => button({}, () => choosePanel(number, title), title)));
  const parts = onTable();
  for (const [name, part] of parts) part.setAttribute("transform", `translate(${shift(name, parts)})`);
  const changed = [...parts].filter(([name, part]) => milliseconds >= 0 && part.dataset.says !== before.get(name)?.dataset.says);
  const news = changed.map(([, part]) => part).filter((part) => !part.dataset.pinned);
  const piece = news.find((part) => part.dataset.at) ?? news.find((part) => part.dataset.says);
  // Until a person chooses a panel, the page follows the piece that has changed.
  const followed = piece ? next.indexOf(piece.ownerSVGElement) : Math.min(shownPanel, next.length - 1);
  showPanel(titles.includes(tab.panel) ? titles.indexOf(tab.panel) : followed);
  for (const [, part] of changed) if (part.dataset.says) mark(part);
  if (!milliseconds || matchMedia("(prefers-reduced-motion)").matches) return;
  for (const [name, part] of parts) glide(part, before.get(name), milliseconds);
}

function choosePanel(number, title) {
  tab.panel = title;
  showPanel(number);
}

/** A narrow screen shows only this one, and below it the pinned parts of the others. */
export function showPanel(number) {
  shownPanel = number;
  [...byId("scene").children].forEach((picture, at) => picture.classList.toggle("behind", at !== number));
  [...byId("panels").children].forEach((choice, at) => choice.setAttribute("aria-pressed", at === number));
  const copy = (part) => {
    const picture = part.ownerSVGElement.cloneNode();
    picture.removeAttribute("class");
    picture.append(...part.cloneNode(true).querySelectorAll(":scope > :not(.changed)"));
    return picture;
  };
  byId("pinned").replaceChildren(...[...byId("scene").querySelectorAll(".behind [data-pinned]")].map(copy));
  cropPinned();
}

function cropPinned() {
  for (const picture of byId("pinned").children) {
    const [, y, , height] = box(picture);
    if (picture.checkVisibility()) picture.setAttribute("viewBox", `0 ${y} ${picture.viewBox.baseVal.width} ${height}`);
  }
}

new ResizeObserver(cropPinned).observe(byId("pinned"));

function box(part) {
  const { x, y, width, height } = part.getBBox();
  return [x - MARGIN, y - MARGIN, width + 2 * MARGIN, height + 2 * MARGIN];
}

function mark(part) {
  const [x, y, width, height] = box(part);
  part.append(svg("rect", { x, y, width, height, rx: 12, class: "changed" }));
}

function glide(part, was, duration) {
  if (!was?.dataset.at || was.dataset.at === part.dataset.at) return;
  const [[from], [to]] = [points(was.dataset.at), points(part.dataset.at)];
  const way = [from, ...between(points(part.dataset.trail), from, to), to];
  const frames = way.map(([x, y]) => ({ transform: `translate(${x - to[0]}px, ${y - to[1]}px)` }));
  part.animate(frames, { duration, easing: "ease-in-out" });
}

function between(trail, from, to) {
  const isLoop = trail.length > 1 && String(trail[0]) === String(trail.at(-1));
  const spots = isLoop ? trail.slice(1) : trail;
  const [start, end] = [from, to].map(([x, y]) => {
    const distances = spots.map((spot) => Math.hypot(spot[0] - x, spot[1] - y));
    return distances.indexOf(Math.min(...distances));
  });
  const steps = isLoop ? (end - start + spots.length) % spots.length : end - start;
  if (isLoop && steps > spots.length * (1 - MOST_BACKWARDS)) return [];
  return [...spots, ...spots].slice(start + 1, start + Math.max(steps, 0));
}

// Chance decides which card turns up. Face-down cards look alike, so the page lays that card where
// the person clicked. `tab.places` has, for each card that it moved, the card whose place it took.

const placeOf = (name) => tab.places?.[name] ?? name;

/** From where the server drew a part to where it lies. */
export function shift(name, parts = onTable()) {
  if (placeOf(name) === name) return [0, 0];
  const [[own], [taken]] = [name, placeOf(name)].map((each) => points(parts.get(each).dataset.at));
  return [taken[0] - own[0], taken[1] - own[1]];
}

export const faceDown = () => [...onTable()].filter(([, part]) => part.dataset.faceDown).map(([name]) => name);

/** The card, if any, that drawing these layers would turn up. */
export function turnedUp(panels, layers) {
  const next = partsOf(pictures(panels, layers));
  return faceDown().find((name) => !next.get(name).dataset.faceDown);
}

export function swap(one, other) {
  tab.places = { ...tab.places, [one]: placeOf(other), [other]: placeOf(one) };
}

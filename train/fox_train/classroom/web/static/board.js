// The places to click on the picture, and their win chances.

import { byId, percent, svg } from "./dom.js";
import { byChance } from "./moves.js";
import { shift, showPanel } from "./picture.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const SMALL_AREA = 60;
// More would hide the hats. The list of moves has every chance.
const MOST_SMALL_TAGS = 3;

function placesOf(view) {
  return view.panels.flatMap((panel, number) =>
    panel.targets.map(({ action, part, area: [x, y, width, height] }) => {
      const [right, down] = shift(part);
      return { action, part, number, area: [x + right, y + down, width, height] };
    }),
  );
}

/** `choose` gets the action and the part that was clicked. */
export function showTargets(view, choose) {
  const words = new Map(view.moves.map((move) => [move.action, move.words]));
  const places = view.awaits_person ? placesOf(view) : [];
  showPlaces(places.map((place) => [place, words.get(place.action), () => choose(place.action, place.part)]));
}

/** The cards as they lay in `view`, when they were there to be clicked. */
export function showCardsToPick(view, cards, pick) {
  const places = placesOf(view).filter((place) => cards.includes(place.part));
  showPlaces(places.map((place) => [place, "Turn up this card", () => pick(place.part)]));
}

function showPlaces(places) {
  const pictures = [...byId("scene").children];
  for (const old of document.querySelectorAll(".target, .tags")) old.remove();
  for (const [{ action, number, area: [x, y, width, height] }, words, act] of places) {
    const tabindex = pictures[number].querySelector(".target") ? -1 : 0;
    const look = { x, y, width, height, rx: 6, class: "target", tabindex, role: "button" };
    const target = svg("rect", { ...look, "data-action": action, "aria-label": words }, svg("title", {}, words));
    target.onclick = act;
    target.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      if (!event.repeat) act();
    };
    pictures[number].append(target);
  }
  for (const picture of pictures) picture.append(svg("g", { class: "tags", "aria-hidden": true }));
  if (places.length && !document.querySelector("#scene > :not(.behind) .target")) showPanel(places[0][0].number);
}

/** Label each action's largest place with its win chance; with no chances, clear the labels. */
export function showTags(view, moves) {
  const names = new Map(view.moves.map((move) => [move.action, move.name]));
  const places = placesOf(view);
  const size = ({ area }) => area[2] * area[3];
  const layers = [...document.querySelectorAll(".tags")];
  for (const layer of layers) layer.replaceChildren();
  let smallTags = 0;
  const taken = layers.map(() => []);
  for (const { action, win_chance: chance, best } of moves.toSorted(byChance)) {
    const [place] = places.filter((each) => each.action === action).sort((a, b) => size(b) - size(a));
    if (!place) continue;
    // A one-word move, such as "search", is not plain from its place alone.
    const word = /^\w+$/.test(names.get(action)) && !isRow(place.area) ? `${names.get(action)} ` : "";
    const [label, room] = tag(place.area, word, chance, best);
    const isInTheWay = taken[place.number].some((other) => overlap(room, other));
    if (place.area[2] < SMALL_AREA && (isInTheWay || ++smallTags > MOST_SMALL_TAGS)) continue;
    taken[place.number].push(room);
    label.dataset.action = action;
    layers[place.number].append(label);
  }
}

const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

const isRow = ([, , width, height]) => width > 2.5 * height && width >= SMALL_AREA;

function tag(area, word, chance, isBest) {
  const [x, y, width, height] = area;
  const isSmall = width < SMALL_AREA && !word;
  const words = `${isBest && !isSmall ? "★" : ""}${word}${percent(chance)}`;
  const size = isSmall ? Math.min(width * 0.44, 16) : Math.max(Math.min(width / 3.8, height / 2.2, isRow(area) ? 24 : 18), 15);
  const [wide, high] = [size * (0.66 * words.length + (isBest ? 0.8 : 0.5)), size * 1.3];
  let [middle, level] = [x + width / 2, y + height / 2];
  if (isRow(area) && width > 3 * wide) [middle, level] = [x + width * 0.77, y + 28];
  // Below its place, a label leaves the name and the clothes in view.
  else if (!isSmall) level = y + height + high * 0.2;
  middle = Math.max(middle, wide / 2 + 2);
  const room = { x: middle - wide / 2, y: level - high / 2, width: wide, height: high };
  const text = svg("text", { x: middle, y: level + size * 0.35, "font-size": size }, words);
  return [svg("g", { class: isBest ? "tag best" : "tag" }, svg("rect", { ...room, rx: 5 }), text), room];
}

export const visibleTargets = () => [...document.querySelectorAll(".target")].filter((each) => each.checkVisibility());

/** Move the focus to the nearest place in an arrow's direction. Returns whether there are any. */
export function steer(key) {
  const targets = visibleTargets();
  if (!(key in ARROWS) || !targets.length) return false;
  const middle = (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
  };
  let next = targets[0];
  if (targets.includes(document.activeElement)) {
    const [[x, y], [right, down]] = [middle(document.activeElement), ARROWS[key]];
    const cost = (target) => {
      const [across, along] = middle(target).map((value, axis) => value - [x, y][axis]);
      const ahead = across * right + along * down;
      return ahead > 1 ? ahead + 3 * Math.abs(across * down + along * right) : Infinity;
    };
    next = targets.reduce((best, each) => (cost(each) < cost(best) ? each : best), document.activeElement);
  }
  next.focus();
  return true;
}

// Shares from 0 to 1, drawn as lines with their names at the right.

import { percent, svg } from "./dom.js";

export const COLOURS = ["#b84f00", "#0072b2", "#007a59", "#a8468a", "#6a4fc2", "#75600a"];
export const DASHES = ["none", "9 4", "2 5", "10 4 2 4", "14 4", "5 3"];
export const GREY = "#6b645a";

const drawings = new WeakMap();
const observer = new ResizeObserver((changes) => changes.forEach(({ target }) => draw(target)));

/**
 * A line has `points` or a `level`, and a `name`, `colour` and `dash`. Its dot and its name go with
 * the point `now`, or else the last. `ticks` are the [x, label] pairs along the bottom, from end to
 * end. `across` and `up` name the axes. Without a `range` up the side, it fits the lines.
 */
export function plot(element, drawing) {
  drawings.set(element, drawing);
  const names = drawing.lines.map((line) => line.name).filter(Boolean);
  element.setAttribute("aria-label", `${drawing.about}. ${names.join(", ")}`);
  observer.observe(element);
  draw(element);
}

function draw(element) {
  const { lines, ticks, across, up, range = fitting(lines), marked } = drawings.get(element);
  const { width, height } = element.getBoundingClientRect();
  const em = parseFloat(getComputedStyle(element).fontSize);
  const longest = Math.max(0, ...lines.map((line) => line.name?.length ?? 0));
  const [left, right, top, bottom] = [(up ? 4.4 : 3.2) * em, width - (0.62 * longest + 1.5) * em, 0.7 * em, height - 2.7 * em];
  if (right <= left) return element.replaceChildren();
  const x = (value) => left + ((right - left) * (value - ticks[0][0])) / (ticks.at(-1)[0] - ticks[0][0]);
  const y = (share) => bottom - ((bottom - top) * (Math.min(Math.max(share, 0), 1) - range[0])) / (range[1] - range[0]);
  const text = (words, at, level, more) => svg("text", { x: at, y: level + 0.35 * em, ...more }, words);
  const parts = gridLevels(range, (bottom - top) / em).flatMap((level) => [
    svg("line", { x1: left, x2: right, y1: y(level), y2: y(level), class: "grid" }),
    text(percent(level, 0), left - 6, y(level), { "text-anchor": "end" }),
  ]);
  for (const [at, label] of ticks) parts.push(text(label, x(at), bottom + 0.9 * em, { "text-anchor": "middle" }));
  parts.push(text(across, (left + right) / 2, bottom + 2 * em, { "text-anchor": "middle" }));
  if (up) parts.push(text(up, -(top + bottom) / 2, 0.6 * em, { "text-anchor": "middle", transform: "rotate(-90)" }));
  if (marked) parts.push(svg("line", { x1: x(marked), x2: x(marked), y1: top, y2: bottom, stroke: GREY }));

  const named = [];
  for (const { points, now, level, name, colour, dash = "none" } of lines) {
    const spots = points?.map(([at, share]) => [x(at), y(share)]) ?? [[left, y(level)], [right, y(level)]];
    if (!spots.length) continue;
    const stroke = { stroke: colour, "stroke-width": points ? 3 : 1.5, "stroke-dasharray": dash, fill: "none" };
    parts.push(svg("polyline", { points: spots.join(" "), class: points ? "curve" : "level", ...stroke }));
    const [cx, cy] = now ? [x(now[0]), y(now[1])] : spots.at(-1);
    if (points) parts.push(svg("circle", { cx, cy, r: 4, fill: colour }));
    if (name) named.push({ name, colour, level: cy });
  }
  // Names are pushed apart where their lines meet.
  let free = top;
  named.sort((a, b) => a.level - b.level).forEach(({ name, colour, level }, rank) => {
    const placed = Math.min(Math.max(level, free), bottom - 1.15 * em * (named.length - 1 - rank));
    parts.push(text(name, (marked ? x(marked) : right) + 8, placed, { fill: colour, class: "name" }));
    free = placed + 1.15 * em;
  });
  element.replaceChildren(...parts);
}

function fitting(lines) {
  const shares = lines.flatMap(({ points, level }) => points?.map(([, share]) => share) ?? [level]);
  if (!shares.length) return [0, 1];
  const [low, high] = [Math.floor(Math.min(...shares) * 10 - 0.1), Math.ceil(Math.max(...shares) * 10 + 0.1)];
  return [Math.max(low, 0) / 10, Math.min(high, 10) / 10];
}

function gridLevels([low, high], roomInLines) {
  const step = [0.05, 0.1, 0.2, 0.25].find((each) => (high - low) / each <= roomInLines / 2) ?? 0.5;
  const levels = Array.from({ length: 21 }, (_, count) => count * step);
  return levels.filter((level) => level > low - 1e-9 && level < high + 1e-9);
}

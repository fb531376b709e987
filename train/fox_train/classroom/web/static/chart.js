// The win chance through the game, and the review after it.

import { byId, html, svg } from "./dom.js";

const COLOURS = ["#d55e00", "#0072b2", "#009e73", "#b9569a"];
const DASHES = ["none", "9 4", "2 5", "10 4 2 4"];
const [LEFT, RIGHT, TOP, BOTTOM] = [54, 440, 10, 144];
const LINE_HEIGHT = 15;

export function showHistory(view, analysis) {
  byId("history").hidden = !analysis;
  if (!analysis) return;
  showChart(view, analysis);
  byId("review").hidden = !analysis.review;
  const mistakes = (analysis.review ?? []).map(({ move, seat, chosen, best, loss }) => {
    const lost = html("strong", {}, `lost ${(100 * loss).toFixed(1)} points`);
    return html("li", {}, `Move ${move}, player ${seat}: “${chosen}” `, lost, `; “${best}” was best.`);
  });
  byId("mistakes").replaceChildren(...(mistakes.length ? mistakes : ["No move lost anything."]));
}

function showChart(view, { chart, won }) {
  const last = Math.max(chart.length + (won ? 1 : 0), 10);
  const x = (move) => LEFT + ((RIGHT - LEFT) * (move - 1)) / (last - 1);
  const y = (chance) => BOTTOM - (BOTTOM - TOP) * chance;
  const text = (words, left, top, more) => svg("text", { x: left, y: top + 5, ...more }, words);
  const parts = [0, 0.5, 1].flatMap((level) => [
    svg("line", { x1: LEFT, x2: RIGHT, y1: y(level), y2: y(level), stroke: "#d5cdba" }),
    text(`${100 * level}%`, LEFT - 6, y(level), { "text-anchor": "end" }),
  ]);
  parts.push(text("move 1", LEFT, BOTTOM + 14), text(last, RIGHT, BOTTOM + 14, { "text-anchor": "end" }));

  const lines = (view.team ? [0] : [...view.seats.keys()]).map((seat) => {
    const own = chart.filter((point) => view.team || point.seat === seat);
    if (won) own.push({ move: chart.length + 1, chance: Number(won[seat]) });
    return { seat, points: own.map((point) => [x(point.move), y(point.chance)]) };
  });
  const drawn = lines.filter((line) => line.points.length);
  let free = TOP;
  drawn.sort((a, b) => a.points.at(-1)[1] - b.points.at(-1)[1]).forEach(({ seat, points }, rank) => {
    const stroke = { stroke: COLOURS[seat], "stroke-width": 3, "stroke-dasharray": DASHES[seat], fill: "none" };
    parts.push(svg("polyline", { points: points.join(" "), ...stroke }));
    parts.push(...points.map(([cx, cy]) => svg("circle", { cx, cy, r: 2.5, fill: COLOURS[seat] })));
    // Names stand at the lines' ends, pushed apart where those meet.
    const lowest = BOTTOM - LINE_HEIGHT * (drawn.length - 1 - rank);
    const top = Math.min(Math.max(points.at(-1)[1], free), lowest);
    const name = view.team ? "the team" : `player ${seat}`;
    parts.push(text(name, x(chart.length + (won ? 1 : 0)) + 8, top, { fill: COLOURS[seat], "font-weight": 600 }));
    free = top + LINE_HEIGHT;
  });
  byId("chart").replaceChildren(...parts);
}

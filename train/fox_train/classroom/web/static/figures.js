// Below the picture: the chart, the agents side by side, and the review.

import { button, byId, html, percent, refill, tableRows } from "./dom.js";
import { byChance, starred } from "./moves.js";
import { COLOURS, DASHES, plot } from "./plot.js";
import { tab } from "./stored.js";

const MOST_COMPARED = 6;
const MOST_ROWS = 8;
const FAVOURED = 0.1;

export const holderOf = (view, seat) => view.about[view.seats[seat]]?.short ?? "a person";

export function compared(view) {
  const chosen = tab.compared?.filter((name) => view.agents.includes(name)) ?? [];
  // Agents of another game are no choice for this one, but nobody at all is.
  if (chosen.length || tab.compared?.length === 0) return chosen;
  const seated = view.seats.filter((name) => name !== "person");
  return [...new Set([...seated, ...view.agents])].slice(0, Math.max(new Set(seated).size, 2));
}

export function showFigures(view, analysis, onChoice) {
  byId("figures").hidden = !analysis;
  if (!analysis) return;
  showChart(view, analysis);
  showComparison(view, analysis, onChoice);
  byId("review").hidden = !analysis.review;
  refill(byId("mistakes"), analysis.review, () => reviewEntries(analysis.review ?? []));
}

// Only a sampled chance has a margin, which is of whole points.
const withMargin = ([, chance, margin]) => (margin ? `${percent(chance, 0)} ±${margin}` : percent(chance));

function showChart(view, { chart, won, chart_basis: basis }) {
  const [first, end] = [chart[0]?.move ?? 1, view.moves_made + 1];
  const lines = (view.team ? [0] : [...view.seats.keys()]).map((seat) => {
    const points = chart.filter((point) => view.team || point.seat === seat).map((point) => [point.move, point.chance, point.margin]);
    if (won && points.length) points.push([end, Number(won[seat])]);
    const now = points.find(([move]) => move === view.move);
    const figure = now ? `: ${withMargin(now)}` : "";
    return { points, now, name: (view.team ? "The team" : `Player ${seat}`) + figure, colour: COLOURS[seat], dash: DASHES[seat] };
  });
  const ticks = [first, Math.max(end, first + 9)].map((move) => [move, move]);
  const marked = view.move < end && view.move >= first && view.move;
  plot(byId("chart"), { about: "Win chance at each move", lines, ticks, across: "move", range: [0, 1], marked });
  const holders = view.seats.map((_, seat) => `${seat} is ${holderOf(view, seat)}`).join(", ");
  byId("chart-basis").textContent = `Player ${holders}. ${basis}${view.team ? "" : " What is left of 100% is the chance that nobody wins."}`;
}

function showComparison(view, analysis, onChoice) {
  byId("comparison").hidden = view.over;
  const words = new Map(view.moves.map((move) => [move.action, move.words]));
  // The best move, then those that an agent favours, and then the rest by their chances.
  const ranked = analysis.moves.toSorted(byChance);
  const weight = (move) => (move === ranked[0] ? Infinity : Math.max(0, ...move.probabilities.filter((share) => share >= FAVOURED)));
  const heaviest = ranked.toSorted((a, b) => weight(b) - weight(a)).slice(0, MOST_ROWS);
  const cell = (share) => (share === null ? "solving…" : share ? percent(share, share < 0.01 ? 1 : 0) : "–");
  const row = (move) => [words.get(move.action), starred(move), ...move.probabilities.map(cell)];
  const rows = heaviest.map(row);
  const others = analysis.moves.filter((move) => !heaviest.includes(move));
  const rest = (_, column) => cell(others.reduce((sum, move) => sum + move.probabilities[column], 0));
  if (others.length) rows.push([`${others.length} more`, "", ...analysis.agents.map(rest)]);
  const heads = ["Move", "Win chance", ...analysis.agents.map((name) => `${view.about[name].short} picks it`)];
  byId("shares").replaceChildren(...tableRows([heads, ...rows]));
  heaviest.forEach(({ action }, at) => (byId("shares").children[at + 1].dataset.action = action));

  refill(byId("compared"), view.about, () => view.agents.map((name) => {
    const box = html("input", { type: "checkbox", value: name });
    box.onchange = () => {
      const others = compared(view).filter((each) => each !== name);
      tab.compared = box.checked ? [...others, name].slice(-MOST_COMPARED) : others;
      onChoice();
    };
    return html("label", { title: view.about[name].description }, box, view.about[name].short);
  }));
  for (const box of byId("compared").querySelectorAll("input")) box.checked = compared(view).includes(box.value);
}

function reviewEntries(review) {
  const entries = review.map(({ move, position, chosen, best, loss }) => {
    const lost = html("strong", {}, `lost ${(100 * loss).toFixed(1)} points`);
    return button({ "data-move": move }, null, `${position}. “${chosen}” `, lost, `; “${best}” was best.`);
  });
  return entries.length ? entries : ["No move lost as much as a tenth of a point."];
}

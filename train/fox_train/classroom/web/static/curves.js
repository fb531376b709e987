// The second view's figures: the runs' win rates, and one run's Q-values beside the true ones.
// A colour is always a run, and black is always perfect play.

import { briefly, byId, html, percent, refill, tableRows } from "./dom.js";
import { pictures } from "./picture.js";
import { DASHES, GREY, plot } from "./plot.js";

// Neither orange nor blue, which are the two players' in the picture.
const RUN_COLOURS = ["#6a3fc2", "#007a3d", "#c2187a", "#75600a", "#00808a", "#8b1a1a"];
const PERFECT = "currentColor";
// A narrower chart has no room for settings beside its curves.
const WIDE_PIXELS = 500;

export const colourOf = (run) => RUN_COLOURS[run.number - 1];

export const settingsInWords = ({ exploration, step_size: stepSize, decays }) => ({
  exploration: `explores ${percent(exploration, 0)}`,
  step_size: `step ${stepSize}`,
  decays: decays ? "decays" : "no decay",
});

// Learning is fastest at first, so the axis gives the first moves the most room.
const along = Math.sqrt;
const axis = ({ steps }) => ({
  ticks: [0, 0.1, 0.4, 1].map((share) => [along(share * steps), briefly(share * steps)]),
  across: "moves of practice (square-root scale)",
});

export function showCurves(lesson, yardsticks, runs) {
  const differing = Object.keys(lesson.experiment[0]).filter((key) => new Set(runs.map((run) => run[key])).size > 1);
  const tellsSetting = differing.length === 1 && byId("curves").clientWidth > WIDE_PIXELS;
  const lines = runs.map((run) => ({
    points: run.points.map((point) => [along(point.steps), point.win_rate]),
    name: tellsSetting ? `${run.number}: ${settingsInWords(run)[differing[0]]}` : `Run ${run.number}`,
    colour: colourOf(run),
  }));
  byId("curves-title").textContent = lesson.heading;
  const { script, perfect } = yardsticks ?? {};
  if (script) lines.push({ level: script.win_rate, name: `${script.name} ${percent(script.win_rate, 0)}`, colour: GREY, dash: "6 4" });
  if (perfect) lines.push({ level: perfect, name: `perfect ${percent(perfect, 0)}`, colour: PERFECT });
  plot(byId("curves"), { about: "Win rate as it learns", lines, up: "test games won", ...axis(lesson) });
}

export function showValues(lesson, { positions, exact }, at, run) {
  const { panels, deductions, whose, moves } = positions[at];
  const [points, colour, truth] = [run?.points ?? [], run ? colourOf(run) : "", exact ? "the true ones" : "estimates"];
  refill(byId("picture"), [lesson.name, at], () => pictures(panels));
  byId("position-deductions").textContent = deductions;
  byId("position-caption").textContent = `A Q-value is ${whose} win chance after a move. Black lines are ${truth}.`;
  byId("beliefs-title").textContent = run ? `Run ${run.number}'s Q-values` : "Q-values";
  byId("beliefs-title").style.color = colour;

  const listed = moves.map((move, column) => ({ ...move, column })).sort((a, b) => b.win_chance - a.win_chance);
  const letter = (rank) => String.fromCharCode(65 + rank);
  const lines = listed.flatMap(({ column, win_chance: level }, rank) => [
    { level, colour: PERFECT, dash: DASHES[rank], name: points.length ? "" : letter(rank) },
    { points: points.map((point) => [along(point.steps), point.values[at][column]]), colour, dash: DASHES[rank], name: letter(rank) },
  ]);
  plot(byId("values"), { about: "Each move's Q-value as it learns", lines, up: "Q-value", ...axis(lesson), across: "moves of practice" });

  const inColour = (text) => {
    const strong = html("strong", {}, text);
    strong.style.color = colour;
    return strong;
  };
  const rows = listed.map(({ words, column, win_chance: chance }, rank) => [
    html("span", {}, html("strong", {}, `${letter(rank)} `), words),
    points.length ? inColour(percent(points.at(-1).values[at][column])) : "–",
    percent(chance),
  ]);
  byId("value-table").replaceChildren(...tableRows([["Move", inColour("Learnt"), exact ? "True" : "Estimate"], ...rows]));
}

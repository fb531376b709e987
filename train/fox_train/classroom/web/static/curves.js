// The second view's figures: the runs' win rates, and one run's values beside the exact ones.

import { briefly, byId, html, percent, refill, setChoices, tableRows } from "./dom.js";
import { pictures } from "./picture.js";
import { COLOURS, DASHES, GREY, plot } from "./plot.js";

const ACROSS = "moves of practice";

// Learning is fastest at first, so the axis gives the first moves the most room.
const along = Math.sqrt;
const ticksTo = (steps) => [0, 0.04, 0.16, 0.5, 1].map((share) => [along(share * steps), briefly(share * steps)]);

export function showLearning(lesson, yardsticks, runs, watched) {
  showCurves(lesson, yardsticks, runs);
  byId("beliefs").hidden = !yardsticks;
  if (yardsticks) showValues(lesson, yardsticks, watched);
}

function showCurves(lesson, yardsticks, runs) {
  const lines = runs.map(({ number, points }) => ({
    points: points.map((point) => [along(point.steps), point.win_rate]),
    name: `Run ${number + 1}`,
    colour: COLOURS[number],
    dash: DASHES[number],
  }));
  const { script, perfect, solving } = yardsticks ?? {};
  if (script) lines.push({ level: script.win_rate, name: `${script.name} ${percent(script.win_rate, 0)}`, colour: GREY, dash: "6 4" });
  if (perfect) lines.push({ level: perfect, name: `perfect ${percent(perfect, 0)}`, colour: "currentColor" });
  plot(byId("curves"), { about: "Win rate as it learns", lines, ticks: ticksTo(lesson.steps), across: ACROSS });
  const method = `Each point is a test of ${lesson.games.toLocaleString("en")} games without exploration, so luck can lift it a little over perfect play. The first moves have the most room along the bottom.`;
  const waiting = solving ? ` Perfect play is being worked out: ${percent(solving, 0)}.` : "";
  byId("curves-basis").textContent = script
    ? `${script.name} is a script of fixed rules. ${method}${waiting}`
    : "Getting ready. The first start takes some seconds.";
}

function showValues(lesson, { positions, exact }, run) {
  const at = setChoices(byId("position"), positions.map((_, number) => [number, `Position ${number + 1}`]), byId("position").value).value;
  const { panels, moves } = positions[at];
  refill(byId("picture"), [lesson.name, at], () => pictures(panels));
  const points = run?.points ?? [];
  const listed = moves.map((move, column) => ({ ...move, column })).sort((a, b) => b.win_chance - a.win_chance).slice(0, COLOURS.length);
  const letter = (rank) => String.fromCharCode(65 + rank);
  const lines = listed.flatMap(({ column, win_chance: level }, rank) => [
    { level, colour: COLOURS[rank], dash: "6 4" },
    { points: points.map((point) => [along(point.steps), point.values[at][column]]), colour: COLOURS[rank], name: letter(rank) },
  ]);
  plot(byId("values"), { about: "What it takes to be each move's win chance", lines, ticks: ticksTo(lesson.steps), across: ACROSS });
  const rows = listed.map(({ words, column, win_chance: chance }, rank) => {
    const key = html("strong", {}, `${letter(rank)} `);
    key.style.color = COLOURS[rank];
    return [html("span", {}, key, words), points.length ? percent(points.at(-1).values[at][column]) : "–", percent(chance)];
  });
  byId("value-table").replaceChildren(...tableRows([["Move", "It thinks", exact ? "Exact" : "Estimate"], ...rows]));
  const truth = exact ? "the exact win chances" : "estimates, until perfect play has been worked out";
  byId("values-basis").textContent = `Thick lines are what the agent expects of each move. Dashed lines are ${truth}.`;
}

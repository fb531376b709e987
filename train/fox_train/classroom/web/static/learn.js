// The second view's controls, and the runs that this tab has started.

import { ask } from "./api.js";
import { showLearning } from "./curves.js";
import { complain, tell } from "./dialogs.js";
import { allow, briefly, button, byId, html, percent, refill, setChoices } from "./dom.js";
import { COLOURS } from "./plot.js";
import { askForSeats } from "./setup.js";
import { isDuplicate, tab } from "./stored.js";

const POLL_MS = 400;
const SOLVE_POLL_MS = 1500;

let lessons = null, runs = [];
// By lesson: the script's and perfect play's figures.
const yardsticks = new Map();

const lesson = () => lessons.find((each) => each.name === byId("lesson").value);
const ownRuns = () => runs.filter((run) => run.lesson === lesson().name);
const stepSize = () => lesson().step_sizes[byId("step-size").value];

export async function openLearning() {
  if (lessons) return;
  ({ lessons } = await ask("/lessons"));
  setChoices(byId("lesson"), lessons.map((each) => [each.name, each.title]), tab.lesson);
  byId("lesson").onchange = showLesson;
  byId("exploration").oninput = byId("step-size").oninput = showSettings;
  byId("position").onchange = byId("watched").onchange = show;
  byId("reset").onclick = () => ownRuns().forEach(remove);
  byId("trainer").onsubmit = (event) => event.preventDefault();
  byId("train").onclick = ({ detail }) => {
    // A double click starts one run.
    if (detail > 1) return;
    start().catch(complain);
  };
  runs = (tab.runs ?? []).map((run) => ({ ...run, status: "training", points: [] }));
  showLesson();
  poll();
}

// A duplicate must not pause or reset the first tab's runs.
if (isDuplicate) tab.runs = [];

function showLesson() {
  const { name, description, exploration, step_size: usual, step_sizes: sizes } = lesson();
  tab.lesson = name;
  byId("lesson-about").textContent = description;
  byId("exploration").value = 100 * exploration;
  Object.assign(byId("step-size"), { max: sizes.length - 1, value: sizes.indexOf(usual) });
  showSettings();
  show();
  if (!yardsticks.has(name)) measure(name);
}

function showSettings() {
  for (const [id, text] of [["exploration", `${byId("exploration").value}%`], ["step-size", stepSize()]]) {
    byId(`${id}-now`).textContent = text;
    byId(id).setAttribute("aria-valuetext", text);
  }
}

async function measure(name) {
  yardsticks.set(name, yardsticks.get(name));
  try {
    yardsticks.set(name, await ask(`/lessons/${name}`));
    if (yardsticks.get(name).solving !== null) setTimeout(measure, SOLVE_POLL_MS, name);
  } catch (error) {
    yardsticks.delete(name);
    complain(error);
  }
  show();
}

async function start() {
  if (ownRuns().length >= COLOURS.length) throw new Error(`The chart holds ${COLOURS.length} runs. Remove one first.`);
  const run = await ask("/runs", { lesson: lesson().name, exploration: byId("exploration").value / 100, step_size: stepSize() });
  const taken = runs.filter((each) => each.lesson === run.lesson).map((each) => each.number);
  keep([...runs, { ...run, number: [...COLOURS.keys()].find((number) => !taken.includes(number)) ?? 0, points: [] }]);
  tell("");
  show(run.id);
  // On a phone, the chart lies below the form.
  byId("curves").scrollIntoView({ block: "nearest" });
}

function keep(kept) {
  runs = kept;
  tab.runs = runs.map(({ points, ...run }) => run);
}

function remove(run) {
  keep(runs.filter((each) => each !== run));
  if (byId("runs").contains(document.activeElement)) byId("train").focus();
  show();
  // If this fails, the server pauses the run once nobody asks about it.
  ask(`/runs/${run.id}/reset`, {}).catch(() => {});
}

async function pauseOrResume(run) {
  const verb = { training: "pause", paused: "resume" }[run.status];
  if (!verb) return;
  run.changes = (run.changes ?? 0) + 1;
  await ask(`/runs/${run.id}/${verb}`, {}).then(({ status }) => Object.assign(run, { status, busy: true }), complain);
  run.changes++;
  show();
}

async function poll() {
  const training = runs.filter((run) => run.status === "training" || run.busy);
  await Promise.all(training.map(update));
  if (training.length) show();
  setTimeout(poll, POLL_MS);
}

async function update(run) {
  const { changes } = run;
  const failed = (error) => ({ status: error.status ? "failed" : "paused", problem: error.message, points: [] });
  const { status, problem, busy, points } = await ask(`/runs/${run.id}?known=${run.points.length}`).catch(failed);
  run.points.push(...points);
  // An answer that crossed with a pause is out of date.
  if (changes === run.changes) Object.assign(run, { status, problem, busy });
}

function show(watched) {
  const own = ownRuns();
  refill(byId("runs"), own.map((run) => run.id), () => own.map(runRow));
  own.forEach((run, at) => {
    const [row, last] = [byId("runs").children[at], run.points.at(-1)];
    const figures = last ? `wins ${percent(last.win_rate)} after ${briefly(last.steps)} moves` : "getting ready";
    row.querySelector(".state").textContent = run.problem || `${figures}, ${run.status}`;
    row.querySelector(".pause").textContent = run.status === "paused" ? "Resume" : "Pause";
    allow(row.querySelector(".pause"), ["training", "paused"].includes(run.status));
  });
  setChoices(byId("watched"), own.map((run) => [run.id, `Run ${run.number + 1}`]), watched, byId("watched").value, own.at(-1)?.id);
  byId("watched").hidden = own.length < 2;
  showLearning(lesson(), yardsticks.get(lesson().name), own, own.find((run) => run.id === byId("watched").value));
}

function runRow(run) {
  const name = html("strong", {}, `Run ${run.number + 1}`);
  name.style.color = COLOURS[run.number];
  const settings = `: exploration ${percent(run.exploration, 0)}, step size ${run.step_size}`;
  const seat = () => askForSeats({ run: run.id }, `Play with run ${run.number + 1}`).catch(complain);
  return html(
    "li",
    {},
    html("span", {}, name, settings, html("span", { class: "state note" })),
    button({ class: "pause" }, () => pauseOrResume(run)),
    button({ class: "seat" }, seat, "Take a seat"),
    button({ class: "remove" }, () => remove(run), "Remove"),
  );
}

// The second view's controls: the lesson, its settings, and a row for each run.

import { ask } from "./api.js";
import { askPatiently } from "./compiling.js";
import { colourOf, settingsInWords, showCurves, showValues } from "./curves.js";
import { complain, confirmed, tell } from "./dialogs.js";
import { allow, briefly, button, byId, html, items, percent, refill, setChoices } from "./dom.js";
import { controlRuns, followRuns, live, startRun } from "./runs.js";
import { askForSeats } from "./setup.js";
import { tab } from "./stored.js";

const RETRY_MS = 1500;

let lessons = null, opening = null, isStarting = false;
// By lesson: the script's and perfect play's figures, or why they have not come.
const yardsticks = new Map(), obstacles = new Map();

const lesson = () => lessons.find((each) => each.name === byId("lesson").value);
const ownRuns = () => live.runs.filter((run) => run.lesson === lesson().name).sort((a, b) => a.number - b.number);
const isSame = (run, settings) => Object.entries(settings).every(([key, value]) => run[key] === value);
const untried = () => lesson().experiment.filter((settings) => !ownRuns().some((run) => isSame(run, settings)));
const wait = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));

// What was chosen in a lesson outlasts a reload, and a look at another lesson.
const chosen = (name = lesson().name) => tab.lessons?.[name] ?? {};
const choose = (more, name = lesson().name) => (tab.lessons = { ...tab.lessons, [name]: { ...chosen(name), ...more } });

const settings = () => ({
  exploration: byId("exploration").value / 100,
  step_size: lesson().step_sizes[byId("step-size").value],
  decays: byId("decays").checked,
});

/** A double click acts once. */
const onClick = (act) => async ({ detail, currentTarget }) => {
  if (detail > 1 || currentTarget.getAttribute("aria-disabled") === "true") return;
  const action = `“${currentTarget.textContent}”`;
  tell("");
  try {
    await act();
  } catch (error) {
    complain(Object.assign(error, { action }));
  }
};

export const openLearning = () => (opening ??= open());

async function open() {
  while (!lessons) {
    ({ lessons } = await ask("/lessons").catch((error) => {
      byId("line").textContent = error.message;
      return wait().then(() => ({}));
    }));
  }
  setChoices(byId("lesson"), lessons.map((each) => [each.name, each.title]), tab.lesson);
  connectControls();
  showLesson();
  await followRuns(show);
}

function connectControls() {
  byId("lesson").onchange = showLesson;
  byId("trainer").oninput = () => {
    choose({ settings: settings() });
    showSettings();
  };
  for (const id of ["position", "watched"]) {
    byId(id).onchange = () => {
      choose({ [id]: byId(id).value });
      show();
    };
  }
  byId("enlarge").onclick = () => {
    tab.isEnlarged = !tab.isEnlarged;
    show();
  };
  byId("experiment").onclick = onClick(() => start(untried()));
  byId("train").onclick = onClick(() => start([settings()]));
  byId("reset").onclick = onClick(() => remove(ownRuns()));
  byId("lesson-help").onclick = showHelp;
  // What the curves are called depends on the room.
  new ResizeObserver(show).observe(byId("curves"));
  addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
    if (key.toLowerCase() !== "h" || ctrlKey || metaKey || altKey) return;
    if (!byId("learn").hidden && !target.closest("select, dialog")) showHelp();
  });
}

function showLesson() {
  const { name, experiment, look_for: lookFor, step_sizes: sizes, always_decays: alwaysDecays } = lesson();
  const { exploration, step_size: stepSize, decays } = chosen().settings ?? experiment[0];
  tab.lesson = name;
  byId("look-for").textContent = lookFor;
  byId("exploration").value = Math.round(100 * exploration);
  Object.assign(byId("step-size"), { max: sizes.length - 1, value: sizes.indexOf(stepSize) });
  Object.assign(byId("decays"), { checked: decays, disabled: alwaysDecays });
  showSettings();
  show();
  if (!obstacles.has(name)) measure(name);
}

function showSettings() {
  const { exploration, step_size: stepSize } = settings();
  for (const [id, text] of [["exploration", percent(exploration, 0)], ["step-size", stepSize]]) {
    byId(`${id}-now`).textContent = text;
    byId(id).setAttribute("aria-valuetext", text);
  }
}

function showHelp() {
  const { description, decay_in_words: decay, games, game, rules_in_words: rules } = lesson();
  byId("lesson-about").textContent = description;
  byId("decay-about").textContent = decay;
  byId("test-games").textContent = games.toLocaleString("en");
  byId("lesson-game").textContent = `The rules of this lesson's ${game}`;
  byId("lesson-rules").replaceChildren(...items(rules));
  byId("lesson-guide").showModal();
  byId("lesson-guide-title").focus();
}

/** Until perfect play has been worked out, whatever goes wrong on the way. */
async function measure(name) {
  obstacles.set(name, "");
  for (;;) {
    await askPatiently(`/lessons/${name}`).then(
      (found) => yardsticks.set(name, found),
      (error) => obstacles.set(name, error.message),
    );
    show();
    if (yardsticks.get(name)?.solving === null) return;
    await wait();
  }
}

async function start(wishes) {
  const { name } = lesson();
  isStarting = true;
  show();
  try {
    const ids = [];
    for (const wish of wishes) ids.push(await startRun(name, wish));
    choose({ watched: ids[0] }, name);
    tell("");
  } finally {
    isStarting = false;
    show();
  }
}

async function remove(runs) {
  const which = runs.length > 1 ? `all ${runs.length} runs of this lesson, and what they have` : `run ${runs[0].number}, and what it has`;
  if (!(await confirmed(`Remove ${which} learnt? This cannot be undone.`, "Remove"))) return;
  byId("reset").focus({ preventScroll: true });
  await controlRuns(runs, "remove");
}

function show() {
  const [own, found] = [ownRuns(), yardsticks.get(lesson().name)];
  byId("learn").classList.toggle("enlarged", Boolean(tab.isEnlarged && found));
  byId("enlarge").setAttribute("aria-pressed", Boolean(tab.isEnlarged));
  allow(byId("experiment"), !isStarting && untried().length > 0);
  allow(byId("train"), !isStarting);
  allow(byId("reset"), own.length > 0);
  byId("line").textContent = live.trouble ? `${live.trouble} Trying again…` : lineInWords(found);
  refill(byId("runs"), own.map((run) => run.id), () => own.map(runRow));
  own.forEach((run, at) => showRun(run, byId("runs").children[at]));
  showCurves(lesson(), found, own);
  byId("beliefs").hidden = !found;
  if (!found) return;
  setChoices(byId("position"), found.positions.map((_, at) => [at, `Position ${at + 1}`]), chosen().position);
  setChoices(byId("watched"), own.map((run) => [run.id, `Run ${run.number}`]), chosen().watched);
  byId("watched").hidden = !own.length;
  showValues(lesson(), found, Number(byId("position").value), own.find((run) => run.id === byId("watched").value));
}

function lineInWords(found) {
  if (!found) return obstacles.get(lesson().name) || "Getting the lesson ready…";
  const { browsers = 0, ahead, seconds } = live.line ?? {};
  if (browsers < 2) return found.solving === null ? "" : `Perfect play is being worked out: ${percent(found.solving, 0)}.`;
  const yours = ahead ? `${ahead} ahead of you, about ${Math.ceil(seconds)} s to wait` : "it is your turn";
  return `${browsers} browsers are taking turns: ${yours}.`;
}

function showRun(run, row) {
  const last = run.points.at(-1);
  const isWaiting = run.status === "training" && (!last || live.line?.ahead > 0);
  const figures = last ? `wins ${percent(last.win_rate)} after ${briefly(last.steps.toPrecision(2))} moves, ` : "";
  row.querySelector(".state").textContent = figures + (isWaiting ? "waiting" : run.status) + (run.problem && `: ${run.problem}`);
  row.querySelector(".pause").textContent = run.status === "paused" ? "Resume" : "Pause";
  allow(row.querySelector(".pause"), run.status !== "finished");
  allow(row.querySelector(".seat"), Boolean(last));
}

function runRow(run) {
  const name = html("strong", {}, `Run ${run.number}`);
  name.style.color = colourOf(run);
  const isPaused = () => live.runs.find(({ id }) => id === run.id).status === "paused";
  return html(
    "li",
    {},
    html("span", {}, name, `: ${Object.values(settingsInWords(run)).join(", ")}`, html("span", { class: "state note" })),
    button({ class: "pause" }, onClick(() => controlRuns([run], isPaused() ? "resume" : "pause"))),
    button({ class: "seat" }, onClick(() => askForSeats({ run: run.id }, `Play with run ${run.number}`)), "Take a seat"),
    button({ class: "remove" }, onClick(() => remove([run])), "Remove"),
  );
}

// This browser's runs. The server has the truth about them, and the page keeps asking for it.

import { ask } from "./api.js";
import { setAwaited } from "./compiling.js";
import { tell } from "./dialogs.js";
import { browser } from "./stored.js";

const BUSY_POLL_MS = 400;
// At rest, another tab may still change the runs, or the server may restart.
const IDLE_POLL_MS = 3000;
// A request that neither fails nor is answered must not end the asking.
const GIVE_UP_MS = 15_000;

// A page on plain HTTP has no `randomUUID`.
const token = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** `line` is this browser's place among those that train, and `trouble` why the rest may be old. */
export const live = { runs: [], line: null, trouble: "" };

let onChange, timer, lastNews, latest = 0;

export function followRuns(listener) {
  onChange = listener;
  browser.trainer ??= token();
  return refresh();
}

function refreshIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(refresh, milliseconds);
}

async function refresh() {
  const asked = ++latest;
  const known = new Map(live.runs.map((run) => [run.id, run.points]));
  const query = new URLSearchParams([["browser", browser.trainer], ...[...known].map(([id, points]) => [id, points.length])]);
  refreshIn(GIVE_UP_MS);
  const reply = await ask(`/runs?${query}`).catch((error) => ({ error }));
  // An answer that crossed with a change is out of date.
  if (asked !== latest) return;
  live.trouble = reply.error?.message ?? "";
  if (!reply.error) {
    if (browser.runsOn && browser.runsOn !== reply.server) tell("The server was restarted, so it no longer has your runs.");
    const runsOn = reply.runs.length ? reply.server : null;
    if (browser.runsOn !== runsOn) browser.runsOn = runsOn;
    live.runs = reply.runs.map((run) => ({ ...run, points: [...(known.get(run.id) ?? []), ...run.points] }));
    live.line = reply.line;
  }
  // Far back in the line, there is nothing new for a while.
  const halfTheWait = live.line && !reply.error ? 500 * live.line.seconds : Infinity;
  refreshIn(Math.min(Math.max(halfTheWait, BUSY_POLL_MS), IDLE_POLL_MS));
  setAwaited(live, !reply.error && live.line && live.runs.some((run) => run.points.length < 2));
  // Drawing anew would take away what a reader has selected.
  const news = live.trouble || JSON.stringify(reply);
  if (news !== lastNews) onChange();
  lastNews = news;
}

/** Returns the new run's id. */
export async function startRun(lesson, settings) {
  const { id } = await ask("/runs", { browser: browser.trainer, once: token(), lesson, ...settings });
  await refresh();
  return id;
}

export const controlRuns = (runs, verb) => Promise.all(runs.map((run) => ask(`/runs/${run.id}/${verb}`, {}))).finally(refresh);

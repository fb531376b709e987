// The page's state, and what each control does to it.

import { ask } from "./api.js";
import { showBoard, showTags, steer } from "./board.js";
import { showHistory } from "./chart.js";
import { byId, html, offer } from "./dom.js";
import { showAdvice, showMoves } from "./moves.js";
import { askForSeats, prepareSetup } from "./setup.js";

const AUTO_PLAY_MS = 900;
const SOLVE_POLL_MS = 1000;
const MAX_RECORD_BYTES = 256 * 1024;
const SHORTCUTS = { n: "new", s: "step", a: "auto", u: "undo", o: "overlay" };

let storage = null;
try {
  storage = sessionStorage;
} catch {
  // A browser may deny it to a page in another site's frame. Then a reload starts a new game.
}

let view = null;
let isBusy = false;
let autoTimer, pollTimer;
let latestAnalysis = 0;

const isOn = (id) => byId(id).getAttribute("aria-pressed") === "true";
const turn = (id, on) => byId(id).setAttribute("aria-pressed", on);

function tell(problem) {
  byId("message").textContent = problem;
  byId("message").hidden = !problem;
}

/** Make one request that gives a new view. A click during another request is dropped. */
async function change(path, body) {
  if (isBusy) return;
  isBusy = true;
  clearTimeout(autoTimer);
  document.body.setAttribute("aria-busy", true);
  try {
    show(await ask(path, body));
    tell("");
  } catch (error) {
    turn("auto", false);
    tell(error.message);
    if (error.status === 409) await ask(`/games/${view.id}`).then(show, () => {});
  } finally {
    isBusy = false;
    document.body.setAttribute("aria-busy", false);
  }
}

const act = (verb, more) => view && change(`/games/${view.id}/${verb}`, { revision: view.revision, ...more });
// The second half of a double click would land on the next position's moves.
const play = (action, event) => event.detail > 1 || event.repeat || act("move", { action });
const step = () => act("step", { stand_in: byId("agent").value });
const start = (wish) => change("/games", { ...wish, replaces: view?.id });

function show(next) {
  const isSame = next.id === view?.id && next.revision === view.revision;
  view = next;
  // Not in the address, which a teacher will share.
  storage?.setItem("game", view.id);
  const holder = view.seats[view.player];
  byId("title").textContent = view.rules + (view.origin === null ? "" : `, ${view.origin}`);
  byId("status").textContent = view.status;
  byId("latest").textContent = view.log.at(-1);
  byId("turn").textContent = view.over
    ? view.status
    : `Player ${view.player}: ${view.awaits_person ? "your move" : holder}${isSame ? " (solving…)" : ""}`;
  byId("log").replaceChildren(...view.log.map((line) => html("li", {}, line)));
  byId("step").disabled = view.over;
  byId("undo").disabled = !view.can_undo;
  byId("save").href = `api/games/${view.id}/record`;
  offer(byId("agent"), view.agents);
  showBoard(view, play);
  showMoves(view, null, play);
  analyse();
  planAutoPlay();
}

function planAutoPlay() {
  clearTimeout(autoTimer);
  if (view && isOn("auto") && !view.over && !view.awaits_person) autoTimer = setTimeout(step, AUTO_PLAY_MS);
}

async function analyse() {
  if (!view) return;
  clearTimeout(pollTimer);
  const [asked, about] = [++latestAnalysis, view];
  const isWanted = isOn("overlay") || view.over;
  const agent = view.awaits_person || view.over ? byId("agent").value : view.seats[view.player];
  let analysis = null;
  if (isWanted) {
    const query = new URLSearchParams({ agent });
    analysis = await ask(`/games/${view.id}/analysis?${query}`).catch((error) => {
      if (asked === latestAnalysis) tell(error.message);
    });
  }
  if (asked !== latestAnalysis || (analysis && analysis.revision !== about.revision)) return;
  byId("advice").hidden = !analysis;
  byId("agent").parentElement.hidden = !view.awaits_person;
  showAdvice(analysis);
  showMoves(view, analysis && { ...analysis, agent }, play);
  showTags(view, analysis?.moves ?? []);
  showHistory(view, analysis);
  if (analysis && analysis.solving !== null) pollTimer = setTimeout(analyse, SOLVE_POLL_MS);
}

async function load(file) {
  if (file.size > MAX_RECORD_BYTES) return tell("That is larger than a game record's limit of 256 kB.");
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]] ?? "utf-8";
  const [record, before] = [new TextDecoder(encoding).decode(bytes), view];
  turn("auto", false);
  await start({ record });
  if (view === before || view.over) return;
  askForSeats(view, (seats) => {
    turn("auto", seats.includes("person"));
    start({ record, seats });
  });
}

function onKey(event) {
  const isTyping = event.target.closest("input, select, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const numbered = /^\d$/.test(event.key) && document.querySelector(`[data-number="${event.key}"]`);
  const button = numbered || byId(SHORTCUTS[event.key.toLowerCase()]);
  const isHeld = event.repeat && (numbered || event.key === "Enter");
  if (button && !isHeld) button.click();
  if (button || isHeld || steer(event.key)) event.preventDefault();
}

function connectControls() {
  byId("step").onclick = () => {
    turn("auto", false);
    step();
  };
  byId("undo").onclick = () => {
    // With no person at the table, the move would at once be made again.
    if (!view?.seats.includes("person")) turn("auto", false);
    act("undo");
  };
  byId("auto").onclick = () => {
    turn("auto", !isOn("auto"));
    planAutoPlay();
  };
  byId("overlay").onclick = () => {
    turn("overlay", !isOn("overlay"));
    analyse();
  };
  byId("agent").onchange = analyse;
  byId("load").onclick = () => byId("file").click();
  byId("file").onchange = async ({ target }) => {
    if (target.files.length) await load(target.files[0]);
    target.value = "";
  };
  document.onkeydown = onKey;
}

async function begin() {
  const menu = await ask("/menu");
  prepareSetup(menu, (wish) => {
    turn("auto", true);
    start(wish);
  });
  connectControls();
  const id = storage?.getItem("game");
  const earlier = id && (await ask(`/games/${encodeURIComponent(id)}`).catch(() => null));
  if (!earlier) return start({ rules: menu.rules[0].name });
  turn("auto", earlier.seats.includes("person"));
  show(earlier);
}

begin().catch((error) => tell(error.message));

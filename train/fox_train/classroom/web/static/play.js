// The game on this page, and what each control does to it.

import { ask } from "./api.js";
import { showTags, showTargets } from "./board.js";
import { complain, confirmed, introduce, maySpoil, showHelp, tell, wouldSpoil } from "./dialogs.js";
import { allow, byId, isOn, turn } from "./dom.js";
import { compared, holderOf, showFigures } from "./figures.js";
import { onKey, parkFocus, restoreFocus } from "./keys.js";
import { showAdvice, showKnown, showMoves, showWaiting } from "./moves.js";
import { faceDown } from "./picture.js";
import { load, save } from "./records.js";
import { askForGame, lastSetup } from "./setup.js";
import { browser, isDuplicate, tab } from "./stored.js";
import { pace, showLog, Telling } from "./story.js";

const LEAST_AUTO_MS = 150;
const POLL_MS = 600;

// The game as it stands, and the position that is shown, which may be an earlier one.
let game = null, shown = null;
// Changes are made one after another. Each has a telling, which ends before the next begins.
let queue = Promise.resolve();
const tellings = [];
let isWaitingForSolve = false;
let autoTimer, pollTimer, latestAnalysis = 0;

const standIn = (view) => (tab.compared?.length ? compared(view)[0] : view.strong);
const isBusy = () => tellings.length > 0;
const hurry = () => tellings.forEach((telling) => telling.hurry());

/** It cuts short the telling of those before it. */
function change(work) {
  for (const earlier of tellings) earlier.abandon();
  const telling = new Telling();
  tellings.push(telling);
  clearTimeout(autoTimer);
  latestAnalysis++;
  document.body.setAttribute("aria-busy", true);
  allow(byId("undo"), true);
  queue = queue.then(() => work(telling)).catch(complain).then(() => {
    tellings.shift();
    if (!isBusy()) settle();
  });
  return queue;
}

async function act(telling, verb, more, clicked) {
  const next = await ask(`/games/${game.id}/${verb}`, { revision: game.revision, ...more }).catch(async (error) => {
    // The first try was carried out, and only its answer was lost.
    if (error.status === 409 && error.isRepeat) return ask(`/games/${game.id}`);
    // Or else it would fail again and again.
    if (verb === "step" && !game.awaits_person) setAuto(false);
    if (error.status === 409) await show(telling, (game = await ask(`/games/${game.id}`)));
    throw error;
  });
  isWaitingForSolve = next.revision === game.revision;
  if (game.awaits_person || verb === "undo") tell("");
  if (!isWaitingForSolve) await show(telling, (game = next), verb !== "undo", clicked);
}

async function show(telling, view, isNew = false, clicked = undefined) {
  shown = view;
  allow(byId("undo"), game.can_undo || tellings.length > 1);
  parkFocus();
  for (const id of ["paused", "past", "again"]) byId(id).hidden = true;
  byId("moves").replaceChildren();
  byId("title").textContent = view.title;
  byId("origin").textContent = `${view.title}, ${view.variant}${view.origin === null ? "" : `, ${view.origin}`}`;
  if (isNew) byId("turn").textContent = `Player ${view.last_mover}: ${holderOf(view, view.last_mover)}`;
  else showLog(view);
  await telling.tell(view, isNew, clicked);
}

/** Offer what can be done now. */
function settle() {
  document.body.setAttribute("aria-busy", false);
  if (!game) return;
  parkFocus();
  const holder = shown.awaits_person ? "your move" : holderOf(shown, shown.player) + (isWaitingForSolve ? " (solving…)" : "");
  const now = shown.over ? shown.status : `Player ${shown.player}: ${holder}`;
  byId("turn").textContent = shown === game ? now : `Looking back at move ${shown.move}`;
  byId("past").hidden = shown === game;
  byId("again").hidden = !shown.over;
  allow(byId("earlier"), shown.move > 1);
  allow(byId("step"), !shown.over && shown === game);
  allow(byId("undo"), game.can_undo);
  if (wouldSpoil(game, "chances")) setOverlay(false);
  showKnown(shown);
  showMoves(shown, choose);
  showTargets(shown, choose);
  restoreFocus();
  planAutoPlay();
  analyse();
}

function planAutoPlay() {
  clearTimeout(autoTimer);
  const awaitsAgent = game && !isBusy() && shown === game && !game.over && !game.awaits_person;
  const isPaused = awaitsAgent && !isOn("auto");
  if (!isPaused && byId("paused").contains(document.activeElement)) parkFocus();
  byId("paused").hidden = !isPaused;
  if (!awaitsAgent || !isOn("auto")) return;
  const isUnwatched = () => byId("play").hidden || document.querySelector("dialog[open]");
  autoTimer = setTimeout(() => (isUnwatched() ? planAutoPlay() : step()), Math.max(pace() / 2, isWaitingForSolve ? POLL_MS : LEAST_AUTO_MS));
}

async function analyse() {
  clearTimeout(pollTimer);
  if (!game || isBusy()) return;
  const [asked, view, agents] = [++latestAnalysis, shown, compared(shown)];
  byId("step").title = `Let ${view.awaits_person ? view.about[standIn(view)].short : "the agent"} make one move`;
  let analysis = null;
  if (isOn("overlay") || game.over || view !== game) {
    if (byId("advice").hidden) showWaiting();
    const query = new URLSearchParams([["move", view.move], ...agents.map((name) => ["agent", name])]);
    analysis = await ask(`/games/${view.id}/analysis?${query}`).catch((error) => {
      if (asked === latestAnalysis) complain(error);
    });
  }
  if (asked !== latestAnalysis) return;
  showAdvice(analysis);
  showTags(view, analysis?.moves ?? []);
  showFigures(view, analysis && { ...analysis, agents }, analyse);
  if (analysis && (analysis.solving !== null || analysis.charting)) pollTimer = setTimeout(analyse, POLL_MS);
}

async function choose(action, event, part) {
  // The second half of a double click would land on the next position's moves.
  if (event.detail > 1 || event.repeat || isBusy() || !shown.awaits_person) return;
  const { question } = game.moves.find((move) => move.action === action);
  if (question && !(await confirmed(question, "Yes"))) return;
  const clicked = faceDown().includes(part) ? { card: part, view: game } : undefined;
  change((telling) => act(telling, "move", { action }, clicked));
}

async function step() {
  if (isBusy()) return hurry();
  if (!game || game.over || shown !== game) return;
  if (game.awaits_person && !(await maySpoil(game, "step"))) return;
  change((telling) => act(telling, "step", { stand_in: standIn(game) }));
}

async function undo() {
  if (!game || byId("undo").getAttribute("aria-disabled") === "true" || !(await maySpoil(game, "undo"))) return;
  // With no person at the table, the move would at once be made again.
  if (!game.seats.includes("person")) setAuto(false);
  change((telling) => game.can_undo && act(telling, "undo"));
}

function lookAt(move) {
  if (game.from_memory || move < 1) return;
  change(async (telling) => {
    const focused = document.activeElement;
    await show(telling, move > game.moves_made ? game : await ask(`/games/${game.id}?move=${move}`));
    byId("past").hidden = shown === game;
    if (byId("past").contains(focused) && shown !== game) focused.focus();
    byId("scene").scrollIntoView({ block: "nearest" });
  });
}

function setAuto(on) {
  turn("auto", (tab.auto = on));
  planAutoPlay();
}

const setOverlay = (on) => turn("overlay", (tab.overlay = on));

async function begin(telling, wish) {
  game = await ask("/games", { ...wish, replaces: game?.id });
  Object.assign(tab, { game: game.id, places: {}, spoilers: [] });
  isWaitingForSolve = false;
  showAdvice(null);
  showFigures(game, null);
  introduce(game);
  await show(telling, game);
}

export function start(wish) {
  tell("");
  return change(async (telling) => {
    await begin(telling, wish);
    // A saved game of agents waits, so that it can be stepped through.
    setAuto(!wish.record || game.seats.includes("person"));
  });
}

/** Go on with this tab's game, or with a copy if it is another tab's. */
async function resume(telling) {
  const id = encodeURIComponent(tab.game);
  const earlier = tab.game && (isDuplicate ? ask("/games", { copies: id }) : ask(`/games/${id}`));
  if (isDuplicate) tab.game = null;
  game = await earlier?.catch((error) => {
    if (error.status !== 404) throw error;
    tell("The server no longer has your game, perhaps because it was restarted. This is a new one.");
  });
  if (!game) return begin(telling, lastSetup()).catch(() => begin(telling, { rules: lastSetup().rules }));
  tab.game = game.id;
  await show(telling, game);
}

function connectControls() {
  const withGame = (use) => () => game && use(game);
  byId("new").onclick = byId("again").onclick = askForGame;
  byId("step").onclick = step;
  byId("undo").onclick = undo;
  byId("auto").onclick = byId("resume").onclick = () => setAuto(!isOn("auto"));
  byId("overlay").onclick = withGame(async () => {
    setOverlay(!isOn("overlay") && (await maySpoil(game, "chances")));
    analyse();
  });
  byId("speed").onchange = () => (browser.speed = byId("speed").value);
  byId("help").onclick = withGame(showHelp);
  byId("save").onclick = withGame(save);
  byId("load").onclick = () => byId("file").click();
  byId("file").onchange = async ({ target }) => {
    if (target.files.length) await load(target.files[0]);
    target.value = "";
  };
  byId("log").onclick = byId("mistakes").onclick = ({ target }) => lookAt(Number(target.closest("[data-move]")?.dataset.move ?? 0));
  byId("earlier").onclick = () => lookAt(shown.move - 1);
  byId("later").onclick = () => lookAt(shown.move + 1);
  byId("present").onclick = () => lookAt(Infinity);
  document.onkeydown = (event) => onKey(event, hurry);
}

export function preparePlay() {
  connectControls();
  turn("auto", tab.auto ?? true);
  turn("overlay", tab.overlay ?? false);
  if (browser.speed) byId("speed").value = browser.speed;
  change(resume);
}

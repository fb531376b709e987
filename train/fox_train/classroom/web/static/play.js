// The game on this page, and what each control does to it.

import { ask } from "./api.js";
import { showTargets } from "./board.js";
import { askAhead, awaitsChances, chancesAtHand, chancesOrPatienceEnd, hideChances, holdChances, POLL_MS, showChances } from "./chances.js";
import { askPatiently } from "./compiling.js";
import { complain, confirmed, introduce, maySpoil, showHelp, tell, wouldSpoil } from "./dialogs.js";
import { allow, byId, isOn, turn } from "./dom.js";
import { holderOf } from "./figures.js";
import { onKey, parkFocus, restoreFocus } from "./keys.js";
import { showLog } from "./log.js";
import { clearMoves, markChosen, showKnown, showMoves } from "./moves.js";
import { faceDown } from "./picture.js";
import { reveal } from "./pointer.js";
import { load, save } from "./records.js";
import { askForGame, lastSetup } from "./setup.js";
import { browser, isDuplicate, tab } from "./stored.js";
import { pace, Telling } from "./story.js";

const LEAST_AUTO_MS = 150;

// The game as it stands, and the position that is shown, which may be an earlier one.
let game = null, shown = null;
// Changes are made one after another. Each has a telling, which ends before the next begins.
let queue = Promise.resolve();
const tellings = [];
let isWaitingForSolve = false;
let autoTimer;

const standIn = (view) => tab.compared?.find((name) => view.agents.includes(name)) ?? view.strong;
const isBusy = () => tellings.length > 0;
const hurry = () => tellings.forEach((telling) => telling.hurry());
const awaitsAgent = () => Boolean(game) && shown === game && !game.over && !game.awaits_person;
// With no person at the table, one Skip would end the game.
const skipsOn = (telling) => telling.isSkipped && awaitsAgent() && isOn("auto") && !isWaitingForSolve && game.seats.includes("person");

/** It cuts short the telling of those before it. */
function change(work) {
  for (const earlier of tellings) earlier.abandon();
  const telling = new Telling();
  tellings.push(telling);
  clearTimeout(autoTimer);
  holdChances();
  document.body.setAttribute("aria-busy", true);
  allow(byId("undo"), true);
  allow(byId("skip"), true);
  queue = queue.then(() => work(telling)).catch(complain).then(async () => {
    if (tellings.length === 1 && !skipsOn(telling)) await chancesOrPatienceEnd();
    tellings.shift();
    if (isBusy()) return;
    if (skipsOn(telling)) skipAgentsMove();
    else settle();
  });
  return queue;
}

async function act(telling, verb, more, clicked) {
  const next = await askPatiently(`/games/${game.id}/${verb}`, { revision: game.revision, ...more }).catch(async (error) => {
    // The first try got through, and only its answer was lost.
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
  // An agent's choice stays up among its other moves, and so does anyone's beside the chances.
  const wasAgents = isNew && view.seats[view.last_mover] !== "person";
  const hasChances = !byId("advice").hidden;
  shown = view;
  askAhead(wantsChances(view) && !skipsOn(telling) ? view : null);
  allow(byId("undo"), game.can_undo || tellings.length > 1);
  parkFocus();
  for (const id of ["paused", "present", "again"]) byId(id).hidden = true;
  if (isNew && (wasAgents || hasChances)) markChosen(view);
  else clearMoves();
  byId("title").textContent = view.title;
  byId("origin").textContent = `${view.title}, ${view.variant}${view.origin === null ? "" : `, ${view.origin}`}`;
  if (isNew) byId("turn").textContent = `Player ${view.last_mover}: ${holderOf(view, view.last_mover)}`;
  else showLog(view);
  if (wasAgents && hasChances) await telling.linger();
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
  byId("present").hidden = shown === game;
  reveal(byId("again"), shown.over);
  allow(byId("earlier"), shown.move > 1 && !game.from_memory);
  allow(byId("later"), shown !== game);
  byId("step").title = `Let ${shown.awaits_person ? shown.about[standIn(shown)].short : "the agent"} make one move`;
  allow(byId("step"), !shown.over && shown === game);
  allow(byId("undo"), game.can_undo);
  if (wouldSpoil(game, "chances")) setOverlay(false);
  showKnown(shown);
  showMoves(shown, choose, chancesAtHand(shown));
  showTargets(shown, choose);
  restoreFocus();
  planAutoPlay();
  analyse();
}

function planAutoPlay() {
  clearTimeout(autoTimer);
  if (isBusy()) return;
  const [isPaused, isPlaying] = [false, true].map((on) => awaitsAgent() && isOn("auto") === on);
  if (!isPaused && byId("paused").contains(document.activeElement)) parkFocus();
  byId("paused").hidden = !isPaused;
  allow(byId("skip"), isPlaying);
  if (!isPlaying) return;
  const isUnwatched = () => byId("play").hidden || document.querySelector("dialog[open]") || awaitsChances();
  autoTimer = setTimeout(() => (isUnwatched() ? planAutoPlay() : step()), Math.max(pace() / 2, isWaitingForSolve ? POLL_MS : LEAST_AUTO_MS));
}

const wantsChances = (view) => (isOn("overlay") && !wouldSpoil(game, "chances")) || game.over || view !== game;

function analyse() {
  if (!wantsChances(shown)) hideChances(shown);
  else if (!isBusy()) showChances(shown);
}

async function choose(action, part) {
  if (isBusy() || !shown.awaits_person) return;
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

function skipAgentsMove() {
  change((telling) => act(telling, "step"));
  skip();
}

/** Go on to a person's next decision. */
function skip() {
  if (isBusy()) tellings.forEach((telling) => telling.skip());
  else if (awaitsAgent() && isOn("auto")) skipAgentsMove();
}

async function undo() {
  if (!game || byId("undo").getAttribute("aria-disabled") === "true" || !(await maySpoil(game, "undo"))) return;
  // With no person at the table, the move would at once be made again.
  if (!game.seats.includes("person")) setAuto(false);
  change((telling) => game.can_undo && act(telling, "undo"));
}

function lookAt(move, isFromAfar = false) {
  if (game.from_memory || move < 1 || (move > game.moves_made && shown === game)) return;
  change(async (telling) => {
    await show(telling, move > game.moves_made ? game : await ask(`/games/${game.id}?move=${move}`));
    if (isFromAfar) byId("scene").scrollIntoView({ block: "nearest" });
  });
}

function setAuto(on) {
  turn("auto", (tab.auto = on));
  planAutoPlay();
}

const setOverlay = (on) => turn("overlay", (tab.overlay = on));

async function begin(telling, wish) {
  game = await askPatiently("/games", { ...wish, replaces: game?.id });
  Object.assign(tab, { game: game.id, places: {}, spoilers: [] });
  isWaitingForSolve = false;
  // A saved game of agents waits, so that it can be stepped through.
  if (wish.record && !game.seats.includes("person")) setAuto(false);
  clearMoves();
  if (shown) hideChances(shown);
  introduce(game);
  await show(telling, game);
}

export function start(wish, onFailure) {
  tell("");
  return change((telling) => begin(telling, wish).catch(onFailure));
}

const beginAsLastTime = (telling) =>
  begin(telling, lastSetup()).catch((error) => {
    if (error.status !== 400) throw error;
    tell(`This game has the usual seats, and not your last ones: ${error.message}.`);
    return begin(telling, { rules: lastSetup().rules });
  });

/** Go on with this tab's game, or with a copy if it is another tab's. */
async function resume(telling) {
  const id = encodeURIComponent(tab.game);
  const earlier = tab.game && (isDuplicate ? ask("/games", { copies: id }) : ask(`/games/${id}`));
  if (isDuplicate) tab.game = null;
  game = await earlier?.catch((error) => {
    if (error.status !== 404) throw error;
    tell("The server no longer has your game, perhaps because it was restarted. This is a new one.");
  });
  if (!game) return beginAsLastTime(telling);
  tab.game = game.id;
  await show(telling, game);
}

function connectControls() {
  const withGame = (use) => () => game && use(game);
  byId("new").onclick = byId("again").onclick = askForGame;
  byId("step").onclick = step;
  byId("skip").onclick = skip;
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
  byId("log").onclick = byId("mistakes").onclick = ({ target }) => lookAt(Number(target.closest("[data-move]")?.dataset.move ?? 0), true);
  byId("earlier").onclick = () => game && lookAt(shown.move - 1);
  byId("later").onclick = () => game && lookAt(shown.move + 1);
  byId("present").onclick = () => lookAt(Infinity);
  document.onkeydown = onKey;
}

export function preparePlay() {
  connectControls();
  turn("auto", tab.auto ?? true);
  turn("overlay", tab.overlay ?? false);
  if (browser.speed) byId("speed").value = browser.speed;
  change(resume);
}

// Starting the page, and changing between its two views.

import { ask } from "./api.js";
import { complain } from "./dialogs.js";
import { byId, turn } from "./dom.js";
import { openLearning } from "./learn.js";
import { preparePlay, start } from "./play.js";
import { prepareSetup } from "./setup.js";
import { tab } from "./stored.js";

function showView(name) {
  // A reload keeps its place.
  if (name !== (tab.view ?? "play")) scrollTo(0, 0);
  document.body.dataset.view = tab.view = name;
  for (const each of ["play", "learn"]) {
    byId(each).hidden = each !== name;
    turn(`to-${each}`, each === name);
  }
  if (name === "learn") openLearning().catch(complain);
}

// On a narrow screen, the tools fold away.
const openMenu = (isOpen) => byId("menu").setAttribute("aria-expanded", isOpen);
byId("menu").onclick = () => openMenu(byId("menu").getAttribute("aria-expanded") !== "true");
byId("tools").addEventListener("click", ({ target }) => {
  if (!target.closest("button") || byId("menu").getAttribute("aria-expanded") !== "true") return;
  openMenu(false);
  byId("menu").focus();
}, true);
document.querySelector("main").addEventListener("pointerdown", () => openMenu(false));

ask("/menu").then((menu) => {
  prepareSetup(menu, (wish, onFailure) => {
    showView("play");
    start(wish, onFailure);
  });
  preparePlay();
  for (const name of ["play", "learn"]) byId(`to-${name}`).onclick = () => showView(name);
  showView(tab.view ?? "play");
}, (error) => complain(error, "The page did not load"));

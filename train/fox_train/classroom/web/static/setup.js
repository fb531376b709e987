// The form for a new game.

import { byId, html, offer } from "./dom.js";

export function prepareSetup(menu, start) {
  const [game, rules] = ["game", "rules"].map(byId);
  const showChosenSeats = () => showSeats(menu.rules.find((each) => each.name === rules.value));

  function showRules() {
    offer(rules, menu.rules.filter((each) => each.game === game.value).map((each) => each.name));
    showChosenSeats();
  }

  const titles = new Map(menu.rules.map((each) => [each.game, each.title]));
  offer(game, [...titles.keys()], (name) => titles.get(name));
  showRules();
  game.onchange = showRules;
  rules.onchange = showChosenSeats;
  byId("cancel").onclick = () => byId("setup").close();
  byId("new").onclick = () => {
    if (byId("choices").hidden) showChosenSeats();
    open("New game", true, (seats) => start({ rules: rules.value, seed: byId("seed").value || null, seats }));
  };
}

/** A record does not say who held its seats. */
export function askForSeats(view, start) {
  showSeats(view);
  open("Who plays on?", false, start);
}

function showSeats({ seats, agents }) {
  const rows = seats.map((holder, seat) => {
    const select = html("select", { id: `seat-${seat}` });
    offer(select, ["person", ...agents], (name) => (name === "person" ? "a person" : name));
    select.value = holder;
    return html("label", {}, `Player ${seat}`, select);
  });
  byId("seats").replaceChildren(...rows);
}

function open(title, hasChoices, start) {
  byId("setup-title").textContent = title;
  byId("choices").hidden = !hasChoices;
  byId("choices").disabled = !hasChoices;
  byId("setup-form").onsubmit = (event) => {
    event.preventDefault();
    byId("setup").close();
    start([...byId("seats").querySelectorAll("select")].map((select) => select.value));
  };
  byId("setup").showModal();
}

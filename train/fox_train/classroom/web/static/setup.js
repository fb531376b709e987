// The form for a new game.

import { byId, html, offer } from "./dom.js";

const TITLES = { outfoxed: "Outfoxed!", "fleeting-foxes": "Fleeting Foxes" };

export function prepareSetup(menu, start) {
  const [game, rules, seats] = ["game", "rules", "seats"].map(byId);

  function showSeats() {
    const chosen = menu.rules.find((each) => each.name === rules.value);
    const rows = chosen.seats.map((holder, seat) => {
      const select = html("select", { id: `seat-${seat}` });
      offer(select, ["person", ...chosen.agents], (name) => (name === "person" ? "a person" : name));
      select.value = holder;
      return html("label", {}, `Player ${seat}`, select);
    });
    seats.replaceChildren(...rows);
  }

  function showRules() {
    offer(rules, menu.rules.filter((each) => each.game === game.value).map((each) => each.name));
    showSeats();
  }

  offer(game, [...new Set(menu.rules.map((each) => each.game))], (name) => TITLES[name] ?? name);
  showRules();
  game.onchange = showRules;
  rules.onchange = showSeats;
  byId("new").onclick = () => byId("setup").showModal();
  byId("cancel").onclick = () => byId("setup").close();
  byId("setup-form").onsubmit = (event) => {
    event.preventDefault();
    byId("setup").close();
    const holders = [...seats.querySelectorAll("select")].map((select) => select.value);
    start({ rules: rules.value, seed: byId("seed").value || null, seats: holders });
  };
}

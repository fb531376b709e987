"""Each game tells its story."""

import pytest
from playwright.sync_api import expect

from fox_agents import load_agent
from fox_envs import State
from support.names import OTHER, ZOE
from support.page import (
    answer_to_a_change,
    changing,
    fill_in,
    listed,
    logged,
    play,
    press,
    settled,
    start,
    use,
)

# Notes the caption, the log's last line and what is marked and moving, whenever the caption grows.
WATCH = """() => {
  window.moments = [];
  const parts = (elements) => elements.map((each) => each.closest("[data-part]").dataset.part);
  new MutationObserver(() => latest.children.length && moments.push({
    caption: latest.lastElementChild.textContent,
    line: log.lastChild.textContent,
    marked: parts([...document.querySelectorAll(".changed")]),
    moving: parts(document.getAnimations().map((each) => each.effect.target)),
  })).observe(latest, { childList: true });
}"""


@pytest.mark.parametrize("size", ["laptop", "phone"])
@pytest.mark.parametrize("remembered", [{}])
def test_help_comes_at_the_first_sight_of_each_game_and_follows_the_settings(page):
    expect(page.locator("#guide-title")).to_have_text("How to play Outfoxed!")
    page.photograph()
    press(page, "#guide-close")
    page.reload()
    settled(page)
    expect(page.locator("#guide")).to_be_hidden()

    twin = start(page, "fleeting-foxes", 1, ["person"] * 3, players=3, neutral_fox=True)
    sentences = list(twin.state.game.rules_in_words())
    assert sentences != list(State("fleeting-foxes").game.rules_in_words())
    expect(page.locator("#guide-rules li")).to_have_text(sentences)
    press(page, "#guide-close")
    use(page, "help")
    expect(page.locator("#guide")).to_be_visible()


def test_presets_and_agents_are_described(page):
    fill_in(page, "fleeting-foxes-duel", 1, ["greedy"])
    expect(page.locator("#rules-about")).to_contain_text("Two players")
    expect(page.locator("#seat-0-about")).to_contain_text("A simple script")
    page.photograph()


def test_events_come_one_at_a_time_with_movement_and_the_log_follows(page):
    twin = start(page, "fleeting-foxes", 5, ["person"] * 4)
    for _ in range(2):
        play(page, twin, twin.state.legal_actions()[0])
    page.select_option("#speed", label="Fast")
    page.evaluate(WATCH)
    play(page, twin, twin.state.legal_actions()[0])

    events, moments = [each.text for each in twin.latest_events()], page.evaluate("moments")
    assert len(events) == 4
    assert [each["caption"] for each in moments] == events
    assert [each["line"] for each in moments] == [" ".join(events[: n + 1]) for n in range(4)]
    # The chosen fox, the last fox, the hen, and the next roll.
    pieces = {0: "fox 2", 1: "fox 3", 2: "hen"}
    assert [piece in moments[at]["marked"] for at, piece in pieces.items()] == [True] * 3
    assert [piece in moments[at]["moving"] for at, piece in pieces.items()] == [True] * 3
    assert moments[0]["marked"] == ["fox 2"]
    assert "hen" not in moments[0]["moving"] + moments[1]["moving"]


def test_a_slow_telling_can_be_skipped_and_the_speed_is_remembered(page):
    twin = start(page, "fleeting-foxes", 1, ["person"] * 4)
    page.select_option("#speed", label="Slow")
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 1"))
    listed(page, 0).click()
    first, *_ = twin.play(0).events
    expect(page.locator("#latest")).to_have_text(first.text)
    page.clock.run_for(2000)
    assert logged(page)[-1] == first.text
    page.photograph()
    page.keyboard.press("Escape")
    settled(page)
    assert logged(page) == twin.lines()
    page.reload()
    expect(page.locator("#speed option:checked")).to_have_text("Slow")


@pytest.mark.parametrize("size", ["laptop", "phone"])
@pytest.mark.parametrize(
    ("preset", "agent"),
    [
        ("outfoxed-expert", "detective"),
        ("outfoxed-memory", "forgetful"),
        ("fleeting-foxes", "greedy"),
    ],
)
def test_a_game_is_played_to_its_end_on_the_picture(page, preset, agent):
    twin, policy = start(page, preset, 5, ["person"] * 4), load_agent(agent, preset)
    while not twin.state.is_over:
        action = twin.choice_of(policy)
        target = page.locator(f'.target[data-action="{action}"]').first
        if not target.is_visible():
            press(page, "#panels [aria-pressed=false]")
        play(page, twin, action, target)
        if len(twin.moves) in (6, 7):
            page.photograph(len(twin.moves))
    expect(page.locator("#review")).to_be_visible()
    assert logged(page) == twin.lines()
    assert page.text_content("#turn") == twin.state.scene().description
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.photograph("end")


def test_a_double_click_or_a_held_key_makes_one_move(page):
    start(page, "outfoxed", 1, ["person"] * 4)
    with changing(page):
        page.locator("#moves button").first.click()
    page.locator("#moves button").first.dispatch_event("click", {"detail": 2})
    settled(page)
    assert len(logged(page)) == 2
    with answer_to_a_change(page):
        page.keyboard.down("1")
    for _ in range(2):
        settled(page)
        page.keyboard.down("1")
    settled(page)
    assert len(logged(page)) == 3


def test_names_show_as_text(page):
    page.click("#overlay")
    expect(page.locator("#deductions")).to_have_text(f"Still possible (2): {ZOE}, {OTHER}")
    assert {ZOE, "<i>hat"} < set(page.locator("#scene text").all_text_contents())
    page.get_by_role("button", name=f"Accuse {ZOE}").last.click()
    assert ZOE in page.text_content("#question")
    with changing(page):
        page.click("#yes")
    assert f"accuses {ZOE}" in page.text_content("#latest")
    assert page.locator(":is(#play, #check) :is(b, i)").count() == 0

"""Any table that the rulebooks allow."""

import pytest
from playwright.sync_api import expect

from fox_agents import load_agent
from support.matches import play_on
from support.page import (
    changing,
    fill_in,
    logged,
    play,
    press,
    seed_where,
    settled,
    start,
    use,
)

SEARCH, REVEAL = 0, 1


@pytest.mark.parametrize(
    ("preset", "options", "strong"),
    [
        ("outfoxed", {"players": 2, "fox_steps": 5, "accuse_unseen": True}, "planner"),
        ("fleeting-foxes", {"players": 3, "neutral_fox": True}, "lookahead"),
    ],
)
def test_a_strong_agent_plays_at_a_table_of_ones_own(page, preset, options, strong):
    twin = start(page, preset, 2, [strong] * options["players"], **options)
    play_on(twin, [load_agent(strong, twin.rules)] * twin.rules.players)
    expect(page.locator("#log li")).to_have_text(twin.lines())
    expect(page.locator("#origin")).to_contain_text(f"{options['players']} players")


@pytest.mark.parametrize("size", ["laptop", "phone"])
def test_the_options_have_readable_names_and_a_neutral_fox_needs_three(page):
    fill_in(page, "outfoxed", 1, players=3)
    expect(page.get_by_label("The fox").locator("option").last).to_have_text("fox runs 5 (expert)")
    expect(page.locator("#seats select")).to_have_count(3)
    expect(page.locator("#start")).to_be_in_viewport()
    page.photograph()
    page.select_option("#rules", "outfoxed-hard")
    expect(page.locator("#option-players")).to_have_value("3")
    expect(page.locator("#option-fox_steps")).to_have_value("4")
    expect(page.locator("#rules-about")).to_contain_text("The options below change it")
    page.select_option("#game", "fleeting-foxes")
    expect(page.get_by_label("Fourth fox")).to_be_hidden()
    page.select_option("#option-players", "3")
    expect(page.get_by_label("Fourth fox")).to_be_visible()


@pytest.mark.parametrize("size", ["laptop", "phone"])
def test_the_cards_that_a_person_picks_are_those_that_turn_up(page, size):
    seed = seed_where("outfoxed", [REVEAL], lambda match: match.lines()[-1].count("turns up") == 2)
    twin = start(page, "outfoxed", seed, ["person"] * 4)
    names = [each.text.split()[0] for each in twin.play(REVEAL).events if "turns up" in each.text]
    if size == "phone":
        press(page, "#panels button:last-child")
    picked = []
    for which in (3, 7):
        card = page.locator(f'.target[data-action="{REVEAL}"]').nth(which)
        picked.append(card.bounding_box())
        press(page, card)
        if len(picked) == 1:
            expect(page.locator("#turn")).to_have_text("Pick the second card")
            page.photograph()
    settled(page)
    for _reload in range(2):
        for name, card in zip(names, picked, strict=True):
            if not (label := page.locator("#scene text", has_text=name)).is_visible():
                press(page, "#panels button:last-child")
            box = label.bounding_box()
            assert card["x"] <= box["x"] <= card["x"] + card["width"]
            assert card["y"] <= box["y"] <= card["y"] + card["height"]
        page.reload()
        settled(page)


def test_an_accusation_asks_first_by_click_and_by_key(page):
    twin = start(page, "outfoxed", 1, ["person"] * 4)
    accusation = twin.state.legal_actions()[2]
    page.locator(f'.target[data-action="{accusation}"]').click()
    expect(page.locator("#question")).to_contain_text("That ends the game")
    page.photograph()
    page.click("#no")
    page.keyboard.press("3")
    # A hasty Enter says no.
    expect(page.locator("#no")).to_be_focused()
    page.keyboard.press("Enter")
    settled(page)
    assert logged(page) == twin.lines()
    page.keyboard.press("3")
    page.keyboard.press("Shift+Tab")
    with changing(page):
        page.keyboard.press("Enter")
    twin.play(accusation)
    assert logged(page) == twin.lines()
    assert "thief" in logged(page)[-1]


def test_used_paw_spaces_and_staying_put_are_named(page):
    twin, detective = (
        start(page, "outfoxed", 5, ["person"] * 4),
        load_agent("detective", "outfoxed"),
    )
    while not page.locator("#moves button", has_text="(used)").count():
        play(page, twin, twin.choice_of(detective))
    expect(page.locator("#moves button", has_text="Stay put")).to_have_count(1)


def test_a_known_deck_shows_what_everyone_wears(page):
    twin = start(page, "outfoxed", 1, ["person"] * 4, accuse_unseen=True)
    outfits = [f"{name}: {', '.join(wears)}" for name, wears in twin.rules.suspects]
    expect(page.locator("#known li")).to_have_text(outfits)
    page.photograph()
    start(page, "outfoxed", 1, accuse_unseen=False)
    expect(page.locator("#known li")).to_have_count(0)


@pytest.mark.parametrize("size", ["laptop", "phone"])
def test_from_memory_an_answer_stays_until_it_is_acknowledged(page):
    twin = start(page, "outfoxed-mini", 1, ["detective", "person"], from_memory=True)
    detective = load_agent("detective", twin.rules)
    twin.play(twin.choice_of(detective))
    action = twin.choice_of(detective)
    answer = next(each.text for each in twin.play(action).events if "The thief wears" in each.text)
    expect(page.locator("#proceed")).to_have_text("I will remember")
    # Neither skipping, nor an Undo with nothing to undo, takes it away.
    page.keyboard.press("Escape")
    page.keyboard.press("u")
    page.wait_for_timeout(1000)
    expect(page.locator("#latest span").last).to_have_text(answer)
    expect(page.locator("[data-part^=clue] .changed")).to_be_visible()
    page.photograph()
    press(page, "#proceed")
    expect(page.locator("#turn")).to_contain_text("your move")
    assert len(logged(page)) == 1


@pytest.mark.parametrize("tool", ["overlay", "step", "undo", "save"])
def test_from_memory_whatever_gives_answers_away_says_so_first(page, tool):
    twin = start(page, "outfoxed-memory", 1, ["person"] * 4)
    play(page, twin, SEARCH)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    use(page, tool)
    expect(page.locator("#question")).to_contain_text("gives away answers")
    page.click("#no")
    settled(page)
    assert asked == []
    use(page, tool)
    with page.expect_request("**/api/games/**"):
        page.click("#yes")


def test_chances_that_were_on_go_off_for_a_game_from_memory(page):
    page.click("#overlay")
    start(page, "outfoxed-memory", 1)
    expect(page.locator("#overlay")).to_have_attribute("aria-pressed", "false")
    expect(page.locator("#advice")).to_be_hidden()

"""New game and Load change nothing in silence, and outlive a failed request."""

import json

import pytest
from playwright.sync_api import expect

from fox_envs import load_rules
from fox_train.classroom.match import Match
from support.page import changing, fill_in, start, was_refused


@pytest.mark.parametrize(
    ("preset", "strong"), [("outfoxed", "planner"), ("fleeting-foxes", "lookahead")]
)
def test_an_agent_stands_in_for_champion_and_the_form_says_so(page, preset, strong):
    fill_in(page, preset, 1, ["person", *["champion"] * 3])
    page.select_option("#option-players", "3")
    swaps = page.locator("#setup-swaps")
    expect(swaps).to_have_text(f"champion is not on offer for these rules, so {strong} stands in.")
    expect(swaps).to_be_in_viewport()
    expect(page.locator("#seats option:checked")).to_have_text(["a person", strong, strong])
    page.select_option("#seat-1", "random")
    page.select_option("#option-players", "4")
    holders = ["a person", "random", "champion", "champion"]
    expect(page.locator("#seats option:checked")).to_have_text(holders)
    expect(swaps).to_be_empty()


def test_a_start_that_is_quicker_than_the_news_of_a_swap_waits(page):
    fill_in(page, "fleeting-foxes", 1, ["person", "champion"])
    held = []
    page.route("**/preview", lambda route: held.append(route), times=1)
    with page.expect_request("**/preview"):
        page.select_option("#option-players", "3")
    page.click("#start")
    held[0].continue_()
    expect(page.locator("#setup-swaps")).to_contain_text("stands in")
    expect(page.locator("#setup")).to_be_visible()
    with changing(page):
        page.click("#start")


def test_load_names_an_agent_that_is_missing(page, tmp_path):
    record = Match(load_rules("fleeting-foxes-mini"), 1).record().to_dict()
    (path := tmp_path / "game.json").write_text(json.dumps(record | {"seats": ["greedy", "mine"]}))
    page.set_input_files("#file", path)
    told = "Player 1 was 'mine', which is not on offer. A person has that seat"
    expect(page.locator("#setup-about")).to_contain_text(told)
    expect(page.locator("#seats option:checked")).to_have_text(["greedy", "a person"])


@pytest.mark.parametrize(
    "remembered", [{"setup": {"rules": "outfoxed-mini", "seats": ["person", "mine"]}}]
)
def test_a_remembered_agent_that_is_gone_is_named(page):
    expect(page.locator("#message")).to_contain_text("no agent named 'mine'")
    assert was_refused(page, 400)


def test_a_new_game_leaves_auto_play_off(page):
    page.click("#auto")
    start(page, "fleeting-foxes-mini", 1, ["greedy", "person"])
    expect(page.locator("#resume")).to_be_visible()
    expect(page.locator("#auto")).to_have_attribute("aria-pressed", "false")


@pytest.mark.parametrize("failing", ["preview", "games"])
def test_start_works_after_a_failed_request(page, failing):
    fill_in(page, "fleeting-foxes-mini", 7)
    page.route(f"**/api/{failing}", lambda route: route.fulfill(status=500), times=1)
    page.select_option("#option-players", "3")
    if failing == "games":
        page.click("#start")
    expect(page.locator("#setup-problem")).to_contain_text("answered 500")
    assert was_refused(page, 500)
    with changing(page):
        page.click("#start")
    expect(page.locator("#origin")).to_have_text("Fleeting Foxes, 3 players, seed 7")


def test_a_move_whose_answer_was_lost_is_made_once_and_the_rival_plays_on(page):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route("**/step", lose_the_answer, times=1)
    start(page, "fleeting-foxes-mini", 1, ["greedy", "person"])
    expect(page.locator("#turn")).to_have_text("Player 1: your move")
    expect(page.locator("#log li")).to_have_count(4)
    expect(page.locator("#notice")).to_be_hidden()
    assert [was_refused(page, 409), was_refused(page, "ERR_FAILED")] == [True, True]

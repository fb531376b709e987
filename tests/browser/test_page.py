"""The web page, in a real browser. SCREENSHOTS=FOLDER keeps pictures of it."""

import contextlib
import json
import math
import re

import pytest
from playwright.sync_api import expect

from fox_agents import load_agent
from fox_envs import load_rules
from fox_train.classroom.match import Match
from support.names import OTHER, ZOE

DOUBLE_TAP_PIXELS, DOUBLE_TAP_MS = 30, 500


@contextlib.contextmanager
def changing(page):
    with page.expect_response(lambda reply: reply.request.method == "POST"):
        yield
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def start(page, preset, seed, seats=()):
    page.click("#new")
    page.select_option("#game", load_rules(preset).game)
    page.select_option("#rules", preset)
    page.fill("#seed", str(seed))
    for seat, holder in enumerate(seats):
        page.select_option(f"#seat-{seat}", holder)
    with changing(page):
        page.click("#start")
    return Match(load_rules(preset), seed)


def tap(page, target, before):
    """Returns where. The page ignores a second tap that comes at once and close by."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    place = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    if math.dist(place, before) < DOUBLE_TAP_PIXELS:
        page.wait_for_timeout(DOUBLE_TAP_MS)
    target.tap()
    return place


def logged(page):
    return page.locator("#log li").all_text_contents()


@pytest.mark.parametrize("size", ["laptop", "phone"])
@pytest.mark.parametrize(
    ("preset", "agent"),
    [
        ("outfoxed-expert", "detective"),
        ("outfoxed-memory", "forgetful"),
        ("fleeting-foxes", "greedy"),
    ],
)
def test_a_game_is_played_to_its_end_by_clicking_on_the_board(page, size, preset, agent):
    twin = start(page, preset, 5, ["person"] * 4)
    policy = load_agent(agent, preset)
    page.click("#overlay")
    finger = (0, 0)
    while not twin.state.is_over:
        if len(twin.moves) in (6, 7):
            expect(page.locator(".tag.best").first).to_be_visible()
            page.photograph(len(twin.moves))
        action = twin.play(twin.choice_of(policy)).action
        with changing(page):
            target = page.locator(f'.target[data-action="{action}"]').first
            if size == "phone":
                finger = tap(page, target, finger)
            else:
                target.click()
    expect(page.locator("#review")).to_be_visible()
    assert logged(page) == twin.lines()
    assert page.text_content("#turn") == twin.state.scene().description
    assert page.locator("#chart circle").count() > len(twin.moves)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.photograph("end")


def test_the_keyboard_plays_and_undoes(page):
    twin = start(page, "fleeting-foxes-duel", 1, ["person", "person"])
    with changing(page):
        page.keyboard.press("2")
    assert logged(page)[1].startswith("Fox 2 gets")
    with changing(page):
        page.keyboard.press("u")
    assert logged(page) == twin.lines()

    page.keyboard.press("ArrowDown")
    first = page.evaluate("document.activeElement.dataset.action")
    page.keyboard.press("ArrowDown")
    action = page.evaluate("document.activeElement.dataset.action")
    assert action != first
    with changing(page):
        page.keyboard.press("Enter")
    twin.play(int(action))
    assert logged(page) == twin.lines()


def test_agents_step_and_auto_play_and_a_past_agent_takes_a_seat(page):
    start(page, "fleeting-foxes-mini", 2, ["run (step 512)", "optimal"])
    page.click("#auto")
    before = len(logged(page))
    with changing(page):
        page.click("#step")
    assert len(logged(page)) == before + 1
    page.click("#auto")
    expect(page.locator("#review")).to_be_visible()
    assert "player 1:" not in page.text_content("#mistakes")


def test_the_overlay_turns_exact_and_shows_an_agents_probabilities(page):
    start(page, "fleeting-foxes-mini", 3)
    page.click("#overlay")
    expect(page.locator("#basis")).to_contain_text("exact, if the others play greedy")
    page.select_option("#agent", "run (step 0)")
    expect(page.locator("#moves .share")).to_have_count(4)
    shares = [
        int(re.search(r"(\d+)%", text)[1]) for text in page.locator(".share").all_inner_texts()
    ]
    assert sum(shares) == pytest.approx(100, abs=2)
    page.photograph("")


def test_a_record_is_saved_and_loaded_and_a_reload_keeps_the_game(page, tmp_path):
    start(page, "outfoxed", 2**63 + 1)
    with changing(page):
        page.click("#step")
    played, path = logged(page), tmp_path / "game.json"
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    assert Match.load(path).lines() == played

    start(page, "fleeting-foxes-mini", 0)
    with changing(page):
        page.set_input_files("#file", path)
    page.select_option("#seat-3", "planner")
    with changing(page):
        page.click("#start")
    assert logged(page) == played
    page.reload()
    expect(page.locator("#log li")).to_have_text(played)

    path.write_text(json.dumps(json.loads(path.read_text()) | {"actions": [9999]}))
    with changing(page):
        page.set_input_files("#file", path)
    expect(page.locator("#message")).to_contain_text("move 1: action 9999 is outside")
    assert logged(page) == played
    assert "400" in page.problems.pop()


def test_a_double_click_or_a_held_key_makes_one_move(page):
    start(page, "outfoxed", 1)
    with changing(page):
        page.locator("#moves button").first.click()
    page.locator("#moves button").first.dispatch_event("click", {"detail": 2})
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    assert len(logged(page)) == 2
    for _ in range(2):
        page.keyboard.down("1")
        expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    assert len(logged(page)) == 3


def test_a_shared_address_gives_a_game_of_ones_own(page):
    start(page, "outfoxed-mini", 1)
    other = page.context.new_page()
    other.goto(page.url)
    start(other, "fleeting-foxes-mini", 2)
    with changing(page):
        page.click("#step")
    assert len(logged(page)) == 2


def test_an_agents_turn_shows_its_own_probabilities_and_the_chart_is_in_view(page):
    start(page, "fleeting-foxes-mini", 3, ["random", "random"])
    page.click("#auto")
    page.click("#overlay")
    expect(page.locator("#moves .share").first).to_contain_text("random: ")
    expect(page.locator("#chart")).to_be_in_viewport(ratio=0.95)


def test_names_show_as_text(page):
    page.click("#overlay")
    expect(page.locator("#deductions")).to_have_text(f"Still possible (2): {ZOE}, {OTHER}")
    assert {ZOE, "<i>hat"} < set(page.locator("#scene text").all_text_contents())
    page.photograph("")
    with changing(page):
        page.get_by_role("button", name=f"accuse {ZOE}").last.click()
    assert f"accuses {ZOE}" in page.text_content("#latest")
    assert page.locator("b, i").count() == 0

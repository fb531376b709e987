"""Nothing that a person has done is lost, and nothing stops without a word."""

import json

import pytest
from playwright.sync_api import expect

from fox_train.classroom.match import Match
from support.page import changing, fill_in, listed, logged, play, settled, start, was_refused
from support.records import AGAINST_PRETRAINED


@pytest.fixture
def race(page):
    twin = start(page, "fleeting-foxes-duel", 1, ["person", "greedy"])
    play(page, twin, 0)
    return twin


def save(page, folder):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path := folder / "game.json")
    return path


def goes_on(page, twin):
    """It is still the twin's game, and the rival still answers."""
    while twin.state.player == 0:
        play(page, twin, twin.state.legal_actions()[0])
    expect(page.locator("#log li").nth(len(twin.lines()))).to_be_attached()
    return logged(page)[: len(twin.lines())] == twin.lines()


def test_a_loaded_game_has_its_moves_and_its_seats(page, tmp_path):
    start(page, "outfoxed", 2**63 + 1, ["person", "person", "planner", "detective"])
    with changing(page):
        page.click("#step")
    played, path = logged(page), save(page, tmp_path)
    assert Match.load(path).lines() == played

    start(page, "fleeting-foxes-mini", 0)
    page.set_input_files("#file", path)
    for seat, holder in enumerate(["person", "person", "planner", "detective"]):
        expect(page.locator(f"#seat-{seat}")).to_have_value(holder)
    page.photograph()
    with changing(page):
        page.click("#start")
    assert logged(page) == played


def test_loading_says_who_can_no_longer_hold_a_seat(page, tmp_path):
    page.set_input_files("#file", AGAINST_PRETRAINED)
    expect(page.locator("#setup-about")).to_contain_text("'pretrained', which champion has")
    expect(page.locator("#seat-1")).to_have_value("person")
    page.photograph()
    page.select_option("#seat-1", "champion")
    with changing(page):
        page.click("#start")
    assert logged(page) == Match.load(AGAINST_PRETRAINED).lines()
    assert Match.load(save(page, tmp_path)).seats == ("person", "champion")


def test_load_and_then_cancel_keeps_the_game(page, race, tmp_path):
    Match(race.rules, 7).save(path := tmp_path / "other.json")
    page.set_input_files("#file", path)
    page.click("#cancel")
    page.reload()
    assert goes_on(page, race)


def test_a_refused_file_leaves_the_rival_playing(page, race, tmp_path):
    path = save(page, tmp_path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"actions": [9999]}))
    page.set_input_files("#file", path)
    expect(page.locator("#message")).to_contain_text("move 1: action 9999 is outside")
    assert was_refused(page, 400)
    assert goes_on(page, race)


def test_step_leaves_the_rival_playing(page, race):
    for _ in range(2):
        with changing(page):
            page.click("#step")
    expect(page.locator("#log li").nth(4)).to_be_attached()
    expect(page.locator("#auto")).to_have_attribute("aria-pressed", "true")


def test_a_paused_rival_is_pointed_out(page, race):
    page.click("#auto")
    while race.state.player == 0:
        play(page, race, race.state.legal_actions()[0])
    expect(page.locator("#paused")).to_contain_text("Auto-play is off")
    page.click("#resume")
    assert goes_on(page, race)


def test_a_duplicated_tab_has_a_game_of_its_own(page, race):
    with page.expect_popup() as opened:
        # Like a duplicate, this tab starts with a copy of the first one's storage.
        page.evaluate("void open(location.href)")
    other = opened.value
    expect(other.locator("#log li")).to_have_text(race.lines())
    play(other, race.until(), race.state.legal_actions()[-1])
    start(other, "outfoxed-mini", 2)
    page.reload()
    assert goes_on(page, race)


def test_a_shared_address_gives_a_game_of_ones_own(page, race):
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator("#log li")).to_have_count(1)
    start(other, "outfoxed-mini", 2)
    assert goes_on(page, race)


def test_a_reload_keeps_the_game_the_chances_the_pause_and_the_set_up(page):
    twin = start(page, "fleeting-foxes-mini", 4, ["person", "random", "lookahead"], players=3)
    play(page, twin, 0)
    page.click("#overlay")
    page.click("#auto")
    page.reload()
    expect(page.locator("#basis")).to_contain_text("win chances")
    expect(page.locator("#auto")).to_have_attribute("aria-pressed", "false")
    assert logged(page) == twin.lines()
    page.click("#new")
    kept = {"rules": "fleeting-foxes-mini", "option-players": "3", "seat-2": "lookahead"}
    for name, value in kept.items():
        expect(page.locator(f"#{name}")).to_have_value(value)
    # The same seed would give the same game again.
    expect(page.get_by_placeholder("any (last: 4)")).to_have_value("")


def test_it_says_when_the_server_has_lost_the_game(page, race):
    # To a restarted server, every id is as unknown as this one.
    page.route("**/api/games/**", lambda route: route.continue_(url=route.request.url + "-"))
    page.route(
        "**/record", lambda route: route.continue_(url=route.request.url.replace("/rec", "-/rec"))
    )
    page.click("#save")
    expect(page.locator("#message")).to_contain_text("not saved: that game is no longer")
    page.reload()
    expect(page.locator("#message")).to_contain_text("perhaps because it was restarted")
    expect(page.locator("#log li")).to_have_count(1)
    assert [was_refused(page, 404), was_refused(page, 404)] == [True, True]


def test_it_says_when_the_server_does_not_answer(page, race):
    page.route("**/api/**", lambda route: route.abort())
    page.click("#save")
    expect(page.locator("#message")).to_contain_text("not saved: The server does not answer")
    page.unroute("**/api/**")
    expect(page.locator("#message")).to_contain_text("not saved. The server answers again")
    # It tried more than once.
    while page.problems:
        assert was_refused(page, "ERR_FAILED")
    assert goes_on(page, race)


def test_undo_into_a_loaded_game_keeps_its_dice(page, tmp_path):
    def make_four_moves():
        for _ in range(4):
            with changing(page):
                page.locator("#moves button").first.click()
        return logged(page)

    # Without a seed, the record has the dice so far and a new seed.
    fill_in(page, "fleeting-foxes", "", ["person"] * 4)
    with changing(page):
        page.click("#start")
    played = make_four_moves()
    page.set_input_files("#file", save(page, tmp_path))
    with changing(page):
        page.click("#start")
    for _ in range(4):
        with changing(page):
            page.click("#undo")
    assert logged(page) == played[:1]
    assert make_four_moves() == played


def test_an_undo_during_a_request_is_not_dropped(page, race):
    held = []
    page.route("**/move", lambda route: held.append(route))
    with page.expect_request("**/move"):
        listed(page, race.state.legal_actions()[0]).click()
    page.click("#undo")
    with page.expect_response("**/undo"):
        held[0].continue_()
    settled(page)
    assert logged(page) == race.lines()

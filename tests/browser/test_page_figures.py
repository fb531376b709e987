"""Figures that mean what a class will think."""

import re

import pytest
from playwright.sync_api import expect

from fox_agents import load_agent
from support.page import changing, logged, play, press, settled, start, use


def shares(page, column):
    cells = page.locator(f"#shares td:nth-child({column})").all_inner_texts()
    return [float(cell.strip("%★ ").replace("–", "0")) for cell in cells]


def test_the_chart_is_of_those_seated_and_says_what_it_assumes(page):
    twin = start(page, "fleeting-foxes-mini", 3, ["person", "random"])
    page.click("#overlay")
    expect(page.locator("#basis")).to_contain_text("exact, if the others play greedy")
    basis = page.locator("#chart-basis")
    expect(basis).to_contain_text("A person is assumed to take every starred move")
    expect(page.locator("#chart .name")).to_have_count(2)
    labels = sorted(page.locator("#chart .name").all_text_contents())
    own, rival = (float(re.fullmatch(r"Player \d: (\d+)% ±\d+", label)[1]) for label in labels)
    assert round(own + rival, 1) <= 100
    # `random` is an easier rival than the `greedy` for whom the moves' chances hold.
    assert own > max(shares(page, 2)) + 5
    expect(page.locator("#chart")).to_be_in_viewport(ratio=0.95)
    expect(page.locator(".tag.best").first).to_be_visible()
    assert logged(page) == twin.lines()
    page.photograph()


@pytest.mark.parametrize("size", ["laptop", "phone"])
def test_agents_are_compared_side_by_side_on_any_position(page):
    twin = start(page, "fleeting-foxes-mini", 3, ["person"] * 2)
    greedy = load_agent("greedy", twin.rules)
    for _ in range(2):
        play(page, twin, twin.state.legal_actions()[0])
    use(page, "overlay")
    press(page, "#comparison summary")
    for name in ("random", "lookahead", "run @0"):
        with page.expect_response("**/analysis?*"):
            press(page, page.get_by_label(name, exact=True))
    names = ["greedy", "random", "run @0"]
    heads = ["Move", "Win chance", *(f"{name} picks it" for name in names)]
    expect(page.locator("#shares th[scope=col]")).to_have_text(heads)
    expect(page.locator("#shares td:nth-child(4)")).to_have_text(["50%"] * 2)
    page.photograph()

    press(page, page.locator("#log button").nth(1))
    expect(page.locator("#turn")).to_have_text("Looking back at move 1")
    expect(page.locator("#shares td:nth-child(4)")).to_have_text(["25%"] * 4)
    chosen = twin.until(0).choice_of(greedy)
    assert sorted(shares(page, 3)) == [0, 0, 0, 100]
    expect(page.locator(f'#shares [data-action="{chosen}"] td').nth(1)).to_have_text("100%")
    assert sum(shares(page, 5)) == pytest.approx(100, abs=2)
    press(page, "#present")
    expect(page.locator("#turn")).to_contain_text("your move")
    assert logged(page) == twin.lines()


def test_a_review_entry_names_its_turn_and_die_and_opens_that_position(page):
    start(page, "fleeting-foxes-mini", 2, ["run (step 512)", "optimal"])
    expect(page.locator("#review")).to_be_visible()
    expect(page.locator("#basis")).to_contain_text("exact")
    result = re.compile(r"^Player \d: (0|100)\.0%$")
    expect(page.locator("#chart .name")).to_have_text([result] * 2)
    entries = page.locator("#mistakes button").all_inner_texts()
    shape = r"(Turn \d+: player 0 has a \d to give)\. “.*” lost (\d+\.\d) points; “.*” was best\."
    found = [re.fullmatch(shape, entry) for entry in entries]
    assert min(float(each[2]) for each in found) >= 0.1
    page.photograph()

    page.locator("#mistakes button").first.click()
    expect(page.locator("#scene text", has_text=found[0][1])).to_be_visible()
    expect(page.locator("#moves .chance", has_text="★").first).to_be_visible()
    marker = page.locator("#chart line:not(.grid)").get_attribute("x1")
    expect(page.locator(f'#chart circle[cx="{marker}"]')).to_have_count(2)
    page.photograph("opened")
    page.click("#present")
    expect(page.locator("#again")).to_be_visible()


def test_step_makes_one_move_of_an_agent(page):
    start(page, "fleeting-foxes-duel", 2, ["person", "greedy"])
    page.click("#auto")
    for moves in range(1, 6):
        with changing(page):
            page.click("#step")
        page.wait_for_timeout(300)
        settled(page)
        assert len(logged(page)) == moves + 1


def test_a_new_game_does_not_show_the_last_ones_advice(page):
    page.click("#overlay")
    expect(page.locator("#basis")).to_contain_text("win chances")
    held = []
    page.route("**/analysis?*", lambda route: held.append(route))
    start(page, "fleeting-foxes-mini", 1)
    expect(page.locator("#advice")).to_have_text("Working out the chances…")
    expect(page.locator("#step")).to_have_attribute("title", "Let lookahead make one move")

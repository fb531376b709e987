"""Watching an agent learn."""

import re

import pytest
from playwright.sync_api import expect

from support.page import changing, logged, play, press, start


@pytest.fixture
def learning(page):
    press(page, "#to-learn")
    expect(page.locator("#lesson option")).not_to_have_count(0)
    yield page
    # The server trains only so many runs at once.
    press(page, "#to-learn")
    press(page, "#reset")
    expect(page.locator("#runs li")).to_have_count(0)


def heights(page, selector):
    """Of each line's points, up the screen."""
    lines = page.locator(selector).evaluate_all("all => all.map(it => it.getAttribute('points'))")
    return [[-float(spot.split(",")[1]) for spot in line.split()] for line in lines]


def wait_for_points(page, run, more):
    expect(page.locator("#curves .curve")).to_have_count(2)
    goal = len(heights(page, "#curves .curve")[run]) + more
    curve = page.locator("#curves .curve").nth(run)
    expect(curve).to_have_attribute("points", re.compile(rf"^(\S+ ){{{goal - 1}}}"))


def errors(page):
    cells = [float(text[:-1]) for text in page.locator("#value-table td").all_inner_texts()]
    return [abs(learnt - exact) for learnt, exact in zip(cells[::2], cells[1::2], strict=True)]


def test_the_curve_passes_the_script_and_the_values_near_the_exact_ones(learning):
    page = learning
    expect(page.locator("#curves .name")).to_have_text(["perfect 54%", "greedy 44%"])
    # The page leaves the seed to the server.
    page.route(
        "**/api/runs",
        lambda route: route.continue_(post_data=route.request.post_data_json | {"seed": 0}),
    )
    page.dblclick("#train")
    expect(page.locator("#runs .state")).to_contain_text(["finished"])
    expect(page.locator("#runs li")).to_have_count(1)
    (curve,), (script, perfect) = heights(page, "#curves .curve"), heights(page, "#curves .level")
    assert curve[0] < script[0]
    assert curve[-1] - script[0] > 0.8 * (perfect[0] - script[0])
    expect(page.locator("#value-table th[scope=col]").last).to_have_text("Exact")
    page.photograph()
    for position in range(3):
        page.select_option("#position", str(position))
        assert max(errors(page)) < 3


@pytest.mark.parametrize("size", ["laptop", "phone"])
def test_runs_are_laid_over_each_other_paused_and_reset(learning):
    page = learning
    press(page, "#train")
    expect(page.locator("#runs li")).to_have_count(1)
    page.fill("#exploration", "10")
    page.fill("#step-size", "0")
    press(page, "#train")
    first, second = page.locator("#runs li").first, page.locator("#runs li").nth(1)
    expect(second).to_contain_text("exploration 10%, step size 0.01")
    expect(page.locator("#curves .curve")).to_have_count(2)
    expect(page.locator("#curves")).to_be_in_viewport(ratio=0.9)

    press(page, first.locator(".pause"))
    expect(first).to_contain_text("paused")
    wait_for_points(page, run=1, more=3)
    stopped = len(heights(page, "#curves .curve")[0])
    wait_for_points(page, run=1, more=2)
    assert len(heights(page, "#curves .curve")[0]) == stopped
    page.photograph()

    # The point that was under way at the pause has come, so a reload brings nothing new.
    state = first.locator(".state").inner_text()
    page.reload()
    expect(first.locator(".state")).to_have_text(state)
    press(page, first.locator(".pause"))
    wait_for_points(page, run=0, more=2)
    press(page, "#reset")
    expect(page.locator("#curves .curve")).to_have_count(0)


def test_a_game_goes_on_during_training_and_the_network_takes_a_seat(learning):
    page = learning
    page.select_option("#lesson", "race-network")
    page.click("#train")
    expect(page.locator("#runs .state")).to_contain_text("wins")
    page.click("#to-play")
    twin = start(page, "outfoxed", 1, ["person"] * 4)
    play(page, twin, 0)
    assert logged(page) == twin.lines()

    page.click("#to-learn")
    page.click("#runs .seat")
    expect(page.locator("#seat-1")).to_have_value("learner")
    expect(page.locator("#seat-1-about")).to_contain_text("The agent that you trained")
    page.select_option("#seat-0", "greedy")
    with changing(page):
        page.click("#start")
    expect(page.locator("#chart-basis")).to_contain_text("Player 0 is greedy, 1 is learner")
    expect(page.locator("#again")).to_be_visible()

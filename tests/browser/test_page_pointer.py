"""No control takes the place of another under the pointer."""

import pytest
from playwright.sync_api import expect

from fox_agents import load_agent
from support.page import (
    changing,
    fill_in,
    logged,
    play,
    press,
    settled,
    start,
    stop_the_clock,
    use,
)

# Notes every place that each kind of control has, whenever the page changes.
WATCH = """() => {
  window.places = new Set();
  const controls = ":is(header, #heading, #bar) button, #moves, #log";
  const note = () => {
    for (const each of document.querySelectorAll(controls)) {
      if (!each.checkVisibility() || each.closest("#tools") && menu.checkVisibility()) continue;
      const { x, y, width, height } = each.getBoundingClientRect();
      const box = [x, y + scrollY, width, each === log ? 1 : height].map(Math.round);
      places.add(JSON.stringify([each.id || each.textContent, ...box]));
    }
  };
  new MutationObserver(note).observe(document.body, { subtree: true, attributes: true });
}"""
# Whether a click on the first move would reach it.
HEARS = """() => {
  const { x, y } = moves.getBoundingClientRect();
  return moves.contains(document.elementFromPoint(x + 50, y + 20));
}"""


def middle(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def overlap(one, other):
    return all(-one[at + 2] < one[at] - other[at] < other[at + 2] for at in (0, 1))


@pytest.mark.parametrize("key", [None, "Escape"])
def test_one_skip_reaches_the_next_decision_and_a_late_one_does_nothing(page, key):
    twin, greedy = start(page, "fleeting-foxes", 1), load_agent("greedy", "fleeting-foxes")
    for _ in range(2):
        play(page, twin, twin.state.legal_actions()[0])
    stop_the_clock(page)
    action = twin.state.legal_actions()[0]
    page.keyboard.press(str(action))
    expect(page.locator("#latest")).to_have_text(twin.play(action).events[0].text)
    while twin.state.player != 0:
        twin.play(twin.choice_of(greedy))
    assert len(twin.moves) == 12

    place = middle(page, "#skip")
    page.keyboard.press(key) if key else page.mouse.click(*place)
    expect(page.locator("#turn")).to_have_text("Player 0: your move")
    page.mouse.click(*place)
    settled(page)
    assert logged(page) == twin.lines()


def test_among_agents_alone_skip_ends_one_move(page):
    stop_the_clock(page)
    start(page, "fleeting-foxes-duel", 1, ["greedy"] * 2)
    with changing(page):
        page.click("#skip")
    assert len(logged(page)) == 2


@pytest.mark.parametrize("size", ["laptop", "phone"])
def test_each_control_keeps_a_place_of_its_own(page):
    use(page, "auto")
    start(page, "outfoxed-mini", 1, ["detective"] * 2)
    page.evaluate(WATCH)
    twin = start(page, "outfoxed-mini", 1, ["person"] * 2, from_memory=True)
    detective = load_agent("detective", twin.rules)
    while not twin.state.is_over:
        play(page, twin, twin.choice_of(detective))
    expect(page.locator("#review")).to_be_visible()
    for control in ("#earlier", "#present"):
        press(page, control)
        expect(page.locator("#present")).to_be_visible(visible=control == "#earlier")
    page.set_input_files("#file", __file__)
    expect(page.locator("#notice")).to_be_visible()
    page.problems.clear()

    found = page.evaluate("[...places].map((each) => JSON.parse(each))")
    places = {name: box for name, *box in found}
    assert len(places) == len(found)
    assert {"skip", "moves", "proceed", "resume", "present", "again"} <= set(places)
    shared = {(a, b) for a in places for b in places if a < b and overlap(places[a], places[b])}
    # Neither of a pair ever comes straight after the other.
    assert shared <= {("present", "proceed"), ("again", "resume"), ("to-learn", "to-play")}


def test_moves_that_follow_an_agents_ignore_a_click_that_was_on_its_way(page):
    page.click("#auto")
    start(page, "fleeting-foxes-mini", 1, ["greedy", "person"])
    for _ in range(2):
        with changing(page):
            page.click("#step")
    assert page.evaluate(HEARS)
    # Their arrival never ends now.
    page.context.new_cdp_session(page).send("Animation.setPlaybackRate", {"playbackRate": 0})
    with changing(page):
        page.click("#step")
    expect(page.locator("#turn")).to_have_text("Player 1: your move")
    assert not page.evaluate(HEARS)


def test_half_a_double_click_does_not_answer_the_question_that_it_opened(page):
    twin = start(page, "outfoxed", 1, ["person"] * 4)
    page.locator("#moves button", has_text="Accuse").first.click()
    page.mouse.move(*middle(page, "#yes"))
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.locator("#check")).to_be_visible()
    assert logged(page) == twin.lines()


def test_start_and_the_views_stay_where_they_are(page):
    views = middle(page, "#to-learn")
    fill_in(page, "fleeting-foxes", 1)
    place = middle(page, "#start")
    page.select_option("#option-players", "2")
    expect(page.locator("#seats select")).to_have_count(2)
    assert middle(page, "#start") == pytest.approx(place, abs=1)
    with changing(page):
        page.click("#start")
    assert middle(page, "#to-learn") == views

"""Using the web page as a person would."""

import contextlib
import itertools
import json
import math

from playwright.sync_api import expect

from fox_envs import load_rules
from fox_train.classroom.match import Match

DOUBLE_TAP_PIXELS, DOUBLE_TAP_MS = 30, 500


def settled(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def answer_to_a_change(page):
    return page.expect_response(
        lambda reply: reply.request.method == "POST" and "/api/games" in reply.url
    )


@contextlib.contextmanager
def changing(page):
    with answer_to_a_change(page):
        yield
    settled(page)


def press(page, target):
    """With a finger, if the screen takes one. The page ignores half of a double tap."""
    target = page.locator(target) if isinstance(target, str) else target
    if not page.evaluate("navigator.maxTouchPoints"):
        return target.click()
    target.scroll_into_view_if_needed()
    box, before = target.bounding_box(), getattr(page, "finger", (0, 0))
    page.finger = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    if math.dist(page.finger, before) < DOUBLE_TAP_PIXELS:
        page.wait_for_timeout(DOUBLE_TAP_MS)
    return target.tap()


def use(page, tool):
    if page.locator("#menu").is_visible():
        press(page, "#menu")
    press(page, f"#{tool}")


def fill_in(page, preset, seed, seats=(), **options):
    use(page, "new")
    page.select_option("#game", load_rules(preset).game)
    page.select_option("#rules", preset)
    for key, value in options.items():
        page.select_option(f"#option-{key}", json.dumps(value))
    expect(page.locator("#setup")).to_have_attribute("aria-busy", "false")
    page.fill("#seed", str(seed))
    for seat, holder in enumerate(seats):
        page.select_option(f"#seat-{seat}", holder)


def start(page, preset, seed, seats=(), **options):
    """Returns a twin of the page's game."""
    fill_in(page, preset, seed, seats, **options)
    with changing(page):
        press(page, "#start")
    return Match(load_rules(preset, **options), seed)


def listed(page, action):
    return page.locator(f'#moves [data-action="{action}"]')


def play(page, twin, action, target=None):
    """From the list, unless another target is given. It agrees to whatever the page asks."""
    is_accusation = twin.play(action).name.startswith("accuse")
    with answer_to_a_change(page):
        press(page, target or listed(page, action))
        if is_accusation:
            press(page, "#yes")
    question = page.locator("#proceed:visible")
    while True:
        expect(question.or_(page.locator("body[aria-busy=false]"))).to_be_visible()
        if not question.count():
            return
        press(page, question)


def logged(page):
    return page.locator("#log li").all_text_contents()


def seed_where(preset, actions, holds, **options):
    """The first whose game, after these actions, is as the test needs it."""
    for seed in itertools.count():
        match = Match(load_rules(preset, **options), seed)
        for action in actions:
            if action in match.state.legal_actions():
                match.play(action)
        if len(match.moves) == len(actions) and holds(match):
            return seed
    raise AssertionError


def stop_the_clock(page):
    """From now on a telling waits, and no agent moves by itself."""
    page.evaluate("speed.value = 2800")
    page.clock.install(time=0)
    page.clock.pause_at(3600)


def was_refused(page, status):
    """The browser logs each refusal as an error."""
    return str(status) in page.problems.pop()

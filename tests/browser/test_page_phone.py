"""A small phone, either way up, and the keyboard while agents play."""

import pytest
from playwright.sync_api import expect

from support.page import changing, play, press, seed_where, settled, start, use

SEARCH = 0
UPRIGHT, ON_ITS_SIDE = {"width": 360, "height": 740}, {"width": 740, "height": 360}
SPILLS = "each => each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight"


@pytest.mark.parametrize("size", ["phone"])
@pytest.mark.parametrize("preset", ["outfoxed", "fleeting-foxes-duel"])
def test_the_moves_and_their_chances_are_whole_and_in_view(page, preset):
    start(page, preset, 1)
    use(page, "overlay")
    expect(page.locator("#moves .chance").first).to_contain_text("%")
    for screen in (UPRIGHT, ON_ITS_SIDE, {"width": 915, "height": 412}):
        page.set_viewport_size(screen)
        moves = page.locator("#moves button").all()
        assert len(moves) == 4
        for part in (*moves, *map(page.locator, ("#scene", "#latest", "#skip", "#bar"))):
            expect(part).to_be_in_viewport(ratio=0.99)
        assert not any(move.evaluate(SPILLS) for move in moves)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.photograph(screen["width"])


@pytest.mark.parametrize("size", ["phone"])
def test_the_dice_of_a_miss_are_shown_with_the_fox(page):
    page.set_viewport_size(UPRIGHT)
    seed = seed_where("outfoxed", [SEARCH], lambda match: "No match" in match.lines()[-1])
    play(page, start(page, "outfoxed", seed), SEARCH)
    expect(page.locator("[data-part=fox]")).to_be_in_viewport()
    expect(page.locator("#pinned text", has_text="a miss")).to_be_in_viewport(ratio=0.9)
    dice = page.locator("#pinned rect")
    expect(dice).to_have_count(9)
    expect(dice.last).to_be_in_viewport(ratio=0.99)
    assert dice.last.bounding_box()["width"] > 20
    page.photograph()


@pytest.mark.parametrize("size", ["phone"])
def test_the_chosen_panel_is_kept(page):
    shown = page.locator("#panels [aria-pressed=true]")
    twin = start(page, "outfoxed", 1)
    press(page, "#panels button:last-child")
    play(page, twin, SEARCH)
    # Only the board has places to go to.
    expect(shown).to_have_text("Board")
    play(page, twin, twin.state.legal_actions()[0])
    expect(shown).to_have_text("Cards")
    page.reload()
    settled(page)
    expect(shown).to_have_text("Cards")


def test_the_log_keeps_the_focus_and_holds_still_while_agents_play(page):
    page.click("#auto")
    start(page, "fleeting-foxes", 1, ["greedy"] * 4)
    with changing(page):
        page.keyboard.press("s")
    lines = page.locator("#log button")
    lines.last.focus()
    page.keyboard.press("ArrowUp")
    page.keyboard.press("a")
    expect(page.locator("#again")).to_be_visible()
    expect(lines.first).to_be_focused()
    expect(lines.first).to_be_in_viewport()
    expect(lines.last).not_to_be_in_viewport()
    expect(page.locator("#log [tabindex='0']")).to_be_focused()

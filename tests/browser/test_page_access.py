"""The page on a phone, by keyboard alone, and as axe-core judges it."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from fox_agents import load_agent
from support.page import changing, fill_in, listed, logged, play, press, settled, start, use


def focused_action(page):
    return int(page.evaluate("document.activeElement.dataset.action"))


def tab_to(page, selector):
    for _ in range(60):
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {selector}")


def serious_violations(page):
    found = Axe().run(page).response["violations"]
    return [
        (each["id"], [node["target"] for node in each["nodes"]])
        for each in found
        if each["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize("size", ["phone"])
@pytest.mark.parametrize(
    ("preset", "agent"), [("outfoxed", "detective"), ("fleeting-foxes", "greedy")]
)
def test_the_picture_the_last_event_and_the_choices_fit_a_phone(page, preset, agent):
    twin, policy = start(page, preset, 5, ["person"] * 4), load_agent(agent, preset)
    for _ in range(8):
        page.evaluate("scrollTo(0, 0)")
        for part in ("#scene", "#latest span:last-of-type", "#turn", "#moves"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.photograph(len(twin.moves))
        play(page, twin, twin.choice_of(policy))


def test_a_game_is_set_up_and_played_by_keyboard_alone(page):
    twin = start(page, "fleeting-foxes", 1, ["person"] * 4)
    page.keyboard.press("n")
    tab_to(page, "#seed")
    page.keyboard.type("1")
    with changing(page):
        page.keyboard.press("Enter")

    tab_to(page, "#moves button")
    page.keyboard.press("ArrowDown")
    expect(listed(page, 1)).to_be_focused()
    while not twin.state.is_over:
        # The focus stays in the list from move to move.
        expect(page.locator("#moves :focus")).to_have_count(1)
        twin.play(focused_action(page))
        with changing(page):
            page.keyboard.press("Enter")
    assert logged(page) == twin.lines()
    expect(page.locator("#again")).to_be_focused()

    tab_to(page, "#log button")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(page.locator("#turn")).to_have_text(f"Looking back at move {len(twin.moves) - 1}")
    with changing(page):
        page.keyboard.press("u")
    assert logged(page) == twin.lines()[:-1]


def test_the_arrows_move_over_the_picture_and_the_focus_stays_there(page):
    twin = start(page, "fleeting-foxes-duel", 1, ["person"] * 2)
    tab_to(page, ".target")
    first = focused_action(page)
    page.keyboard.press("ArrowDown")
    action = focused_action(page)
    assert action != first
    with changing(page):
        page.keyboard.press("Enter")
    twin.play(action)
    assert logged(page) == twin.lines()
    expect(page.locator(".target:focus")).to_have_count(1)


def test_the_focus_comes_back_after_an_agents_turn(page):
    start(page, "fleeting-foxes-duel", 1, ["person", "greedy"])
    tab_to(page, "#moves button")
    for _ in range(3):
        with changing(page):
            page.keyboard.press("Enter")
    expect(page.locator("#moves [aria-disabled=false]:focus")).to_have_count(1)
    assert len(logged(page)) == 7


def test_training_is_steered_by_keyboard_alone(page):
    tab_to(page, "#to-learn")
    page.keyboard.press("Enter")
    expect(page.locator("#exploration-now")).to_have_text("30%")
    tab_to(page, "#exploration")
    page.keyboard.press("ArrowLeft")
    tab_to(page, "#train")
    page.keyboard.press("Enter")
    expect(page.locator("#runs")).to_contain_text("explores 25%")
    for button in (".pause", ".remove", "#yes"):
        tab_to(page, button)
        page.keyboard.press("Enter")
    expect(page.locator("#runs li")).to_have_count(0)
    expect(page.locator("#reset")).to_be_focused()


@pytest.mark.parametrize("size", ["laptop", "phone"])
def test_axe_finds_no_serious_violation(page):
    found = {}
    fill_in(page, "outfoxed-mini", 1, ["person"] * 2, accuse_unseen=True)
    found["set-up"] = serious_violations(page)
    with changing(page):
        press(page, "#start")
    use(page, "overlay")
    expect(page.locator("#chart .curve")).to_be_attached()
    found["chances"] = serious_violations(page)
    use(page, "help")
    found["help"] = serious_violations(page)
    press(page, "#guide-close")
    press(page, page.locator("#moves button").last)
    found["question"] = serious_violations(page)
    press(page, "#no")

    start(page, "fleeting-foxes-mini", 2, ["random"] * 2)
    expect(page.locator("#mistakes button").first).to_be_visible()
    settled(page)
    found["review"] = serious_violations(page)

    press(page, "#to-learn")
    expect(page.locator("#beliefs")).to_be_visible()
    press(page, "#train")
    expect(page.locator("#values .curve").first).to_be_attached()
    found["learning"] = serious_violations(page)
    press(page, "#lesson-help")
    found["the lesson's help"] = serious_violations(page)
    press(page, "#lesson-guide-close")
    press(page, "#reset")
    press(page, "#yes")
    assert found == {moment: [] for moment in found}


def test_the_shortcuts_work_after_choosing_a_speed(page):
    page.focus("#speed")
    page.keyboard.press("n")
    expect(page.locator("#setup")).to_be_visible()
    expect(page.locator("#speed option:checked")).to_have_text("Instant")

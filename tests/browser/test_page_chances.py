"""The chances stay up, come in order, and read the same everywhere."""

import re

from playwright.sync_api import expect

from fox_agents import load_agent
from support.page import answer_to_a_change, listed, play, start, stop_the_clock

SEARCH = 0


def figures(page, selector):
    found = (re.search(r"[\d.]+%", text) for text in page.locator(selector).all_text_contents())
    return [each[0] for each in found]


def is_ranked(page):
    chances = [float(each[:-1]) for each in figures(page, "#moves .chance")]
    return chances == sorted(chances, reverse=True)


def among_many_moves(page):
    twin = start(page, "outfoxed", 1, ["person"] * 4)
    play(page, twin, SEARCH)
    page.click("#overlay")
    return twin


def test_an_agents_chances_stay_up_with_its_choice_marked(page):
    page.click("#auto")
    twin = start(page, "fleeting-foxes-mini", 3, ["greedy"] * 2)
    stop_the_clock(page)
    page.click("#overlay")
    expect(page.locator("#basis")).to_contain_text("win chances")
    before = figures(page, "#moves .chance")
    assert len(before) == 4
    with answer_to_a_change(page):
        page.click("#step")
    move = twin.play(twin.choice_of(load_agent("greedy", twin.rules)))
    for place in ("#moves", "#shares", ".tags"):
        chosen = page.locator(f"{place} .chosen").first
        expect(chosen).to_have_attribute("data-action", str(move.action))
    page.photograph()
    for event in move.events:
        page.clock.run_for(2800)
        expect(page.locator("#latest span").last).to_have_text(event.text)
        assert figures(page, "#moves .chance:visible") == before
        expect(page.locator("#moves .chosen")).to_be_in_viewport()


def test_the_moves_that_matter_come_first_and_one_chance_reads_the_same(page):
    twin = among_many_moves(page)
    expect(page.locator("#moves button").first).to_contain_text("★")
    assert is_ranked(page)
    rows = page.locator("#shares [data-action]")
    picked = twin.choice_of(load_agent("detective", twin.rules))
    expect(rows.first).to_contain_text("★")
    expect(rows.nth(1)).to_have_attribute("data-action", str(picked))

    best = [figures(page, each)[0] for each in ("#moves .chance", ".tag.best", "#chart .name")]
    assert best == figures(page, "#shares td:nth-child(2):has-text('★')")[:1] * 3
    for tag in page.locator(".tag").all():
        own = listed(page, tag.get_attribute("data-action")).locator(".chance").text_content()
        assert tag.text_content().lstrip("★") == own.lstrip("★ ")


def test_late_chances_do_not_shuffle_the_moves_under_the_pointer(page):
    held = []
    page.route("**/analysis?*", lambda route: held.append(route), times=1)
    with page.expect_request("**/analysis?*"):
        among_many_moves(page)
    page.locator("#moves button").first.hover()
    held[0].continue_()
    expect(page.locator("#basis")).to_contain_text("win chances")
    assert not is_ranked(page)
    page.hover("#turn")
    expect(page.locator("#moves button").first).to_contain_text("★")


def test_every_compared_agent_can_be_unticked(page):
    start(page, "fleeting-foxes-mini", 3, ["person"] * 2)
    page.click("#overlay")
    page.click("#comparison summary")
    for columns in (3, 2):
        page.locator("#compared :checked").first.click()
        expect(page.locator("#shares th[scope=col]")).to_have_count(columns)
    page.reload()
    expect(page.locator("#shares th[scope=col]")).to_have_text(["Move", "Win chance"])
    expect(page.locator("#compared :checked")).to_have_count(0)
    expect(page.locator("#step")).to_have_attribute("title", "Let lookahead make one move")

"""What the page explains."""

from playwright.sync_api import expect

from support.page import listed, logged, play, seed_where, settled, start

SEARCH = 0


def test_help_says_how_one_wins_and_what_the_foxs_numbers_mean(page):
    page.click("#help")
    for words in ("You all win if", "You all lose if", "numbered stops on the fox's path"):
        expect(page.locator("#guide")).to_contain_text(words)


def test_an_escape_marks_the_thiefs_card(page):
    seed = seed_where("outfoxed-mini", [SEARCH] * 2, lambda game: game.state.outcome(0) == "escape")
    twin, thief = start(page, "outfoxed-mini", seed), page.locator("[data-says=thief]")
    for _ in range(2):
        expect(thief).to_have_count(0)
        play(page, twin, SEARCH)
    page.photograph()
    for _reload in range(2):
        assert logged(page)[-1].endswith(f"The thief was {thief.locator('text').text_content()}.")
        page.reload()
        settled(page)


def test_a_race_move_names_its_eggs_or_hunter(page):
    twin = start(page, "fleeting-foxes-duel", 1, ["person"] * 2)
    expect(listed(page, 0)).to_contain_text("12 → 8 behind (hunter)")
    expect(page.locator("#scene text", has_text="(hunter)")).to_have_count(4)
    while not page.locator("#moves button", has_text="(eggs)").count():
        play(page, twin, twin.state.legal_actions()[0])


def test_it_says_when_the_server_is_compiling(page):
    held, status, notice = [], {"compiling": True}, page.locator("#compiling")
    page.route("**/move", lambda route: held.append(route))
    page.route("**/status", lambda route: route.fulfill(json=status))
    listed(page, SEARCH).click()
    expect(notice).to_be_visible()
    page.photograph()
    for is_compiling in (False, True):
        status["compiling"] = is_compiling
        expect(notice).to_be_visible(visible=is_compiling)
    held[0].continue_()
    expect(notice).to_be_hidden()

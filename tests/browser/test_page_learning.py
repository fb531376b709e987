"""Watching an agent learn. The server is in this process, so that a test can hold up its turns."""

import re
import threading

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from fox_train.classroom.learning import POINTS, RunSpec
from fox_train.classroom.lessons import LESSONS
from fox_train.classroom.web.app import make_app
from fox_train.classroom.web.guard import Guard
from fox_train.classroom.web.menu import Menu
from support.page import changing, logged, play, press, settled, start
from support.turns import Turns

PROJECTOR = {"width": 1920, "height": 950}
POLLS = "**/api/runs?*"


@pytest.fixture(scope="module")
def menu(private_cache):
    menu = Menu(None, [])
    yield menu
    menu.close()


@pytest.fixture(scope="module")
def address(menu):
    server = make_server("127.0.0.1", 0, make_app(menu, Guard("127.0.0.1")), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}/"
    server.shutdown()
    server.server_close()


@pytest.fixture
def turns(menu, monkeypatch):
    turns = Turns(monkeypatch)
    yield turns
    for run in list(menu.trainings._runs):
        menu.trainings.remove(run)
    turns.moving.set()


@pytest.fixture
def learning(turns, page):
    press(page, "#to-learn")
    expect(page.locator("#picture svg").first).to_be_visible()
    return page


def states(page):
    return page.locator("#runs .state")


def run_the_experiment(page):
    press(page, "#experiment")
    expect(states(page)).to_contain_text(["wins"] * 3)


def expect_points(page, count, run=0):
    spots = re.compile(rf"^(\S+ ){{{count - 1}}}\S+$")
    expect(page.locator("#curves .curve").nth(run)).to_have_attribute("points", spots)


def heights(page, selector):
    """Of each line's last point, up the screen."""
    lines = page.locator(selector).evaluate_all("all => all.map(it => it.getAttribute('points'))")
    return [-float(line.split(",")[-1]) for line in lines]


def forgive(page, *signs):
    """The browser logs each failed request as an error."""
    page.problems[:] = [each for each in page.problems if not any(sign in each for sign in signs)]


def lose_the_first_answer(page, pattern):
    """The server carries the request out. Returns the list of all such requests."""
    requests = []

    def meddle(route):
        requests.append(route.request)
        if len(requests) > 1:
            return route.continue_()
        route.fetch()
        return route.fulfill(status=502, body="Bad Gateway")

    page.route(pattern, meddle)
    return requests


def test_an_experiment_shows_curves_that_differ_and_q_values_near_the_true_ones(learning, turns):
    page, turns.most_points = learning, POINTS + 1
    page.set_viewport_size(PROJECTOR)
    page.select_option("#lesson", "decay")
    expect(page.locator("#look-for")).to_have_text(LESSONS["decay"].look_for)
    expect(page.locator("#curves .name")).to_have_text(["perfect 54%", "greedy 44%"])
    # The page leaves the seed to the server.
    page.route(
        "**/api/runs",
        lambda route: route.continue_(post_data=route.request.post_data_json | {"seed": 0}),
    )
    page.dblclick("#experiment")
    expect(states(page)).to_have_text([re.compile("finished")] * 2)
    expect(page.locator("#experiment")).to_be_disabled()
    expect(page.locator("#curves .name")).to_have_text(
        ["perfect 54%", "1: decays", "greedy 44%", "2: no decay"]
    )
    decaying, constant = heights(page, "#curves .curve")
    assert decaying - constant > page.locator("#curves").bounding_box()["height"] / 5
    page.photograph()
    cells = [float(text[:-1]) for text in page.locator("#value-table td").all_inner_texts()]
    # Other seeds were up to 5 points off.
    assert cells[::2] == pytest.approx(cells[1::2], abs=8)


def test_the_view_says_what_it_shows_and_a_colour_is_one_run(learning):
    page = learning
    run_the_experiment(page)
    page.select_option("#watched", label="Run 2")
    expect(page.locator("#beliefs-title")).to_have_text("Run 2's Q-values")
    expect(page.locator("#position-caption")).to_contain_text("the team's win chance")
    for chart, up in (("#curves", "test games won"), ("#values", "Q-value")):
        expect(page.locator(chart)).to_contain_text(re.compile(f"moves of practice.*{up}"))

    def colours(selector, kind="stroke"):
        # In one step, because a chart may be drawn anew at any time.
        return page.evaluate(
            f"[...document.querySelectorAll('{selector}')].map(it => getComputedStyle(it).{kind})"
        )

    runs = colours("#curves .curve")
    assert runs == colours("#runs strong", "color")
    assert set(colours("#values .curve")) == {runs[1]}
    assert set(colours("#values .level")) == {colours("#curves .level")[-1]}
    assert len({*runs, *colours("#curves .level")}) == 5
    assert not {*runs} & {*colours("#picture svg *", "fill")}

    expect(page.get_by_label("Step decays")).to_be_checked()
    page.click("#lesson-help")
    expect(page.locator("#lesson-guide")).to_contain_text("The step size then decays. At a Q-value")
    expect(page.locator("#lesson-rules")).to_contain_text("thief")
    page.click("#lesson-guide-close")
    page.select_option("#lesson", "decay")
    expect(page.locator("#position-caption")).to_contain_text("player 0's win chance")
    page.locator("#train").press("h")
    expect(page.locator("#lesson-rules")).to_contain_text("hen")


def test_a_projector_shows_a_large_position_and_all_else_above_the_fold(learning):
    page = learning
    page.set_viewport_size(PROJECTOR)
    run_the_experiment(page)
    expect(page.locator("#runs")).to_be_in_viewport(ratio=1)
    for lesson, least_width in (("decay", 900), ("exploration", 900), ("exploration", 1250)):
        page.select_option("#lesson", lesson)
        if least_width > 1000:
            page.click("#enlarge")
        for position in range(len(LESSONS[lesson].subject.positions)):
            page.select_option("#position", str(position))
            if lesson == "exploration":
                expect(page.locator("#position-deductions")).to_contain_text("Still possible (")
            for part in ("#picture", "#position-caption", "#value-table", "#values"):
                expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        assert page.locator("#picture").bounding_box()["width"] > least_width
        page.photograph(f"{lesson}-{least_width}")


@pytest.mark.parametrize("size", ["phone"])
def test_a_phone_shows_the_curves_either_way_up(learning):
    page = learning
    run_the_experiment(page)
    for width, height in ((360, 640), (740, 360)):
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("scrollTo(0, 0)")
        expect(page.locator("#curves")).to_be_in_viewport(ratio=0.9)
        expect(page.locator("#lesson-help")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.photograph(width)


def test_a_game_against_a_run_outlasts_pauses_and_seats(learning, menu, turns):
    page = learning
    page.select_option("#lesson", "decay")
    page.click("#train")
    expect(states(page)).to_contain_text(["wins"])
    page.click("#runs .seat")
    expect(page.locator("#seat-1")).to_have_value("learner")
    expect(page.locator("#seat-1-about")).to_contain_text("The agent that you trained")
    with changing(page):
        page.click("#start")

    page.click("#to-learn")
    for turn in range(2, 6):
        page.click("#runs .pause")
        expect(states(page)).to_contain_text("paused")
        page.click("#runs .seat")
        page.click("#cancel")
        turns.most_points = 3 * turn
        page.click("#runs .pause")
        expect_points(page, 3 * turn)
    page.click("#runs .pause")
    expect(states(page)).to_contain_text("paused")
    # The run's, and the game's.
    assert len(list(menu.trainings._checkpoints._folder.glob("*.safetensors"))) == 2

    page.click("#to-play")
    moves = page.locator("#moves [aria-disabled=false]").first
    while not page.locator("#log").get_by_text(re.compile("player 1", re.I)).count():
        expect(moves).to_be_visible()
        with changing(page):
            moves.click()
    expect(moves.or_(page.locator("#again:visible"))).to_be_visible()
    expect(page.locator("#notice")).to_be_hidden()


def test_a_game_goes_on_during_training_and_the_network_takes_a_seat(learning):
    page = learning
    page.select_option("#lesson", "network")
    expect(page.get_by_label("Step decays")).to_be_disabled()
    page.click("#train")
    expect(states(page)).to_contain_text("wins")
    page.click("#to-play")
    twin = start(page, "outfoxed", 1, ["person"] * 4)
    play(page, twin, 0)
    assert logged(page) == twin.lines()

    page.click("#to-learn")
    page.click("#runs .seat")
    page.select_option("#seat-0", "greedy")
    with changing(page):
        page.click("#start")
    expect(page.locator("#chart-basis")).to_contain_text("Player 0 is greedy, 1 is learner")
    expect(page.locator("#again")).to_be_visible()


def test_a_fifth_student_sees_the_wait_and_gets_a_turn(learning, menu, turns):
    page = learning
    turns.moving.clear()
    for browser in "abcd":
        menu.trainings.start(browser, RunSpec("decay", LESSONS["decay"].experiment[0], 0))
    page.click("#train")
    line = re.compile(r"5 browsers are taking turns: 4 ahead of you, about \d+ s to wait")
    expect(page.locator("#line")).to_have_text(line)
    expect(states(page)).to_have_text(["waiting"])
    expect(page.locator("#runs .seat")).to_be_disabled()
    page.photograph()
    turns.moving.set()
    expect_points(page, 3)
    expect(page.locator("#notice")).to_be_hidden()


@pytest.mark.parametrize("trouble", ["drop", "502"])
def test_runs_recover_unaided_from_a_short_loss_and_a_long_one(learning, turns, trouble):
    page = learning

    def fail(route):
        return route.abort() if trouble == "drop" else route.fulfill(status=502, body="Bad Gateway")

    page.click("#train")
    expect_points(page, 3)
    with page.expect_request(POLLS):
        page.route(POLLS, fail, times=2)
    turns.most_points = 6
    expect_points(page, 6)

    page.route(POLLS, fail)
    expect(page.locator("#line")).to_contain_text("Trying again")
    expect(states(page)).to_contain_text("training")
    turns.most_points = 9
    page.unroute(POLLS)
    expect_points(page, 9)
    expect(page.locator("#line")).to_have_text("")
    expect(page.locator("#notice")).to_be_hidden()
    forgive(page, "ERR_FAILED", "502")


def test_a_dropped_resume_is_named_once_the_server_answers_again(learning):
    page = learning
    page.click("#train")
    page.click("#runs .pause")
    expect(states(page)).to_contain_text("paused")
    page.context.set_offline(True)
    page.click("#runs .pause")
    expect(page.locator("#message")).to_contain_text("The server does not answer")
    page.context.set_offline(False)
    news = "“Resume” may not have been done. The server answers again"
    expect(page.locator("#message")).to_contain_text(news)
    page.click("#runs .pause")
    expect(page.locator("#runs .pause")).to_have_text("Pause")
    expect(page.locator("#notice")).to_be_hidden()
    forgive(page, "ERR_INTERNET_DISCONNECTED")


@pytest.mark.parametrize("size", ["phone"])
def test_a_game_with_a_run_opens_at_the_top(learning):
    page = learning
    page.set_viewport_size({"width": 360, "height": 740})
    run_the_experiment(page)
    press(page, page.locator("#runs .seat").last)
    assert page.evaluate("scrollY") > 0
    with changing(page):
        press(page, "#start")
    assert page.evaluate("scrollY") == 0


def test_a_lost_answer_starts_one_run(learning):
    page = learning
    requests = lose_the_first_answer(page, "**/api/runs")
    page.click("#train")
    expect(states(page)).to_contain_text(["wins"])
    expect(page.locator("#train")).to_be_enabled()
    assert (len(requests), states(page).count()) == (2, 1)
    forgive(page, "502")


def test_a_lost_answer_makes_one_move_and_starts_no_second_game(page):
    twin = start(page, "outfoxed", 1, ["person"] * 4)
    moves = lose_the_first_answer(page, "**/move")
    twin.play(0)
    page.click('#moves [data-action="0"]')
    expect(page.locator("#log li")).to_have_text(twin.lines())
    settled(page)
    expect(page.locator("#notice")).to_be_hidden()
    assert len(moves) == 2

    games = lose_the_first_answer(page, "**/api/games")
    asking = "import('./static/api.js').then(api => api.ask('/games', {rules: 'outfoxed'}))"
    assert page.evaluate(f"{asking}.catch(error => error.status)") == 502
    assert len(games) == 1
    forgive(page, "502", "409")


@pytest.mark.parametrize("size", ["laptop", "phone"])
def test_remove_and_reset_ask_and_a_double_click_removes_nothing(learning, menu):
    page = learning
    run_the_experiment(page)
    for slip in (page.locator("#runs .remove").first, page.locator("#reset")):
        slip.dblclick()
        expect(page.locator("#question")).to_contain_text("cannot be undone")
        page.click("#no")
    assert len(menu.trainings._runs) == 3
    page.locator("#runs .remove").first.click()
    page.dblclick("#yes")
    expect(page.locator("#runs strong")).to_have_text(["Run 2", "Run 3"])
    expect(page.locator("dialog[open]")).to_have_count(0)
    # The experiment brings back only the run that is missing.
    page.click("#experiment")
    expect(page.locator("#runs li")).to_contain_text(["1: explores 30%", "2: explores 0%", "3: "])
    page.click("#reset")
    expect(page.locator("#question")).to_contain_text("all 3 runs")
    page.click("#yes")
    expect(page.locator("#curves .curve")).to_have_count(0)
    assert not menu.trainings._runs


def test_a_reload_keeps_the_choices_and_a_new_tab_the_runs(learning, address):
    page = learning
    page.select_option("#lesson", "step-size")
    page.click("#experiment")
    expect(states(page)).to_contain_text(["wins"] * 2)
    page.fill("#exploration", "55")
    page.fill("#step-size", "2")
    page.uncheck("#decays")
    page.select_option("#position", "2")
    page.select_option("#watched", label="Run 2")
    page.reload()
    expect(page.locator("#beliefs-title")).to_have_text("Run 2's Q-values")
    kept = {"lesson": "step-size", "exploration": "55", "step-size": "2", "position": "2"}
    assert {name: page.input_value(f"#{name}") for name in kept} == kept
    expect(page.locator("#decays")).not_to_be_checked()
    page.click("#train")
    expect(page.locator("#runs li").last).to_contain_text("explores 55%, step 0.1, no decay")

    other = page.context.new_page()
    other.goto(address)
    settled(other)
    other.click("#to-learn")
    other.select_option("#lesson", "step-size")
    expect(states(other)).to_have_count(3)


def test_it_says_unasked_when_a_restart_has_taken_the_runs(learning, menu, monkeypatch):
    page = learning
    page.click("#train")
    expect(states(page)).to_contain_text("wins")
    page.click("#runs .pause")
    expect(page.locator("#runs .pause")).to_have_text("Resume")
    with menu.trainings._lock:
        monkeypatch.setattr(menu.trainings, "_name", "another")
        menu.trainings._runs.clear()
    expect(page.locator("#message")).to_contain_text("restarted")
    expect(states(page)).to_have_count(0)

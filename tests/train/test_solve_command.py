import json

import pytest

from fox_agents import solve, solve_equilibrium
from fox_envs import FoxError, load_rules

RACE = "fleeting-foxes-mini"


def test_json_is_alone_on_stdout(fox):
    status, out, err = fox("solve", RACE, "--json")
    found = json.loads(out)
    assert (status, err) == (0, "")
    assert found["by_seat"] == pytest.approx([0.27333, 0.81533], abs=1e-5)
    assert found["value"] == pytest.approx(0.54433, abs=1e-5)
    assert (found["exact"], found["opponent"]) == (True, "greedy")
    assert found["rules_hash"] == load_rules(RACE).hash
    assert "fox-envs" in found["versions"]


def test_an_agent_is_shown_beside_perfect_play(fox):
    _, out, _ = fox("solve", RACE, "--agent", "greedy")
    for text in ("44.110%", "13.265%", "54.433%", "Regret: 10.32", "Exploitability: 14.06"):
        assert text in out


def test_a_team_has_one_figure(fox):
    found = json.loads(fox("solve", "outfoxed-mini", "--agent", "planner", "--json")[1])
    assert len(found["by_seat"]) == 1
    assert found["regret"] == found["reference"]["value"] - found["value"]
    assert found["exploitability"] is None
    assert "56.381%" in fox("solve", "outfoxed-mini")[1]


def test_a_bound_says_its_detail(fox):
    assert "bound of detail 2" in fox("solve", "outfoxed-mini", "--detail", 2)[1]
    arguments = "solve", "outfoxed-mini", "--agent", "planner", "--detail", 2, "--json"
    found = json.loads(fox(*arguments)[1])
    assert (found["detail"], found["reference"]["detail"]) == (None, 2)


def test_a_partner_is_not_ignored_for_a_detail():
    with pytest.raises(FoxError, match="takes no opponent or partner"):
        solve("outfoxed-mini", partner="random", detail=2)


def test_an_equilibrium_says_whether_it_settled(fox):
    _, out, _ = fox("solve", RACE, "--equilibrium")
    assert "Exploitability" in out
    assert ("did not settle" in out) != solve_equilibrium(RACE).converged


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("outfoxed-mini --opponent greedy", "co-operative"),
        ("outfoxed-mini --equilibrium", "co-operative"),
        ("outfoxed-mini --detail 0", "detail should be from 1 to 3, not 0"),
        ("outfoxed-mini --detail 4", "detail should be from 1 to 3, not 4"),
        (f"{RACE} --detail 2", "proves none"),
        (f"{RACE} --detail 2 --equilibrium", "takes no --detail"),
        ("outfoxed-mini --detail 2 --partner random", "takes no opponent or partner"),
        ("outfoxed-mini --detail 2 --partner random --agent planner", "takes no opponent or"),
        ("fleeting-foxes-long --detail 2 --opponent optimal", "takes no opponent or partner"),
        ("fleeting-foxes-long --detail 2 --agent optimal", "proves none"),
        ("outfoxed --agent detective", "GB of memory"),
        (f"{RACE} --equilibrium --opponent random", "takes no --opponent"),
        (f"{RACE} --opponent mcts", "plays by chance"),
        (f"{RACE} --set track=...E{'.' * 96}", "GB of memory"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(fox, arguments, cause):
    status, out, err = fox("solve", *arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err

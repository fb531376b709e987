import importlib.metadata
import json
import subprocess
import sys

import pytest

from fox_agents import save_weights
from fox_envs import load_rules, preset_names
from fox_train import evaluate
from support.networks import random_network


def test_rules_lists_the_presets(fox):
    status, out, _ = fox("rules")
    assert status == 0
    assert [line.split()[0] for line in out.splitlines()[2:]] == preset_names()
    assert "fox_steps: 5" in out


def test_printed_rules_load_again(fox, tmp_path):
    _, out, _ = fox("rules", "outfoxed-mini", "--set", "players=3", "--set", "die=[eye, 2]")
    (tmp_path / "mine.yaml").write_text(out)
    assert load_rules("mine.yaml") == load_rules("outfoxed-mini", players=3, die=["eye", 2])


def test_eval_json_is_alone_on_stdout_and_equals_the_function(fox):
    agents = ["--agent", "greedy", "--agent", "random"]
    status, out, err = fox(
        "eval", "fleeting-foxes", *agents, "--games", "1e3", "--seed", 4, "--json"
    )
    expected = evaluate("fleeting-foxes", ["greedy", "random"], games=1000, seed=4)
    printed = json.loads(out)
    assert (status, err) == (0, "")
    assert printed == json.loads(json.dumps(expected.to_dict()))
    assert {"agent", "games", "win_rate", "ci95", "by_seat", "outcomes"} <= set(
        printed["results"][0]
    )
    assert printed["rules_hash"] == load_rules("fleeting-foxes").hash
    assert "fox-envs" in printed["versions"]


def test_eval_table_shows_the_figures(fox):
    _, out, _ = fox("eval", "outfoxed-memory", "--agent=detective", "--agent=random", "--details")
    expected = evaluate("outfoxed-memory", ["detective", "random"])
    for text in (
        "detective (perfect recall)",
        f"{expected.results[0].win_rate:.2%}",
        f"{expected.results[1].outcomes['wrong_accusation']:.2%}",
        f"{100 * expected.differences[0].difference:+.2f}",
    ):
        assert text in out


@pytest.mark.parametrize("name", ["first", "First", "instance"])
def test_an_agent_can_be_code_in_the_current_folder(fox, tmp_path, monkeypatch, name):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / f"mine_{name}.py").write_text(
        "from fox_envs import Policy\n"
        "print('chatter')\n"
        "def first(observation, mask): return mask.argmax()\n"
        "class First(Policy):\n"
        "    def act(self, decisions): return decisions.masks.argmax(axis=1)\n"
        "instance = First()\n"
    )
    agent = f"mine_{name}:{name}"
    _, out, _ = fox("eval", "fleeting-foxes", "--agent", agent, "--games", 200, "--json")
    (expected,) = evaluate("fleeting-foxes", lambda _, mask: mask.argmax(), games=200).results
    (result,) = json.loads(out)["results"]
    assert (result["agent"], result["wins"]) == (agent, expected.wins)


def test_names_stay_text(fox, tmp_path):
    name = "[bold]:fox_face:\x1b[31m.safetensors"
    save_weights(random_network("fleeting-foxes"), tmp_path / name)
    _, out, _ = fox("eval", "fleeting-foxes", "--agent", name, "--opponent", name, "--games", 8)
    assert "[bold]:fox_face:\\x1b[31m" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("eval outfoxd", "did you mean 'outfoxed'"),
        ("eval", "Missing argument"),
        ("evil", "No such command"),
        ("eval outfoxed --agent detectiv", "did you mean 'detective'"),
        ("eval outfoxed --agent nowhere:f", "No module named 'nowhere'"),
        ("eval outfoxed --agent json:nothing", "no attribute 'nothing'"),
        ("eval outfoxed --agent .", "no such file"),
        ("eval outfoxed --games many", "whole number"),
        ("eval outfoxed --set players", "key=value"),
        ("eval outfoxed --set players=5", "players"),
        ("eval outfoxed --set fox_step=4", "did you mean 'fox_steps'"),
        ("rules outfoxed --set die=[eye", "not valid YAML"),
        ("train outfoxed --config nothing.yaml", "no recipe or file"),
        ("train outfoxed --steps 0", "steps"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(fox, arguments, cause):
    status, out, err = fox(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_weights_and_the_quick_learner_need_no_torch_and_the_rest_names_the_extra(tmp_path):
    network = random_network("fleeting-foxes-mini")
    save_weights(network, tmp_path / "agent.safetensors")
    program = (
        "import sys\n"
        "sys.modules.update(torch=None, stable_baselines3=None, matplotlib=None)\n"
        "from fox_train.cli import main\n"
        "main(['eval', 'fleeting-foxes-mini', '--agent', '.', '--json'])\n"
        "del sys.modules['matplotlib']\n"
        "sys.stdout = sys.stderr\n"
        "assert not main(['train', 'outfoxed-mini', '--config', 'quick', '--steps', '512'])\n"
        "sys.exit(main(['train', 'outfoxed']))\n"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    expected = evaluate("fleeting-foxes-mini", network).results[0]
    assert json.loads(done.stdout)["results"][0]["wins"] == expected.wins
    assert done.returncode == 2
    assert 'pip install ".[train]"' in done.stderr


def test_the_version_and_short_help(fox):
    assert fox("--version")[:2] == (0, f"fox-envs {importlib.metadata.version('fox-envs')}\n")
    assert fox("eval", "-h") == fox("eval", "--help")


def test_a_message_that_quotes_something_huge_keeps_its_place_and_its_fix(fox, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"game: {'x' * 50_000}")
    _, _, err = fox("rules", "mine.yaml")
    assert len(err) < 1100
    assert "mine.yaml" in err
    assert "choose from" in err


FAILING = """
from fox_envs import Policy
def reads(observation, mask): open("absent.npy")
def talks(observation, mask): raise BrokenPipeError(32, "Broken pipe")
class Loads(Policy):
    def __init__(self): open("absent.npy")
class Checks(Policy):
    def check(self, rules): open("absent.npy")
class Remembers(Policy):
    def initial_memory(self, rules): open("absent.npy")
class Mixes(Policy):
    def probabilities(self, decisions): open("absent.npy")
"""


@pytest.fixture
def own_code(tmp_path, monkeypatch):
    (tmp_path / "failing.py").write_text(FAILING)
    (tmp_path / "unready.py").write_text("open('absent.npy')")
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("eval fleeting-foxes-mini --agent failing:reads", "failing:reads"),
        ("eval fleeting-foxes-mini --opponent failing:reads --csv games.csv", "failing:reads"),
        ("eval fleeting-foxes-mini --agent failing:talks", "failing:talks"),
        ("eval fleeting-foxes-mini --agent failing:Loads", "failing:Loads"),
        ("eval fleeting-foxes-mini --agent failing:Checks", "failing:Checks"),
        ("eval fleeting-foxes-mini --agent failing:Remembers", "failing:Remembers"),
        ("solve fleeting-foxes-mini --opponent failing:Remembers", "failing:Remembers"),
        ("solve fleeting-foxes-mini --opponent failing:Mixes", "failing:Mixes"),
        ("replay fleeting-foxes-mini --agent failing:reads", "failing:reads"),
        ("play fleeting-foxes-mini --seat failing:reads", "failing:reads"),
    ],
)
def test_an_os_error_in_a_policy_keeps_its_traceback(fox, own_code, line, name):
    with pytest.raises(OSError, match=f"raised inside '{name}'") as raised:
        fox(*line.split())
    assert raised.traceback[-1].path.name == "failing.py"


def test_an_os_error_in_importing_a_policy_keeps_its_traceback(fox, own_code):
    with pytest.raises(FileNotFoundError) as raised:
        fox("eval", "fleeting-foxes-mini", "--agent", "unready:act")
    assert raised.traceback[-1].path.name == "unready.py"


def test_our_own_file_trouble_is_one_line(fox, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    status, _, err = fox("eval", "fleeting-foxes-mini", "--games=10", "--csv=games.csv")
    assert (status, err.count("\n")) == (2, 1)
    assert err.startswith("fox: [Errno 28] No space left on device: 'games.csv'; every game")


@pytest.mark.parametrize(("target", "status"), [("games.csv", 0), ("notes.txt", 2)])
def test_a_csv_goes_through_a_link_and_replaces_only_a_csv(fox, tmp_path, target, status):
    (tmp_path / target).write_text("old")
    (tmp_path / "link.csv").symlink_to(target)
    assert fox("eval", "fleeting-foxes-mini", "--games=10", "--csv=link.csv")[0] == status
    assert (tmp_path / "link.csv").is_symlink()
    assert ((tmp_path / target).read_bytes() == b"old") == bool(status)

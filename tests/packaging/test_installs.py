"""Real installs, used from outside the checkout."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
import venv
import zipfile
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parents[2]
BRIEF = "{envs: 16, n_steps: 8, batch_size: 64, evaluations: 1, curve_games: 99, final_games: 99}"


OWN, METHODS = "own_learner:ActorCritic", ("actor-critic", "maskable-ppo")


def environment():
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, folder=None, status=0):
    own = environment()
    done = subprocess.run(command, cwd=folder, env=own, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done


class Installation:
    def __init__(self, folder, requirement):
        self.folder, self.programs = folder, folder / "venv" / "bin"
        venv.create(folder / "venv", with_pip=True)
        self.pip("install", requirement)

    def pip(self, *arguments):
        quick = ["--no-compile", "--constraint", ROOT / "constraints.txt"]
        run(self.programs / "python", "-m", "pip", *arguments, *quick, folder=self.folder)

    def fox(self, line, status=0):
        return run(self.programs / "fox", *shlex.split(line), folder=self.folder, status=status)

    def assert_trains_once_its_advice_is_taken(self, origin):
        assert "the extra [train]" in self.fox("train fleeting-foxes-mini", status=2).stderr
        self.pip("install", f"fox-envs[train] @ {origin}")
        (self.folder / "brief.yaml").write_text(BRIEF)
        self.fox("train fleeting-foxes-mini --config brief.yaml --steps 256 --out run")
        found = json.loads(self.fox("eval fleeting-foxes-mini --agent run --json").stdout)
        assert 0 < found["results"][0]["win_rate"] < found["reference"]["value"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree, as a repository of its own."""
    folder = tmp_path_factory.mktemp("source") / "fox-envs"
    unwanted = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(
        ROOT,
        folder,
        ignore=lambda at, names: unwanted(at, names) | ({"runs"} if at == str(ROOT) else set()),
    )
    shutil.copy(ROOT / ".gitignore", folder)  # which the build obeys
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], [*author, "commit", "--message=All"]):
        run("git", *step, folder=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source):
    run(sys.executable, "-m", "build", "--outdir", source.parent, source)
    (wheel,) = source.parent.glob("*.whl")
    return wheel


def test_the_wheel_holds_three_typed_packages_and_their_data(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    packages = {name.partition("/")[0] for name in names if ".dist-info" not in name}
    assert packages == {"fox_envs", "fox_agents", "fox_train"}
    assert {f"{package}/py.typed" for package in packages} < names
    assert "fox_train/classroom/web/static/index.html" in names
    assert "fox_train/diagnosis/templates/page.html" in names
    assert sum(name.startswith("fox_agents/solvers/optima/") for name in names) == 11


def test_a_wheel_works_without_torch_and_names_the_way_to_the_rest(wheel, source, tmp_path):
    installed = Installation(tmp_path, wheel)
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch"))
    found = json.loads(installed.fox("eval fleeting-foxes-duel --agent champion --json").stdout)
    assert found["results"][0]["win_rate"] > 0.7
    assert json.loads(installed.fox("solve fleeting-foxes-mini --json").stdout)["exact"]
    cup = installed.fox("tournament fleeting-foxes-mini --games 100 --json").stdout
    (tmp_path / "cup.json").write_text(cup)
    installed.fox("plot cup.json --out cup.png")
    installed.fox("replay fleeting-foxes-mini --out game.gif")
    assert all((tmp_path / name).stat().st_size > 5000 for name in ("cup.png", "game.gif"))
    assert "the extra [minari]" in installed.fox("export fleeting-foxes", status=2).stderr
    installed.pip("install", source / "examples" / "pig")
    found = installed.fox("eval pig --set players=2 --agent steady --agent chasing --json").stdout
    steady, chasing = (result["regret"] for result in json.loads(found)["results"])
    assert chasing < 0.01 < 0.05 < steady
    shutil.copy(source / "examples" / "own_learner.py", tmp_path)
    for algorithm in ("q-learning", OWN):
        installed.fox(f"train fleeting-foxes-mini --algorithm {algorithm} --steps 1")
    installed.assert_trains_once_its_advice_is_taken(wheel.as_uri())
    assert_sweeps_a_learner_of_ones_own(installed)


def assert_sweeps_a_learner_of_ones_own(installed):
    """Beside MaskablePPO, with one of its runs killed and then resumed."""
    recipe = {"algorithm": "maskable-ppo", "envs": 64, "steps": 200_000, "final_games": 1000}
    settings = {"rules": "fleeting-foxes-mini", "seeds": 2, "recipe": recipe}
    (installed.folder / "both.yaml").write_text(json.dumps(settings))
    line, out = f"sweep both.yaml --algorithm {OWN} --out both", installed.folder / "both"
    command = [installed.programs / "fox", *line.split()]
    with subprocess.Popen(command, cwd=installed.folder, env=environment()) as sweeping:
        while sweeping.poll() is None and len(list(out.glob("*actor-critic*-0/past/*"))) < 3:
            time.sleep(0.01)
        (killed,) = out.glob("*actor-critic*-0")
        workers = psutil.Process(sweeping.pid).children()
        (worker,) = (each for each in workers if each.cmdline()[-1].endswith(killed.name))
        worker.kill()
    assert sweeping.returncode == 1
    before = json.loads((killed / "curve.json").read_text())["points"]
    assert "4 finished runs" in installed.fox(line).stdout
    after = json.loads((killed / "curve.json").read_text())["points"]
    assert len(before) < len(after)
    assert after[:2] == before[:2]

    installed.fox("plot both --out both.svg --scores scores.json")
    found = json.loads((installed.folder / "scores.json").read_text())["scores"]
    assert {name: len(rates) for name, rates in found.items()} == dict.fromkeys(METHODS, 2)
    picture, page = (installed.folder / "both.svg").read_text(), installed.fox("report both").stdout
    assert all(f"{name} (mean of 2)" in picture and f"| {name}" in page for name in METHODS)


def test_an_install_from_git_trains_and_evaluates(source, tmp_path):
    origin = f"git+file://localhost{source}"
    Installation(tmp_path, origin).assert_trains_once_its_advice_is_taken(origin)

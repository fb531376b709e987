"""What a diagnosis's page says. tests/browser/ checks how it looks."""

import base64
import html
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from fox_envs.drawing.scene import GREEN, RED
from fox_envs.scripted import RandomPolicy
from fox_train import diagnose, evaluate, train
from fox_train.diagnosis.charts import LOOKS
from fox_train.diagnosis.page import page
from fox_train.diagnosis.positions import position_of
from fox_train.diagnosis.side_by_side import SideBySide
from fox_train.evaluation.breakdown import kinds_of
from fox_train.runs.run_folder import past_agents
from support.fallible import Cheat
from support.names import OTHER, ZOE
from support.runs import BRIEF
from support.small_rules import OPEN_RACE, tiny_outfoxed, tiny_race


def page_of(*found):
    return page(SideBySide(found))


def words(markup, section=None):
    """As a reader sees them, without the pictures."""
    if section:
        markup = re.search(rf'<section id="{section}">(.*?)</section>', markup, re.DOTALL)[1]
    bare = re.sub(r"<(svg|style).*?</\1>|<.*?>", " ", markup, flags=re.DOTALL)
    return " ".join(html.unescape(bare).split())


def sections(markup):
    return re.findall(r'<section id="(\w+)"', markup)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("diagnosed") / "run"
    return train(OPEN_RACE, BRIEF["q-learning"], evaluations=4, out=folder).folder


def test_two_agents_have_their_answers_figures_bars_and_positions():
    both = [diagnose(OPEN_RACE, agent, games=300) for agent in ("random", "greedy")]
    made = page_of(*both)
    assert sections(made) == ["answer", "kinds", "stages", "sizes", "typical"]
    assert "estimate" not in words(made)
    for found, look in zip(both, LOOKS, strict=False):
        whole, name = found.breakdown, found.result.agent
        worst = max(found.by_kind, key=found.by_kind.get)
        answer = rf"{name} has a regret of {100 * found.regret:.2f} points [^“]*“{worst}”"
        assert re.search(answer, words(made, "answer"))
        assert f"{whole.best_moves:.1%}" in words(made, "answer")
        tables = {"kinds": whole.by_kind, "stages": whole.by_stage, "sizes": whole.by_size}
        for section, parts in tables.items():
            for part in (part for part in parts if part.mistakes):
                row = "{} {:.2f} {:.2f} to {:.2f}".format(
                    look.mark, *100 * np.array([part.regret, *part.ci95])
                )
                assert row in words(made, section)
        kinds = made[made.index('id="kinds"') : made.index('id="stages"')]
        bars = re.findall(rf'width="([\d.]+)%" height="100%" fill="{look.colour}"', kinds)
        lengths = sorted(filter(None, map(float, bars)))
        lost = sorted(filter(None, found.by_kind.values()))
        assert np.divide(lengths, lengths[-1]) == pytest.approx(np.divide(lost, lost[-1]), abs=0.01)
        for part in (part for part in whole.by_kind if part.typical):
            loss, game = 100 * part.typical.loss, part.typical.game
            assert f"{name} lost {loss:.2f} points in game {game}." in words(made, "typical")
            assert kinds_of(OPEN_RACE)[part.name] in words(made, "kinds")


def test_the_two_moves_are_marked_where_their_foxes_are_named():
    found = diagnose(OPEN_RACE, "random", games=60)
    typical = [part.typical for part in found.breakdown.by_kind if part.typical]
    assert typical
    for mistake in typical:
        position = position_of(found, mistake)
        foxes = [*ElementTree.fromstring(position.pictures[1]).iter()]
        moves = (RED, mistake.chosen, position.taken), (GREEN, mistake.best, position.better)
        for colour, name, in_words in moves:
            fox = re.search(r"fox \d", name)[0]
            (frame,) = (each for each in foxes if each.get("stroke") == colour)
            (label,) = (each for each in foxes if (each.text or "").lower().startswith(f"{fox},"))
            assert 0 < float(label.get("y")) - float(frame.get("y")) < float(frame.get("height"))
            assert fox in in_words


def test_users_text_stays_text_and_nothing_is_fetched():
    agent = RandomPolicy()
    agent.name = '"><script>$x^$ {{ 7 * 7 }}\udcff'
    rules = tiny_outfoxed(suspects={ZOE: ["<i>hat"], OTHER: ["cane"], "C": ["cane", "<i>hat"]})
    made = page_of(*(diagnose(rules, each, games=40) for each in (agent, "random")))
    assert '"><script>$x^$ {{ 7 * 7 }}\\udcff has a regret' in words(made.encode().decode())
    assert f">{html.escape(ZOE)}</text>" in made
    assert [text for text in ("<script", ZOE, "<i>", "url(", "@import") if text in made] == []
    assert all(to.startswith("data:") for to in re.findall(r'(?:src|href)="(.*?)"', made))


def test_an_agent_without_mistakes_has_no_tables():
    made = page_of(diagnose(OPEN_RACE, "optimal", games=30, critic=False))
    assert sections(made) == ["answer"]
    assert "No mistakes were found." in words(made)


def test_a_forfeit_is_a_kind_that_only_one_of_two_agents_need_have():
    agents = "optimal", Cheat(99)
    made = page_of(
        *(diagnose(OPEN_RACE, a, games=30, illegal="forfeit", critic=False) for a in agents)
    )
    assert "forfeit It named no legal move. ● 0.00 0.00 to 0.00" in words(made, "kinds")
    assert "taken No legal move · wins 0.00%" in words(made, "typical")


@pytest.mark.parametrize(
    ("rules", "agent", "keys", "said"),
    [
        ([tiny_race(), tiny_race(hen_die=[1, 2])], "random", {}, ["2 rule sets", "under rule set"]),
        (tiny_outfoxed(), "random", {"partner": "detective"}, ["beside detective"]),
        (OPEN_RACE, "random", {"opponent": "pool:greedy,random"}, ["against pool", "of at most"]),
        (tiny_outfoxed(from_memory=True), "forgetful", {}, ["the judge also remembers"]),
        (
            tiny_race(track="......", max_turns=1),
            "random",
            {},
            ["regret is not known", "max_turns"],
        ),
        ("outfoxed", "random", {"games": 4}, ["The losses on this page are estimates", "about"]),
    ],
    ids=["a list", "a partner", "a pool", "a memory", "no regret", "an estimator"],
)
def test_it_says_what_its_figures_rest_on(rules, agent, keys, said):
    read = words(page_of(diagnose(rules, agent, **{"games": 60} | keys)))
    assert [text for text in said if text not in read] == []


def test_a_runs_checkpoints_share_the_games_and_are_judged_as_each_alone(run):
    found, past = (
        diagnose(OPEN_RACE, run, games=600, critic=False, checkpoints=True),
        past_agents(run),
    )
    assert [at.steps for at in found.checkpoints] == [*past][::2]
    for at in found.checkpoints:
        alone = evaluate(OPEN_RACE, past[at.steps], games=200, explain=1)
        assert at.breakdown == alone.results[0].breakdown


def test_a_run_has_charts_of_its_training_and_its_critic(run, fox):
    shutil.copytree(run, "run")
    list(past_agents(Path("run")).values())[2].write_bytes(b"damaged")
    arguments = "diagnose", "run/rules.yaml", "--agent=run", "--games=90", "--out=found"
    status, _, err = fox(*arguments)
    assert (status, "steps is left out" in err) == (0, True)
    made = Path("found/index.html").read_text(encoding="utf-8")
    (found,) = json.loads(Path("found/diagnosis.json").read_bytes())["results"]
    first, last = (100 * at["breakdown"]["lost"] for at in found["checkpoints"])
    assert "2 checkpoints of run" in words(made, "checkpoints")
    assert f"all its mistakes from {first:.2f} to {last:.2f} points" in words(made, "checkpoints")
    assert f"bias {100 * found['critic']['bias']:+.2f}" in words(made, "critic")
    charts = [*map(base64.b64decode, re.findall(r'base64,(.*?)"', made))]
    assert len(charts) > 2
    assert all(LOOKS[0].colour.encode() in chart for chart in charts)
    fox(*arguments, "--no-critic")
    assert "critic" not in sections(Path("found/index.html").read_text(encoding="utf-8"))


def test_a_folder_with_a_built_in_agents_name_is_not_its_run(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(run, "greedy")
    with pytest.warns(UserWarning, match="built-in"):
        assert diagnose(OPEN_RACE, "greedy", games=6, checkpoints=True).checkpoints == []

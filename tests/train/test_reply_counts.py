import collections
import json

import pytest

from fox_envs import TextPolicy, family
from fox_train import evaluate, tournament
from fox_train.evaluation import contest

UNTOLD = {"cut_off": 0, "input_tokens": 0, "output_tokens": 0}


def stammering(given, calls=None, **arguments):
    """By its prompt alone, it first says nothing, or nonsense, or its move. `given` counts them."""

    def reply(prompt):
        if calls is not None and given["total"] >= calls:
            raise TimeoutError
        move = prompt.split("Legal moves:\n")[1].splitlines()[0]
        said = move if "Your last reply" in prompt else [None, "banana", move][len(prompt) % 3]
        given.update(total=1, unreadable=int(said != move), empty=int(said is None))
        return said

    return TextPolicy(reply, name="model", **arguments)


def told(given):
    return "{unreadable} of {total} replies unreadable, {empty} of them empty.".format(**given)


@pytest.mark.parametrize(
    ("rules", "role"),
    [
        ("outfoxed-mini", "agents"),
        (family("race-tracks", "test", 2), "agents"),
        ("fleeting-foxes-mini", "opponent"),
        ("outfoxed-mini", "partner"),
    ],
)
def test_a_result_counts_the_replies(rules, role, monkeypatch):
    monkeypatch.setattr(contest, "BATCH_SIZE", 5)
    given = collections.Counter()
    sides = {"agents": "random", role: stammering(given)}
    evaluation = evaluate(rules, **sides, games=16, regret=False)
    (result,) = evaluation.to_dict()["results"]
    counted, absent = ("replies", "others_replies")[:: 1 if role == "agents" else -1]
    assert (result[counted], result[absent]) == (dict(given) | UNTOLD, None)
    assert given["total"] > given["unreadable"] > given["empty"] > 0
    assert told(given) in str(evaluation)
    counts = [str(count) for count in given.values()]
    assert counts in [line.split()[-6:-3] for line in evaluation.details().splitlines()]


def test_a_tournament_counts_a_readers_replies_in_all_its_seats():
    given = collections.Counter()
    found = tournament("fleeting-foxes-mini", [stammering(given), "greedy", "random"], games=4)
    counted = {each["agent"]: each["replies"] for each in found.to_dict()["standings"]}
    assert counted == {"model": dict(given) | UNTOLD, "greedy": None, "random": None}
    assert f"model: {told(given)}" in str(found)


def test_only_readers_have_counts():
    evaluation = evaluate("outfoxed-mini", "random", games=4)
    assert evaluation.results[0].replies is None
    assert "unreadable" not in str(evaluation)


def test_a_folder_keeps_the_counts(tmp_path):
    def run(out=None, **arguments):
        agent = stammering(collections.Counter(), **arguments)
        return evaluate("outfoxed-mini", agent, games=20, regret=False, out=out).results[0]

    unbroken = run()
    with pytest.raises(TimeoutError):
        run(tmp_path, calls=unbroken.replies.total // 2)
    assert run(tmp_path, concurrency=3) == run(tmp_path, calls=0) == unbroken
    (stored,) = json.loads((tmp_path / "result.json").read_bytes())["results"]
    assert stored["replies"]["unreadable"] == unbroken.replies.unreadable > 0

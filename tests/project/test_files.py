"""Rule, recipe and sweep files as people really save them."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from fox_envs import FoxError, load_rules
from fox_train import load_recipe
from fox_train.schemas import schema
from fox_train.sweeps.plan import plan

ROOT = Path(__file__).parents[2]
CASE = """game: outfoxed
max_turns: 1000
die: [eye, 1]
from_memory: true
board: |
  a.S
  ..b
suspects:
  Zoë: ["no", béret]
  Fox 🦊: [béret]
"""
RACE = 'game: fleeting-foxes\nmax_turns: 1000\ntrack: ".E..H."\nhen_start: 5\n'
RECIPE = "algorithm: dqn\nsteps: 1000\nlearning_rate: 0.01\nactivation: tanh\nopponent: random\n"
SWEEP = """rules:
  - fleeting-foxes-mini
  - game: outfoxed
    max_turns: 1000
seeds: 2
recipe:
  steps: 1000
grid:
  algorithm: [dqn, quick]
"""
READERS = {
    "rules": load_rules,
    "recipe": lambda source: load_recipe("fleeting-foxes", source),
    "sweep": plan,
}
SAMPLES = [("rules", CASE), ("rules", RACE), ("recipe", RECIPE), ("sweep", SWEEP)]
WORDS = r"\b(outfoxed|fleeting-foxes(-mini)?|eye|true|dqn|tanh|random)\b"


def replacing(pattern, new):
    return lambda text: re.sub(pattern, new, text, flags=re.MULTILINE)


def as_json(text, **style):
    return json.dumps({"$schema": "rules.json"} | yaml.safe_load(text), **style)


SAVED_AS = {
    "a BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a BOM": lambda text: text.encode("utf-16-be"),
    "CRLF": replacing("\n", "\r\n"),
    "CR": replacing("\n", "\r"),
    "compact JSON": lambda text: as_json(text, separators=(",", ":")),
    "JSON with tabs": lambda text: as_json(text, indent="\t", ensure_ascii=False),
    "1e3": replacing("1000", "1e3"),
    "1_000": replacing("1000", "1_000"),
    "quoted numbers": replacing(r"(?<=: )[\d.]+$", r'"\g<0>"'),
    "upper-case keys": replacing(r"\b[a-z_]+:", lambda key: key[0].upper()),
    "hyphens in keys": replacing("_", "-"),
    "upper-case words": replacing(WORDS, lambda word: word[0].title()),
    "lower-case track": replacing(r"\.[EH]", lambda square: square[0].lower()),
    "combining accents": replacing("ë", "e\u0308"),
    "a bare no": replacing('"no"', "no"),
    "trailing spaces": replacing("$", " \t"),
    "blank lines": replacing("\n", "\n        \n"),
    "tabs after colons": replacing(": ", ":\t"),
    "no-break spaces after colons": replacing(": ", ":\xa0"),
    "a tab before a comment": replacing("1000$", "1000\t# enough"),
    "no last line end": str.rstrip,
}


def saved(tmp_path, content):
    path = tmp_path / "mine.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_it_reads_as_the_clean_file_does(tmp_path, save):
    assert any(save(text) != text for _, text in SAMPLES)
    for kind, text in SAMPLES:
        assert READERS[kind](saved(tmp_path, save(text))) == READERS[kind](yaml.safe_load(text))


@pytest.mark.parametrize(
    ("kind", "text", "line", "fix"),
    [
        ("rules", CASE + "max_turns: 9", 11, "remove one"),
        ("rules", CASE + "Max-Turns: 9", 11, "remove one"),
        ("rules", CASE.replace("from_memory", "From_Memroy"), 4, "did you mean 'from_memory'?"),
        ("rules", CASE.replace("outfoxed", "outfox"), 1, "did you mean 'outfoxed'?"),
        ("rules", CASE.replace("..b", ".b"), 7, "add 1"),
        ("rules", CASE.replace("  ..b", "\n  ..a").replace("board", "Board"), 8, "join them"),
        ("rules", CASE.replace("..b", "..B"), 7, "use '.', a to z"),
        ("rules", CASE.replace("board: |", "board:"), 5, "board: |"),
        ("rules", CASE.replace("[béret]", "[béret, no]"), 10, "change an item"),
        ("rules", CASE.replace("  Zoë", "\tZoë"), 9, "use spaces"),
        ("rules", CASE.replace("🦊", "").encode("cp1252"), 9, "save it as UTF-8"),
        ("rules", CASE.replace("  ..b", "  ..b\n#.c"), 8, "for a comment"),
        ("rules", CASE.replace("  a.S\n  ..b", "   a.S\n  #.b"), 7, "for a comment"),
        ("rules", CASE.replace(" |", "").replace("..b", "#.b"), 7, "board: |"),
        ("rules", CASE.replace(" |\n", "\n  #.c\n"), 6, "for a comment"),
        ("rules", CASE.replace("game", "gmae"), 1, "did you mean 'game'?"),
        ("rules", CASE.replace("turns: ", "turns:"), 2, "with a space"),
        ("rules", CASE.replace("1]", "1"), 3, "close every bracket"),
        ("rules", RACE.replace('H."', "H."), 3, "close every quote"),
        ("rules", "version: 2\ngame: chess", 1, "upgrade"),
        ("rules", "game: fleeting-foxes\ntrack: ..E...", 2, "hen_start should be"),
        ("recipe", "version: 2\nalgorithm: muzero", 1, "upgrade"),
        ("recipe", RECIPE.replace("random", "gredy"), 5, "did you mean 'greedy'?"),
        ("recipe", "seed: 1\nenvs: 100", 2, "should divide"),
        ("recipe", "seed: 1\nbuffer_size: 100", 2, "set the algorithm to dqn"),
        ("recipe", "memory: yes\nself_play: yes", 1, "cannot be combined"),
        ("sweep", SWEEP.replace("algorithm: [dqn, quick]", "envs: [100]"), 9, "should divide"),
        ("sweep", SWEEP.replace("  steps", "  <<: {}\n  steps"), 7, "write the keys out"),
        ("rules", RACE.replace("1000", "1,000"), 2, "a whole number"),
        ("rules", RACE.replace("5", "4"), 4, "must be plain"),
        ("rules", as_json(RACE, indent=1).replace("5", "4"), 6, "must be plain"),
        ("recipe", RECIPE.replace("steps", "step"), 2, "did you mean 'steps'?"),
        ("recipe", RECIPE.replace("dqn", "dqm"), 1, "did you mean 'dqn'?"),
        ("recipe", RECIPE.replace("opponent: random", "Opponent: my:code"), 5, "pass --opponent"),
        ("sweep", SWEEP.replace("-mini", "-minni"), 2, "did you mean 'fleeting-foxes-mini'?"),
        ("sweep", SWEEP.replace("max_turns", "max_turn"), 4, "did you mean 'max_turns'?"),
        ("sweep", SWEEP.replace("seeds", "seed"), 5, "did you mean 'seeds'?"),
        ("sweep", SWEEP.replace("steps", "Step"), 7, "did you mean 'steps'?"),
        ("sweep", SWEEP.replace("quick", "quik"), 9, "did you mean 'quick'?"),
    ],
)
def test_what_is_ambiguous_names_the_file_the_line_and_the_fix(tmp_path, kind, text, line, fix):
    path = saved(tmp_path, text)
    with pytest.raises(FoxError) as refusal:
        READERS[kind](path)
    assert str(refusal.value).startswith(f"{path}, line {line}: ")
    assert fix in str(refusal.value)


@pytest.mark.parametrize(
    ("kind", "text", "same"),
    [
        ("recipe", "# steps: 5", {}),
        ("recipe", '{"opponent": null}', {}),
        ("sweep", "rules: outfoxed\nrecipe:\ngrid:", {"rules": "outfoxed"}),
    ],
)
def test_what_is_left_empty_takes_its_default(tmp_path, kind, text, same):
    assert READERS[kind](saved(tmp_path, text)) == READERS[kind](same)


def test_a_file_is_not_blamed_for_an_override(tmp_path):
    with pytest.raises(FoxError, match=r"^max_turns: "):
        load_rules(saved(tmp_path, RACE), max_turns=0)


def validator(kind):
    published = json.loads((ROOT / "schemas" / f"{kind}.json").read_text(encoding="utf-8"))
    assert published == schema(kind), "run `make docs`"
    jsonschema.Draft7Validator.check_schema(published)
    return jsonschema.Draft7Validator(published)


def test_the_schemas_accept_every_shipped_file():
    recipes = ROOT / "configs" / "recipes"
    files = {
        "rules": ROOT / "configs/rules",
        "recipe": recipes,
        "sweep": ROOT / "benchmarks/sweeps",
    }
    for kind, folder in files.items():
        paths = list(folder.rglob("*.yaml"))
        assert paths
        for path in paths:
            validator(kind).validate(yaml.safe_load(path.read_bytes()))
    for path in recipes.glob("*/*.yaml"):
        rules = path.stem.removesuffix("-observed")
        assert load_recipe(rules, path).algorithm == path.parent.name
    for kind, text in [*SAMPLES, ("rules", load_rules("outfoxed").to_yaml())]:
        validator(kind).validate(yaml.safe_load(text.replace("1000", "1e3")))


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("rules", "players: 2"),
        ("rules", RACE + "players: 5"),
        ("rules", RACE + "fox_steps: 3"),
        ("rules", RACE + "fox_die: [0]"),
        ("rules", CASE.replace("[béret]", "béret")),
        ("recipe", "buffer_size: 100"),
        ("recipe", "steps: many"),
        ("sweep", SWEEP.replace("max_turns", "hen_start")),
        ("sweep", SWEEP + "  gamma: [2]"),
    ],
)
def test_the_schemas_refuse_what_the_readers_do(kind, text):
    assert not validator(kind).is_valid(yaml.safe_load(text))
    with pytest.raises(FoxError):
        READERS[kind](yaml.safe_load(text))


def test_the_command_prints_a_schema(fox):
    assert json.loads(fox("schema", "sweep")[1]) == schema("sweep")
    assert "did you mean 'rules'?" in fox("schema", "rule")[2]

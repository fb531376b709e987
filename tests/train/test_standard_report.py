"""The standard benchmark's figures over all tasks, and its files for a paper."""

import dataclasses
import itertools
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from scipy import stats

from fox_train import standard_protocol
from fox_train.reports.standard import aggregates, markup, tables
from fox_train.reports.standard.files import write_report
from fox_train.reports.standard.scoring import Method, beside_ours, scored
from support.standard import shipped

PROTOCOL = standard_protocol("standard-short")
AWKWARD = r"[_a&b 5% $x^2$ {#}~\input <i>|*é--λ日"


@pytest.mark.parametrize("count", [6, 18, 30, 40])
def test_the_interquartile_mean_is_the_usual_one(count):
    scores = np.random.default_rng(count).random(count)
    assert aggregates.interquartile_mean(scores) == pytest.approx(stats.trim_mean(scores, 0.25))


def test_the_intervals_draw_seeds_and_keep_the_tasks():
    steady = np.repeat(np.linspace(0, 1, 6)[:, None], 5, axis=1)
    assert aggregates.iqm_interval(steady) == pytest.approx((0.5, 0.5))
    assert aggregates.mean_interval(steady) == pytest.approx((0.5, 0.5))
    scores = np.random.default_rng(0).normal(0, 1, (4, 100))
    # The standard error of a normal's interquartile mean is 1.09 of the mean's.
    assert np.ptp(aggregates.iqm_interval(scores)) == pytest.approx(2 * 2.48 * 1.09 / 20, rel=0.2)
    one_task = stats.ttest_1samp(scores[0], 0).confidence_interval(0.985)
    assert aggregates.mean_interval(scores[:1]) == pytest.approx(one_task, abs=1e-3)


def test_the_probability_of_improvement_is_mann_and_whitneys():
    one, other = np.random.default_rng(0).integers(4, size=(2, 8, 5)) / 4
    wins = stats.mannwhitneyu(one, other, axis=1).statistic
    assert aggregates.chance_of_improvement(one, other)[0] == pytest.approx(wins.mean() / 25)


def test_the_area_under_a_profile_is_the_mean():
    scores = np.random.default_rng(0).random((8, 5)) ** 2
    shares, _ = aggregates.profile(scores, np.linspace(0, 1, 2001))
    assert shares.mean() == pytest.approx(scores.mean(), abs=1e-3)


def some_method(name="mine", seed=0):
    """Some of its runs are worse than random play."""
    rng = np.random.default_rng(seed)
    rates = rng.uniform(0, 0.35, (len(PROTOCOL.tasks), PROTOCOL.seeds)).tolist()
    gains = rng.uniform(0, 0.6, PROTOCOL.seeds).tolist()
    return Method(name=name, track="observations", win_rates=rates, exploitability=gains)


def test_a_missing_run_never_raises_a_figure_and_every_task_counts(monkeypatch):
    monkeypatch.setattr(aggregates, "_RESAMPLES", 2)
    scales, whole = shipped("standard-short").tasks, some_method()
    before = scored(PROTOCOL, scales, whole)
    assert np.min(before.scores) == 0
    for task, seed in itertools.product(range(len(scales)), range(PROTOCOL.seeds)):
        less = some_method()
        (less.exploitability if PROTOCOL.tasks[task].self_play else less.win_rates[task])[seed] = (
            None
        )
        after = scored(PROTOCOL, scales, less)
        assert after.mean == pytest.approx(before.mean - before.scores[task][seed] / 24)
        assert after.iqm <= before.iqm + 1e-12
        assert after.worst <= before.worst


def test_a_learner_is_ranked_and_compared_only_within_its_track():
    report = beside_ours(PROTOCOL, [some_method()])
    assert [each.label for each in report.tracks["observations"]][-1] == "mine"
    assert [*report.tracks] == ["observations", "features", "model", "scripts"]
    within = itertools.combinations([each.label for each in report.tracks["observations"]], 2)
    assert [(each.method, each.over) for each in report.improvements] == [*within]
    (claim,) = tables.claims(report)
    assert f"mine has a mean score of {report.tracks['observations'][-1].mean:.3f}" in claim


def test_missing_runs_are_marked_and_tied_worst_tasks_are_all_named():
    method = some_method()
    method.win_rates[:] = [[0.5, None, 0.5], *[[None] * 3] * 7]
    report = beside_ours(PROTOCOL, [dataclasses.replace(method, exploitability=[])])
    (headline,) = (row for row in tables.headline(report).rows if row[1] == "mine")
    (regrets,) = (row for row in tables.regrets(report).rows if row[0] == "mine")
    assert headline[2].startswith("0.052! (0.000 to ")
    assert headline[3] == "0.000 on 7 tasks"
    assert regrets[1:3] == ["24.13!", "no runs"]
    assert "is 0.000, on rivals, deduction, " in next(tables.claims(report))


def test_greek_letters_are_set_as_maths():
    assert markup.as_latex("TD(λ), ε") == r"TD($\lambda$), $\epsilon$"


def test_version_1_keeps_its_headline():
    table = tables.headline(report := shipped("standard-v1"))
    assert table.headings[2] == "IQM"
    assert table.rows[0][2].startswith(f"{report.methods[0].iqm:.3f} (")


def test_the_reference_is_that_of_the_citation_file():
    cited = yaml.safe_load((Path(__file__).parents[2] / "CITATION.cff").read_bytes())
    entry = re.sub("[{}]", "", markup.bibtex(shipped("standard")))
    assert f"title = {cited['title']}," in entry
    assert f"author = {cited['authors'][0]['name']}," in entry


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    awkward = dataclasses.replace(some_method(AWKWARD), recipes={"luck": {"note": AWKWARD}})
    write_report(beside_ours(PROTOCOL, [awkward]), folder)
    return folder


@pytest.mark.slow
def test_the_page_links_vector_figures_and_keeps_names_as_text(paper):
    page = (paper / "standard.md").read_text(encoding="utf-8")
    linked = re.findall(r"!\[\w+]\((.+)\)", page)
    assert len(linked) == 4
    assert "<i>" not in page
    for name in linked:
        tags = {each.tag.rpartition("}")[2] for each in ElementTree.parse(paper / name).iter()}
        assert "path" in tags
        assert "image" not in tags
        assert (paper / name).with_suffix(".pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_the_latex_compiles_within_the_page(paper, columns):
    (paper / "paper.tex").write_text(
        rf"\documentclass[{columns}]"
        r"""{article}\usepackage{graphicx}\begin{document}
        \input{standard} \cite{fox-envs} \includegraphics[width=2in]{standard-figures/regrets}
        \bibliographystyle{plain}\bibliography{standard}\end{document}"""
    )
    latex = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper"]
    for command in latex, ["bibtex", "paper"], latex, latex:
        ended = subprocess.run(command, cwd=paper, capture_output=True, text=True, errors="replace")
        assert ended.returncode == 0, ended.stdout
    assert "Overfull" not in ended.stdout
    assert "undefined" not in ended.stdout

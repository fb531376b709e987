"""The page that `fox diagnose` writes."""

import os
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe

from fox_train import diagnose, train
from support.runs import BRIEF
from support.small_rules import OPEN_RACE


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("diagnosis")
    run = train(OPEN_RACE, BRIEF["q-learning"], evaluations=2, out=folder / ("long" * 20)).folder
    found = diagnose(OPEN_RACE, run, games=300, checkpoints=True)
    return found.save(folder / "found", beside=[diagnose(OPEN_RACE, "greedy", games=300)])


@pytest.mark.parametrize(("media", "width"), [("screen", 360), ("screen", 1366), ("print", 700)])
def test_it_fits_needs_no_other_file_and_is_accessible(browser, written, media, width):
    page, asked, said = browser.new_page(viewport={"width": width, "height": 720}), [], []
    page.on("request", lambda to: asked.append(to.url))
    page.on("console", lambda message: said.append(message.text))
    page.emulate_media(media=media)
    page.goto(written.as_uri())
    assert ([to for to in asked if not to.startswith("data:")], said) == ([written.as_uri()], [])
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate("[...document.images].filter(each => each.naturalWidth).length") > 2
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"diagnosis-{media}-{width}.png", full_page=True)
    found = Axe().run(page)
    assert found.violations_count == 0, found.generate_report()
    page.close()

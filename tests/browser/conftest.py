"""The web page, in a real browser. SCREENSHOTS=FOLDER keeps pictures of it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from fox_train import train
from support.names import marked_up_rules
from support.runs import BRIEF

SIZES = {"laptop": {"width": 1366, "height": 768}, "phone": {"width": 390, "height": 720}}
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
# The proxy's test signs its own, and a context's setting does not reach downloads.
OWN_CERTIFICATE = "--ignore-certificate-errors"
# The first request compiles the game.
PATIENCE = 180_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def address(tmp_path_factory, private_cache):
    """A real `fox serve`, with rules of its own and a run on offer."""
    folder = tmp_path_factory.mktemp("served")
    (folder / "names.yaml").write_text(marked_up_rules().to_yaml(), encoding="utf-8")
    train("fleeting-foxes-mini", BRIEF["maskable-ppo"], evaluations=2, out=folder / "run")
    command = [sys.executable, "-m", "fox_train", "serve", "names.yaml", "--agent=run", "--port=0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def browser():
    """$CHROMIUM, the one on the path, or Playwright's own."""
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET, OWN_CERTIFICATE])


@pytest.fixture
def size():
    return "laptop"


@pytest.fixture
def remembered():
    """What the browser holds from earlier visits."""
    return {"introduced": ["Outfoxed!", "Outfoxed! from memory", "Fleeting Foxes"], "speed": "0"}


@pytest.fixture
def page(browser, address, size, remembered, request):
    """It fails the test on any console error, and on any request to another server."""
    stored = [{"name": "fox", "value": json.dumps(remembered)}]
    context = browser.new_context(
        viewport=SIZES[size],
        has_touch=size == "phone",
        storage_state={"origins": [{"origin": address.rstrip("/"), "localStorage": stored}]},
    )
    context.set_default_timeout(PATIENCE)
    page = context.new_page()
    page.problems = []
    context.on("console", lambda said: said.type == "error" and page.problems.append(said.text))
    context.on("weberror", lambda problem: page.problems.append(str(problem.error)))
    context.on("request", lambda to: to.url.startswith(address) or page.problems.append(to.url))
    page.goto(address)
    expect(page.locator("#moves button").first).to_be_visible()

    def photograph(moment=""):
        if folder := os.environ.get("SCREENSHOTS"):
            name = re.sub(r"\W+", "-", f"{request.node.name}{moment}")
            page.screenshot(path=Path(folder) / f"{name}.png")

    page.photograph = photograph
    yield page
    context.close()
    assert page.problems == []

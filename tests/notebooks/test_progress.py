import re

import nbformat
from nbclient import NotebookClient

EVALUATE = "found = fox_train.evaluate('fleeting-foxes-mini', 'greedy', games=1000, progress={})"
TRAIN = (
    "fox_train.train('outfoxed-mini', algorithm='q-learning', steps=4096, envs=64, evaluations=2, "
    "curve_games=99, final_games=99, progress=True);"
)


def test_progress_shows_in_a_real_kernel_without_ipywidgets(tmp_path):
    start = "import sys; sys.modules['ipywidgets'] = None; import fox_train"
    cells = [start, EVALUATE.format(False), EVALUATE.format(True), TRAIN, "found"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    _, quiet, evaluating, training = (
        "".join(output.text for output in cell.outputs if output.get("name") == "stderr")
        for cell in notebook.cells[:-1]
    )
    (displayed,) = notebook.cells[-1].outputs
    assert displayed.data["text/plain"].startswith(
        "fleeting-foxes-mini against greedy: 1,000 games"
    )
    # A first start also says on stderr that it is compiling.
    assert "%" not in quiet
    assert re.search(r"\rPlaying[^\r]* \d+% ", evaluating)
    assert re.search(r"\rStep 4,096: wins [^\r]* \d+% ", training)
    for shown in (evaluating, training):
        assert "Warning" not in shown
        assert "\x1b" not in shown

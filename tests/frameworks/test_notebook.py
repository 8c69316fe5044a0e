"""What `tune` and its result show in a real kernel."""

import nbformat
from nbclient import NotebookClient

CELLS = [
    """
import pathlib, time, tunery
def train(depth):
    while depth == 12 and not pathlib.Path("seen").exists():
        time.sleep(0.05)
    if depth == 2:
        raise ValueError("<b>too</b> shallow")
    return 1 / depth
""",
    'result = tunery.tune(train, {"depth": range(1, 13)}, minimize="loss", algorithm="grid", parallel=1)',
    "result",
    'tunery.tune(train, {"depth": [1]}, minimize="loss", algorithm="grid", quiet=True);',
]


def test_one_output_follows_the_search_and_the_result_shows_itself(tmp_path):
    class Watching(NotebookClient):
        def process_message(self, message, cell, cell_index):
            if "11/12 done, 1 running" in str(message["content"]):
                (tmp_path / "seen").touch()
            return super().process_message(message, cell, cell_index)

    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    Watching(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()

    _, [progress], [result], quiet = (each.outputs for each in notebook.cells)
    page = progress.data["text/html"]
    assert "12/12 done, best loss=0.0833333<" in page
    assert page.count("Succeeded") == 8
    assert "ValueError: &lt;b&gt;too&lt;/b&gt; shallow" in page
    assert 'alt="Best loss so far"' in result.data["text/html"]
    assert quiet == []

"""What a script has set up reaches its trials."""

import json
import subprocess
import sys

import pytest

from tests.support.forked_trials import trials
from tunery.trial.seeding import seeds_of_search

__all__ = ["trials"]

SCRIPT = """
import decimal, json, logging, pickle, sys, warnings
import numpy, pandas, sklearn
import options, loader, plugin, download
from tunery.sdk.function.pack_pickle import pack

sklearn.set_config(transform_output="pandas")
pandas.set_option("display.precision", 2)
numpy.seterr(divide="raise")
numpy.set_printoptions(precision=1)
decimal.getcontext().prec = 3
sys.setrecursionlimit(4321)
warnings.filterwarnings("error", "mine", UserWarning)
logging.basicConfig(level="INFO", format="%(levelname)s! %(message)s", stream=sys.stdout)
options.RATE, options.TABLE = 0.5, numpy.eye(2)
options.NESTED["depth"] = 9
loader.load(download.COUNT)

def train():
    try:
        warnings.warn("mine")
    except UserWarning:
        logging.info("raised")
    print(sklearn.get_config()["transform_output"], pandas.Series([1 / 3]).to_string(), numpy.geterr())
    print(numpy.array([1 / 3]), decimal.Decimal(1) / 3, sys.getrecursionlimit())
    print(options.RATE, options.TABLE.sum(), options.NESTED, options.is_unset(), loader.ROWS)
    print("plugin" in sys.modules)

open("function", "wb").write(pack(train, {}, "loss", "0", {}).content)
train()
"""


def test_a_function_prints_in_a_trial_what_it_prints_when_called(tmp_path, monkeypatch):
    (tmp_path / "options.py").write_text(
        "RATE, TABLE, NESTED, UNSET = 0.1, None, {'depth': 1}, []\n"
        "def is_unset(value=UNSET): return value is UNSET"
    )
    (tmp_path / "loader.py").write_text("def load(count):\n    global ROWS\n    ROWS = range(count)")
    (tmp_path / "plugin.py").touch()
    (tmp_path / "download.py").write_text("COUNT = 7\nprint('once', file=open('downloads', 'a'))")
    (tmp_path / "script.py").write_text(SCRIPT)
    monkeypatch.setenv("TUNERY_PARAMS", "{}")

    called, tried = (
        subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, text=True)
        for arguments in (["script.py"], ["-P", "-m", "tunery.trial", "function"])
    )

    assert tried == called
    assert called.startswith("INFO! raised\npandas 0    0.33 {'divide': 'raise'")
    assert called.endswith("[0.3] 0.333 4321\n0.5 2.0 {'depth': 9} True range(0, 7)\nTrue\n")
    assert (tmp_path / "downloads").read_text() == "once\n"


@pytest.mark.parametrize("is_imported_late", [False, True])
async def test_each_point_draws_its_own_numbers_and_the_same_ones_again(trials, is_imported_late):
    script = f"""
        import random{"" if is_imported_late else ", numpy"}
        def train(x):
            return {{"draws": [random.random(), __import__("numpy").random.rand()]}}
    """
    trials.define(script, seeds=seeds_of_search(1))

    one, other, again = [json.loads((await trials.run(x=x)).result["draws"]) for x in (1, 2, 1)]
    repeat = json.loads((await trials.run({"TUNERY_SEED": "5"}, x=1)).result["draws"])

    assert one == again
    assert len({*one, *other, *repeat}) == 6


def test_without_a_seed_the_scripts_own_decide(monkeypatch):
    import random

    import numpy

    def seeds(number):
        random.seed(number)
        numpy.random.seed(number)
        return [seeds_of_search(None)[name] for name in ("random", "numpy.random")]

    assert seeds(1) == seeds(1)
    assert not set(seeds(1)) & set(seeds(2))

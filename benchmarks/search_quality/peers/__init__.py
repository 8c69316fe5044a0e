"""Other optimizers, with their default settings, each library in an environment of its own.

An optimizer is made from the parameters and a seed, and for learning curves the number of `epochs`.
`ask(count)` returns points, numbered from 0 in the order they were asked for. `report(number, epoch, loss)`
says whether to stop one. `tell(number, loss)` ends one, and a loss of None is a failure.

Only Tunery is told which parameters are conditional. The others model a fixed set of parameters best.
"""

import pickle
import subprocess
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

VERSIONS = {
    "optuna": "5.1.0",
    "hebo": "0.3.6",
    "syne-tune": "0.16.0",
    "hyperopt": "0.3.0",
    "scikit-optimize": "0.10.2",
    "tunery": "0.1.0",
}
"""By package, which is also the name of its environment. A run is kept under this version."""


class Peer(NamedTuple):
    package: str
    target: str
    options: dict


PEERS = {
    "random": Peer("optuna", "optuna_studies:Optuna", {"sampler": "RandomSampler"}),
    "optuna-tpe": Peer("optuna", "optuna_studies:Optuna", {"sampler": "TPESampler"}),
    "optuna-gp": Peer("optuna", "optuna_studies:Optuna", {"sampler": "GPSampler"}),
    "optuna-hyperband": Peer("optuna", "optuna_studies:Optuna", {"sampler": "TPESampler", "prunes": True}),
    "hebo": Peer("hebo", "hebo_search:Hebo", {}),
    "ashacqr": Peer("syne-tune", "ashacqr:AshaCqr", {}),
    "hyperopt": Peer("hyperopt", "libraries:Hyperopt", {}),
    "skopt": Peer("scikit-optimize", "libraries:Skopt", {}),
    "released-gp": Peer("tunery", "released:Released", {}),
    "released-gp-asha": Peer("tunery", "released:Released", {"stops": True}),
    "released-random-asha": Peer("tunery", "released:Released", {"algorithm": "random", "stops": True}),
}


@cache
def _process(python):
    command = [python, "-m", __name__]
    return subprocess.Popen(
        command, cwd=Path(__file__).parents[3], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )


class Remote:
    """A peer in the process of its environment, which holds one optimizer at a time."""

    def __init__(self, environments, name, parameters, seed, **options):
        peer = PEERS[name]
        self._process = _process(environments.absolute() / peer.package / "bin" / "python")
        self._call("make", peer, parameters, seed, options)
        self.ask, self.report, self.tell = (partial(self._call, each) for each in ("ask", "report", "tell"))

    def _call(self, *request):
        self._process.stdin.write(pickle.dumps(request))
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

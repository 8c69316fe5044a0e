"""A controller's side of the Suggestion service, for algorithms whose trials build on one another."""

from dataclasses import dataclass

import grpc

from tests.support.suggestions import experiment, points_of, request, trial
from tunery_proto import api_pb2 as api


def nas_experiment(algorithm, layers, operations, settings=None, **options):
    """`operations` maps each operation type to its parameters."""
    config = {
        "graph_config": {"num_layers": layers, "input_sizes": [8, 8, 1], "output_sizes": [10]},
        "operations": {
            "operation": [
                {"operation_type": kind, "parameter_specs": {"parameters": parameters}}
                for kind, parameters in operations.items()
            ]
        },
    }
    return experiment(algorithm, [], settings, nas_config=config, **options)


class Saving:
    """A stub for trials that each leave a checkpoint on the volume that the service has under Katib."""

    def __init__(self, stub, volume):
        self._stub, self._volume = stub, volume
        self.ValidateAlgorithmSettings = stub.ValidateAlgorithmSettings

    def GetSuggestions(self, asked, **options):
        if asked.experiment.spec.algorithm.algorithm_name == "pbt" and not asked.accepts_fewer:
            for each in asked.trials:
                folder = self._volume / asked.experiment.name / each.name
                if not (folder / "weights").exists():
                    folder.mkdir(parents=True, exist_ok=True)
                    (folder / "weights").touch()
        return self._stub.GetSuggestions(asked, **options)


@dataclass
class Run:
    """One suggestion, and what has become of it."""

    name: str
    point: dict
    labels: dict
    score: object = None
    condition: str = "RUNNING"


class Caller:
    """Katib's controller gets no labels back and leaves out trials without metrics. Ours accepts fewer."""

    def __init__(self, stub, experiment, *, katib):
        self.stub, self.katib = stub, katib
        self.experiment = api.Experiment()
        self.experiment.CopyFrom(experiment)
        self.runs = []
        self.exchanges = []
        """Every request with its reply."""

    @property
    def running(self):
        return [run for run in self.runs if run.condition == "RUNNING"]

    def start(self, count=1):
        """Ask for trials, and return those that were started."""
        trials = []
        for number, run in enumerate(self.runs):
            if not (self.katib and run.condition == "METRICSUNAVAILABLE"):
                trials.append(trial(number, run.point, run.score, run.condition))
                trials[-1].name = run.name
                trials[-1].spec.labels.update({} if self.katib else run.labels)
        asked = request(self.experiment, trials, count, first=len(self.runs), accepts_fewer=not self.katib)
        try:
            self.reply = reply = self.stub.GetSuggestions(asked)
        except grpc.RpcError as error:
            if self.katib and self.running and error.code() == grpc.StatusCode.UNAVAILABLE:
                return []
            raise
        self.exchanges.append((asked, reply))
        assert len(reply.parameter_assignments) == count or (not self.katib and reply.shortfall.message)

        own = self.experiment.spec.algorithm.algorithm_settings
        settings = {each.name: each.value for each in (*own, *reply.algorithm.algorithm_settings)}
        del own[:]
        own.extend(api.AlgorithmSetting(name=name, value=value) for name, value in settings.items())
        first = len(self.runs)
        for point, entry in zip(points_of(reply), reply.parameter_assignments, strict=True):
            self.runs.append(Run(entry.trial_name or f"trial-{len(self.runs)}", point, dict(entry.labels)))
        return self.runs[first:]

    def play(self, objective, budget, parallel=1, rng=None):
        """The objective gives a run's score, or a condition. With `rng`, trials end one at a time, by lot."""
        while len(self.runs) < budget or self.running:
            if wanted := min(parallel - len(self.running), budget - len(self.runs)):
                self.start(wanted)
            if not self.running:
                break
            for run in [rng.choice(self.running)] if rng else self.running:
                result = objective(run)
                ended = result in ("FAILED", "KILLED", "METRICSUNAVAILABLE")
                run.score, run.condition = (None, result) if ended else (result, "SUCCEEDED")
        return self.runs

"""The `callbacks` of `tune`, which are called with each trial that ends."""

import inspect
from collections.abc import Callable, Iterable, Sequence

from tunery.backends.client import Observer
from tunery.errors import InvalidInput
from tunery.sdk.background import Errands
from tunery.sdk.results import FilesIn, TrialResult, trial_result
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.trial import Trial
from tunery.spec.search.values import Choices

Callback = Callable[[TrialResult], object]


def checked_callbacks(callbacks: Iterable[Callback] | None) -> list[Callback]:
    listed = list(callbacks) if isinstance(callbacks, Iterable) else [] if callbacks is None else [None]
    for each in listed:
        try:
            inspect.signature(each).bind(None)
        except ValueError:
            continue  # A built-in may not tell its signature.
        except TypeError:
            raise InvalidInput(
                "callbacks: expected a list of functions that each take one finished trial, such as "
                f"[lambda trial: print(trial.metrics)], got {callbacks!r:.80}. A framework's callback goes "
                "to its own fit or train"
            ) from None
    return [each for each in listed if each is not None]


class CallbackCalls:
    """They run in the caller's thread, where they hold up no trial and may use a `Client`."""

    def __init__(self, callbacks: Sequence[Callback], choices: Choices, stop: Callable[[], None]) -> None:
        self._callbacks, self._choices, self._stop = callbacks, choices, stop
        self._has_stopped = False
        self.errands = Errands()

    def observer(self, other: Observer, files_in: FilesIn) -> Observer:
        def finished(experiment: Experiment, trial: Trial) -> None:
            self.errands.put(lambda: self._call(trial_result(experiment, trial, self._choices, files_in)))

        return _Relay(other, finished)

    def _call(self, trial: TrialResult) -> None:
        answers = [each(trial) for each in self._callbacks]
        # A comparison may give NumPy's bool, and a call that only writes may give a count.
        if not self._has_stopped and any(
            type(each).__name__ in ("bool", "bool_") and each for each in answers
        ):
            self._has_stopped = True
            self._stop()


class _Relay(Observer):
    """Tells another observer all, and `finished` of each trial too."""

    def __init__(self, other: Observer, finished: Callable[[Experiment, Trial], None]) -> None:
        self._other, self._finished = other, finished

    def notice(self, text: str) -> None:
        self._other.notice(text)

    def experiment_changed(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self._other.experiment_changed(experiment)

    def trial_finished(self, trial: Trial) -> None:
        self._other.trial_finished(trial)
        self._finished(self._experiment, trial)

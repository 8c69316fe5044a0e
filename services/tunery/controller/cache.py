"""What the controller keeps in memory about each experiment. All of it can be learnt again after a crash."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

from tunery.controller.backend import Backend, ExperimentKey, WaitReason
from tunery.controller.remote import wire
from tunery.controller.remote.channels import Channels
from tunery.controller.remote.transport import Encoded, HistoryTransport, bytes_of
from tunery.controller.rules import revisions
from tunery.controller.rules.experiment_rules import Verdict
from tunery.controller.rules.ledger import Ledger
from tunery.spec.model.experiment import Experiment, TrialTemplate
from tunery.spec.model.status import ServiceAddresses
from tunery.spec.model.trial import EarlyStoppingRule, Trial
from tunery_algorithms.history.curves import Curve
from tunery_proto import api_pb2 as api


@dataclass
class ServiceState:
    """What the experiment's services have said since it last started."""

    validated: bool = False
    exhausted: bool = False
    failure: Verdict | None = None
    settings: dict[str, str] = field(default_factory=dict)
    rules: list[EarlyStoppingRule] = field(default_factory=list)
    suggestion_wait: WaitReason | None = None
    stopping_wait: WaitReason | None = None
    timeouts: int = 0
    put_off_since: float | None = None


class ExperimentCache:
    def __init__(self, experiment: Experiment, channels: Channels) -> None:
        self.uid = experiment.metadata.uid
        self.revision = experiment.revision
        self.channels = channels
        self.lock = asyncio.Lock()
        """Held while trials are counted or created, so that neither sees the other half done."""
        self.loaded = False
        self.trials_woken = False
        """Whether the trials that an earlier process left unfinished have been woken."""
        self.outage_recorded = False
        self.ledger = Ledger(resource_name=experiment.resource_name, revision=self.revision)
        self.unmarked: set[str] = set()
        """The trials whose status does not yet say what the present revision means for them."""
        self.unmarked_woken = False
        self.service_state = ServiceState()
        self.template: TrialTemplate | None = None
        """Set once the experiment has been admitted."""
        self.written_template: TrialTemplate | None = None
        """What that was made from."""
        self.addresses: ServiceAddresses | None = None
        """Set while the services run and the experiment may grow."""
        self.concluding = 0
        """How many trials have ended, and are being scored right now."""
        self.deleting: set[str] = set()
        """The trials that were woken to delete themselves."""
        self.refused_wishes: dict[int, str] = {}
        """By the number of a wish, why no trial can be made for it."""
        self._last_recorded: dict[str, Trial] = {}
        self._history: dict[str, Encoded] = {}
        self._compared: dict[str, Encoded] = {}
        """The history without its discarded trials: a stopper may read a curve whatever its state."""
        self._wished: set[str] = set()
        self.to_suggestion = HistoryTransport(self._history, not_suggested=self._wished)
        self.to_stopping = HistoryTransport(self._compared)

    def admitted(self, experiment: Experiment) -> Experiment | None:
        """The experiment with its template at hand."""
        spec = experiment.spec.model_copy(update={"trial_template": self.template})
        return experiment.model_copy(update={"spec": spec}) if self.template else None

    def record(self, trial: Trial) -> bool:
        """Take note of a new or changed trial. Returns whether the experiment should be looked at."""
        # Each reconcile of a trial records it several times, mostly unchanged.
        if trial is self._last_recorded.get(trial.name):
            return False
        if trial.status.outcome:
            self._last_recorded.pop(trial.name, None)
        else:
            self._last_recorded[trial.name] = trial
        changed = self.ledger.record(trial)
        if changed and not trial.repeats:
            # A short trial ends before any service is told that it has begun.
            encoded = _encoded(trial) if trial.status.outcome else partial(_encoded, trial)
            self._history[trial.name] = self._compared[trial.name] = encoded
            if trial.status.is_discarded:
                del self._compared[trial.name]
            # Its point has not been tried with the present program.
            if trial.status.superseded:
                del self._history[trial.name]
            if trial.spec.wish:
                self._wished.add(trial.name)
            self._note(trial.name)
        return changed

    def record_curve(self, trial: Trial, curve: Curve) -> None:
        """Of a running trial. An ended one has its curve in its result."""
        encoded = _encoded(trial, curve)
        if bytes_of(self._history.get(trial.name, encoded)) != encoded:
            self._history[trial.name] = encoded
            self.to_suggestion.note(trial.name)

    def remove(self, trial_name: str) -> None:
        self.ledger.remove(trial_name)
        self._last_recorded.pop(trial_name, None)
        self._history.pop(trial_name, None)
        self._compared.pop(trial_name, None)
        self._wished.discard(trial_name)
        self.unmarked.discard(trial_name)
        self._note(trial_name)
        self.deleting.discard(trial_name)

    def _note(self, trial_name: str) -> None:
        self.to_suggestion.note(trial_name)
        self.to_stopping.note(trial_name)


def _encoded(trial: Trial, curve: Curve = ()) -> bytes:
    """That takes a tenth of the memory, and a request is then a concatenation."""
    return api.GetSuggestionsRequest(trials=[wire.trial_message(trial, curve)]).SerializeToString()


class ExperimentCaches:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._by_key: dict[ExperimentKey, ExperimentCache] = {}

    def get(self, key: ExperimentKey) -> ExperimentCache | None:
        return self._by_key.get(key)

    async def of(self, experiment: Experiment) -> ExperimentCache:
        """The experiment's cache, with all of its stored trials in it."""
        key, uid = ExperimentKey.of(experiment), experiment.metadata.uid
        if key in self._by_key and self._by_key[key].uid != uid:
            await self.drop(key)
        if key in self._by_key and self._by_key[key].revision != experiment.revision:
            # The caller's copy may be the older one.
            experiment = await self._backend.documents.experiment(key) or experiment
        if (old := self._by_key.get(key)) and old.revision != experiment.revision:
            old.addresses = None
            self._by_key[key] = ExperimentCache(experiment, old.channels)
            self._by_key[key].outage_recorded = old.outage_recorded
        if key not in self._by_key:
            self._by_key[key] = ExperimentCache(experiment, Channels(self._backend.open_channel))
        cache = self._by_key[key]
        if not cache.loaded:
            async with cache.lock:
                if not cache.loaded:
                    async for trial in self._backend.documents.trials(experiment):
                        cache.record(trial)
                        if revisions.marked(experiment, trial) != trial.status:
                            cache.unmarked.add(trial.name)
                    cache.loaded = True
        return cache

    async def drop(self, key: ExperimentKey) -> None:
        if cache := self._by_key.pop(key, None):
            cache.addresses = None
            await cache.channels.close()

    async def close(self) -> None:
        for key in list(self._by_key):
            await self.drop(key)

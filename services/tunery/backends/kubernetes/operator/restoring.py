"""Takes over trials that were created from saved copies, and saves finished trials' statuses for that."""

from contextlib import suppress

from tunery.backends.kubernetes.api.http import AlreadyExists, Api
from tunery.backends.kubernetes.api.resources import (
    DB_MANAGER_ANNOTATION,
    EXPERIMENTS,
    TRIAL_FINALIZER,
    TRIALS,
    Object,
    is_deleting,
    owners,
)
from tunery.backends.kubernetes.objects import parsing
from tunery.backends.kubernetes.objects.finalizers import patch_metadata, with_finalizer, without_finalizer
from tunery.backends.kubernetes.objects.naming import digest, owner_reference
from tunery.backends.kubernetes.objects.ownership import ORIGIN, is_restored, operator_of, origin
from tunery.backends.kubernetes.objects.pods import pick
from tunery.backends.kubernetes.objects.saved_status import (
    SAVED_STATUS,
    annotation_for,
    saved_status,
    trial_needs_saving,
)
from tunery.backends.kubernetes.operator.documents import ClusterDocuments, trial_key
from tunery.controller.backend import TrialKey
from tunery.errors import Forbidden, InvalidInput, NotFound
from tunery.spec.model.document import Metadata


class Restorer:
    def __init__(self, api: Api, release: str, documents: ClusterDocuments) -> None:
        self._api = api
        self._release = release
        self._documents = documents
        self._trials = documents.stored_trials
        self._collected: dict[TrialKey, Object] = {}

    def has_work(self, before: Object | None, after: Object | None) -> bool:
        """Called with each change of a trial."""
        found = after or before or {}
        key = trial_key(found)
        if not is_restored(found, self._documents.experiments.get(*key.experiment)):
            return after is not None and trial_needs_saving(after)
        # Its saved owner does not exist, so the garbage collector has deleted it. Nobody meant that.
        if after is None and owners(found):
            self._collected[key] = found
        return True

    async def reconcile(self, key: TrialKey) -> None:
        found = self._trials.get(key.experiment.namespace, key.name)
        experiment = self._documents.experiments.get(*key.experiment)
        with suppress(NotFound):
            if found is None:
                await self._create_again(key)
            elif experiment and operator_of(experiment) not in (None, self._release):
                pass
            elif not is_restored(found, experiment):
                await self._save(found)
            elif owners(found) or is_deleting(found):
                await self._discard(found)
            elif experiment and not is_deleting(experiment):
                await self._take_over(found, experiment)

    async def _save(self, found: Object) -> None:
        if trial_needs_saving(found) and not is_deleting(found):
            metadata, notes = found["metadata"], {SAVED_STATUS: annotation_for(found)}
            if origin(found) is None and len(self._trials.namesakes(metadata["name"])) == 1:
                notes[ORIGIN] = metadata["namespace"]
            self._trials.wrote(await patch_metadata(self._api, TRIALS, found, {"annotations": notes}))

    async def _discard(self, found: Object) -> None:
        """The object alone: its points stay."""
        metadata = found["metadata"]
        if change := without_finalizer(found, TRIAL_FINALIZER):
            await patch_metadata(self._api, TRIALS, found, change)
        await self._api.delete(TRIALS, metadata["namespace"], metadata["name"], uid=metadata["uid"])

    async def _create_again(self, key: TrialKey) -> None:
        if found := self._collected.get(key):
            # Forbidden means that its namespace is being deleted.
            with suppress(AlreadyExists, Forbidden, NotFound, InvalidInput):
                self._trials.wrote(await self._api.create(TRIALS, _bare(found)))
            del self._collected[key]

    async def _take_over(self, found: Object, experiment: Object) -> None:
        owner = Metadata(name=experiment["metadata"]["name"], uid=experiment["metadata"]["uid"])
        owned = {"ownerReferences": [owner_reference(EXPERIMENTS, owner)]}
        namespace, name = found["metadata"]["namespace"], found["metadata"]["name"]
        status = found.get("status") or saved_status(found)
        saved = parsing.read_trial(found | {"status": status}).status
        if saved.stop and not status:  # It cannot be read, and the controller will fail it for that.
            self._trials.wrote(await patch_metadata(self._api, TRIALS, found, owned))
            return
        if not saved.outcome or saved.is_interrupted:
            # It runs again under a new name, since the old one has points of attempts that are not known.
            again = _bare(found)
            again["metadata"] |= owned | {"finalizers": [TRIAL_FINALIZER]}
            again["metadata"]["name"] = f"{owner.name}-{digest(f'{owner.uid}/{name}')[:8]}"
            notes = again["metadata"].get("annotations", {}) | {
                ORIGIN: namespace,
                DB_MANAGER_ANNOTATION: self._release,
            }
            again["metadata"]["annotations"] = {
                key: text for key, text in notes.items() if key != SAVED_STATUS
            }
            with suppress(AlreadyExists):
                self._trials.wrote(await self._api.create(TRIALS, again))
            await self._discard(found)
            return
        if not found.get("status"):
            found = await self._api.patch(TRIALS, namespace, name, {"status": status}, subresource="status")
        notes = {SAVED_STATUS: annotation_for(found), DB_MANAGER_ANNOTATION: self._release}
        change = with_finalizer(found, TRIAL_FINALIZER) | owned | {"annotations": notes}
        self._trials.wrote(await patch_metadata(self._api, TRIALS, found, change))


def _bare(found: Object) -> Object:
    """With no owner and no finalizer."""
    metadata = pick(found["metadata"], ("name", "namespace", "labels", "annotations"))
    return {
        "apiVersion": TRIALS.api_version,
        "kind": TRIALS.kind,
        "metadata": metadata,
        "spec": found["spec"],
    }

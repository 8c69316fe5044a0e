"""Which of a manifest's experiments is meant."""

from tunery.errors import InvalidInput
from tunery.spec.files.manifest import Manifest
from tunery.spec.model.experiment import Experiment


def choose(manifest: Manifest, name: str | None) -> Experiment:
    meant = [each for each in manifest.experiments if name in (None, each.metadata.name)]
    if len(meant) != 1:
        names = ", ".join(each.metadata.name for each in manifest.experiments)
        raise InvalidInput(f"{manifest.path} holds these experiments: {names}; choose one with --name")
    return meant[0]

"""`trialTemplate.outputs`: the relative paths that a trial has to itself, and their place among its files."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from tunery.spec.model.collector import MetricsCollectorSpec
from tunery.spec.model.experiment import Experiment, ExperimentSpec

WORK = PurePosixPath("work")
"""In a trial's folder: what came from its working folder, and cannot be kept under its own name."""
_TAKEN = re.compile(r"output\.log|metrics|checkpoint|config|attempt-\d+(\.partial)?")


class Output(NamedTuple):
    path: PurePosixPath
    is_folder: bool
    """If false, it may be a file or a folder."""


def collected_path(collector: MetricsCollectorSpec) -> PurePosixPath | None:
    """The collector's path, if it is relative."""
    path = PurePosixPath(collector.path.path) if collector.path else None
    return path if path and path.parts and not path.is_absolute() else None


def outputs(spec: ExperimentSpec) -> list[Output]:
    """Those that are stated, and the first folder of a relative collector path. None is inside another."""
    found: dict[PurePosixPath, bool] = {}
    for text in spec.trial_template.outputs or ():
        found[PurePosixPath(text)] = text.endswith("/")
    if path := collected_path(collector := spec.metrics_collector_spec):
        found[PurePosixPath(path.parts[0])] = len(path.parts) > 1 or collector.path_kind == "Directory"
    holders = {parent for path in found for parent in path.parents}
    return [
        Output(path, is_folder or path in holders)
        for path, is_folder in found.items()
        if found.keys().isdisjoint(path.parents)
    ]


def kept_at(path: PurePosixPath) -> PurePosixPath:
    """Where an output, or a path in one, is in the trial's folder."""
    return WORK / path if _TAKEN.fullmatch(path.parts[0]) else path


def needs_trial_folder(spec: ExperimentSpec) -> bool:
    """Whether a trial's files must outlive its pod."""
    return bool(spec.trial_template.resumable or outputs(spec))


def needs_volume(experiment: Experiment) -> bool:
    """Whether, on a cluster, its trials mount the experiment's volume."""
    return bool(experiment.checkpoint_dir) or needs_trial_folder(experiment.spec)

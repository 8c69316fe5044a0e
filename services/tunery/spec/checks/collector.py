"""Whether the metrics collector can work as it is described."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from tunery.errors import InvalidInput
from tunery.spec.model.collector import MetricsCollectorSpec, MetricsSource
from tunery.spec.model.experiment import ExperimentSpec
from tunery.spec.model.metrics_format import compile_metrics_format
from tunery.spec.model.scalars import shown
from tunery.spec.model.workload_kinds import is_job, replica_field
from tunery_algorithms.faults import Fault

PATH = "spec.metricsCollectorSpec"


def collector_faults(spec: ExperimentSpec) -> Iterator[Fault]:
    collection = spec.metrics_collector_spec
    kind, source = collection.kind, collection.source or MetricsSource()
    workload = spec.trial_template.trial_spec or {}
    has_pod_template = is_job(workload) or replica_field(workload)
    if collection.adds_container and workload.get("kind") and not has_pod_template:
        yield Fault(
            f"{PATH}.collector.kind",
            f"{kind} adds a container to the trial's pod template, and a {workload['kind']} has none inline: "
            "use StdOut or Push",
        )
    yield from _custom_faults(collection)
    yield from _file_faults(collection)
    if source.http_get and not source.http_get.path.startswith("/"):
        yield Fault(f"{PATH}.source.httpGet.path", f"must begin with /, got {shown(source.http_get.path)}")
    for index, pattern in enumerate(collection.patterns):
        try:
            compile_metrics_format(pattern)
        except InvalidInput as error:
            yield Fault(f"{PATH}.source.filter.metricsFormat[{index}]", str(error))


def _custom_faults(collection: MetricsCollectorSpec) -> Iterator[Fault]:
    path = f"{PATH}.collector.customCollector"
    kind, container = collection.kind, collection.collector.custom_collector
    if not collection.needs_custom_container:
        if container:
            yield Fault(path, f"is not used by the kind {kind}: set kind to Custom, or remove it")
    elif not container:
        yield Fault(path, "is missing: the kind Custom needs a container, with its name and image")
    else:
        yield from (
            Fault(f"{path}.{key}", "is missing: add it")
            for key in ("name", "image")
            if not container.get(key)
        )


def _file_faults(collection: MetricsCollectorSpec) -> Iterator[Fault]:
    kind, file, wanted = collection.kind, collection.path, collection.path_kind
    if file is None:
        return
    path = f"{PATH}.source.fileSystemPath"
    is_relative = not file.path.startswith("/")
    if is_relative and (collection.needs_custom_container or file.path.startswith("~")):
        yield Fault(
            f"{path}.path", f"must be absolute, as in /var/log/katib/metrics.log, got {shown(file.path)}"
        )
    elif not PurePosixPath(file.path).parts:
        yield Fault(f"{path}.path", f"{shown(file.path)} names nothing in the working folder: add a name")
    elif "*" in file.path and kind == "TensorFlowEvent":
        yield Fault(f"{path}.path", "event files are found at any depth: name the folder above the `*`")
    elif is_relative and "*" in PurePosixPath(file.path).parts[0]:
        yield Fault(
            f"{path}.path",
            f"{shown(file.path)} would match other trials' files too: begin with a folder that has no `*`, "
            "as in logs/*.csv",
        )
    elif any("**" in part for part in file.path.split("/") if part != "**") or file.path.endswith("**"):
        yield Fault(
            f"{path}.path", "`**` stands for any folders: put it between slashes, as in logs/**/a.csv"
        )
    elif ".." in file.path.split("/") or "\0" in file.path:
        yield Fault(f"{path}.path", f"{shown(file.path)} must name the place directly, without `..`")
    elif file.kind == wanted == "File" and file.path.endswith("/"):
        yield Fault(f"{path}.path", f"{shown(file.path)} is a folder: add the file's name")
    elif not (collection.folder or "").strip("/"):
        yield Fault(f"{path}.path", "a volume is mounted at its folder, which therefore cannot be /: add one")
    if file.kind != wanted:
        yield Fault(f"{path}.kind", f"the collector {kind} reads a {wanted}, got {file.kind}")
    if file.format in ("JSON", "CSV") and kind == "TensorFlowEvent":
        yield Fault(f"{path}.format", "event files have a format of their own: remove it")
    if file.format in ("JSON", "CSV") and collection.patterns:
        yield Fault(f"{PATH}.source.filter", "is for text: remove it, or set the format to TEXT")

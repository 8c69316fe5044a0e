"""Whether the metrics collector can work as it is described."""

from collections.abc import Iterator

from tunery.spec.model.collector import MetricsCollectorSpec, MetricsSource
from tunery.spec.model.experiment import ExperimentSpec
from tunery.spec.model.scalars import shown
from tunery.spec.model.workload_kinds import is_job, replica_field
from tunery_algorithms.faults import Fault

PATH = "spec.metricsCollectorSpec"
_IN_THE_POD = ("File", "TensorFlowEvent", "PrometheusMetric", "Custom")
"""The collectors that need a container added to the trial's pod."""


def collector_faults(spec: ExperimentSpec) -> Iterator[Fault]:
    collection = spec.metrics_collector_spec
    kind, source = collection.collector.kind, collection.source or MetricsSource()
    workload = spec.trial_template.trial_spec or {}
    if kind in _IN_THE_POD and workload.get("kind") and not (is_job(workload) or replica_field(workload)):
        yield Fault(
            f"{PATH}.collector.kind",
            f"{kind} adds a container to the trial's pod template, and a {workload['kind']} has none inline: "
            "use StdOut or Push",
        )
    yield from _custom_faults(collection)
    yield from _file_faults(kind, source)
    if source.http_get and not source.http_get.path.startswith("/"):
        yield Fault(f"{PATH}.source.httpGet.path", f"must begin with /, got {shown(source.http_get.path)}")
    for index, pattern in enumerate(source.filter.metrics_format if source.filter else ()):
        if problem := _pattern_problem(pattern):
            yield Fault(f"{PATH}.source.filter.metricsFormat[{index}]", problem)


def _custom_faults(collection: MetricsCollectorSpec) -> Iterator[Fault]:
    path = f"{PATH}.collector.customCollector"
    kind, container = collection.collector.kind, collection.collector.custom_collector
    if kind != "Custom":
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


def _file_faults(kind: str, source: MetricsSource) -> Iterator[Fault]:
    file = source.file_system_path
    if file is None or kind not in ("File", "TensorFlowEvent", "Custom"):
        return
    path = f"{PATH}.source.fileSystemPath"
    folder = file.path if file.kind == "Directory" else file.path.rpartition("/")[0]
    if not file.path.startswith("/"):
        yield Fault(
            f"{path}.path", f"must be absolute, as in /var/log/katib/metrics.log, got {shown(file.path)}"
        )
    elif ".." in file.path.split("/") or "\0" in file.path:
        yield Fault(f"{path}.path", f"{shown(file.path)} must name the place directly, without `..`")
    elif not folder.strip("/"):
        yield Fault(f"{path}.path", "a volume is mounted at its folder, which therefore cannot be /: add one")
    elif file.kind == "File" and file.path.endswith("/") and kind != "TensorFlowEvent":
        yield Fault(f"{path}.path", f"{shown(file.path)} is a folder: add the file's name")
    wanted = {"File": "File", "TensorFlowEvent": "Directory"}.get(kind, file.kind)
    if file.kind != wanted:
        yield Fault(f"{path}.kind", f"the collector {kind} reads a {wanted}, got {file.kind}")
    if file.format == "JSON" and kind == "TensorFlowEvent":
        yield Fault(f"{path}.format", "event files have a format of their own: remove it")
    if file.format == "JSON" and source.filter:
        yield Fault(f"{PATH}.source.filter", "is for text: remove it, or set the format to TEXT")


def _pattern_problem(pattern: str) -> str:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        groups = re2.compile(pattern, options).groups
    except re2.error as error:
        said = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        return f"is not a regular expression in Go's syntax, which has no look-around: {said[:200]}"
    if groups < 2:
        return f"needs two groups, the name and the value, as in (loss)=(\\S+); {shown(pattern)} has {groups}"
    return ""

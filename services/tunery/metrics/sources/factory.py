"""From a collector's spec to its source of points."""

from collections.abc import Sequence
from pathlib import Path

from tunery.metrics.formats.lines import LineParser
from tunery.metrics.source import PointSource
from tunery.metrics.sources.file import FileSource
from tunery.metrics.sources.matching_files import MatchingFiles
from tunery.metrics.sources.tfevent import EventSource
from tunery.spec.model.collector import MetricsCollectorSpec, split_file_path


def open_source(
    spec: MetricsCollectorSpec,
    metric_names: Sequence[str],
    *,
    step_metric_name: str | None = None,
    path: Path | None = None,
    port: int | None = None,
) -> PointSource | None:
    """The source, or None where the trial or its own collector reports the points.

    `path` and `port` replace the spec's. For StdOut, `path` is the file that holds the process's output.
    Where the spec's path holds a `*`, `path` ends as it does from there on.
    """
    kind = spec.kind
    if not spec.is_read_by_tunery:
        return None
    if spec.endpoint:
        # Imported on demand: it brings HTTP, TLS and Prometheus's client, which most runs never need.
        from tunery.metrics.sources.prometheus import PrometheusSource
        from tunery.metrics.sources.scraping import Endpoint

        return PrometheusSource(Endpoint(spec.endpoint, port), metric_names, step_metric_name)
    declared = spec.path.path if spec.path else ""
    if path is None and not declared:
        raise ValueError(f"a {kind} source needs a path")
    path = path or Path(declared)
    if kind == "TensorFlowEvent":
        return EventSource(path, metric_names, known_as=declared)

    def open_file(file: Path) -> FileSource:
        parser, hint = LineParser(spec, metric_names, step_metric_name), format_hint(spec, metric_names[0])
        return FileSource(kind, file, parser, hint, may_be_rewritten=kind == "File")

    if "*" in declared:
        pattern = split_file_path(declared)[1]
        return MatchingFiles(kind, path.parents[pattern.count("/")], pattern, open_file, metric_names)
    return open_file(path)


def format_hint(spec: MetricsCollectorSpec, name: str) -> str:
    """How to write a metric in this spec's format of lines, unless that is the default one."""
    if spec.reads_json_lines:
        return f'write lines such as `{{"{name}": 0.93}}`'
    if spec.reads_csv:
        return f"write a header with the column `{name}`, and then a row for each evaluation"
    if spec.patterns:
        return (
            "only what matches metricsFormat is read: its first group is the name, and its second the value"
        )
    return ""

"""Where a trial's metrics come from: `spec.metricsCollectorSpec`."""

from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from tunery.spec.model.document import Section
from tunery.spec.model.embedded import Embedded
from tunery.spec.model.scalars import WHOLE, Name, Text, any_spelling

CollectorKind = Literal["StdOut", "File", "TensorFlowEvent", "PrometheusMetric", "Push", "Custom"]
PathKind = Literal["File", "Directory"]
FileFormat = Literal["TEXT", "JSON", "CSV"]
Scheme = Literal["HTTP", "HTTPS"]

_DEFAULT_PATHS: dict[str, dict[str, Any]] = {
    "File": {"path": "/var/log/katib/metrics.log", "kind": "File", "format": "TEXT"},
    "TensorFlowEvent": {"path": "/var/log/katib/tfevent/", "kind": "Directory"},
}


def split_file_path(path: str) -> tuple[str, str]:
    """The folder that holds every file which the path may match, and the rest of the path."""
    parts = PurePosixPath(path).parts
    first = next((index for index, part in enumerate(parts) if "*" in part), len(parts) - 1)
    return str(PurePosixPath(*parts[:first])), "/".join(parts[first:])


class Collector(Section):
    # Older releases of Katib call Push "None".
    kind: Annotated[CollectorKind, any_spelling(CollectorKind, none="Push")] = Field(
        default="StdOut",
        description="`StdOut` reads the trial's output, `File` a file, `TensorFlowEvent` TensorBoard's event "
        "files and `PrometheusMetric` an HTTP endpoint. With `Push` the trial reports by itself, and with "
        "`Custom` a container of yours does.",
    )
    custom_collector: Embedded | None = Field(
        default=None, description="For `Custom`: the Kubernetes container to add to the trial's pod."
    )


def _file() -> PathKind:
    """A factory, so that schemas state no default: it depends on the collector."""
    return "File"


class FileSystemPath(Section):
    path: Text = Field(
        default="",
        description="Where the trial writes. By default `/var/log/katib/metrics.log` for `File`, and "
        "`/var/log/katib/tfevent/` for `TensorFlowEvent`. It may be relative to the trial's working folder, "
        "and for `File` it may hold a `*`.",
    )
    kind: Annotated[PathKind, any_spelling(PathKind)] = Field(
        default_factory=_file,
        description="What the path names. By default `Directory` for `TensorFlowEvent`, else `File`.",
    )
    format: Annotated[FileFormat, any_spelling(FileFormat)] | None = Field(
        default=None,
        description="For `File`: lines of text (the default), a JSON object on each line, or CSV.",
    )


class HttpHeader(Section):
    name: Name = Field(description="The header's name.")
    value: Text = Field(default="", description="The header's value.")


class HttpGet(Section):
    path: Text = Field(default="/metrics", description="The path to request.")
    port: Annotated[int, Field(ge=1, le=65535), WHOLE] = Field(
        default=8080, description="The port that the trial listens on."
    )
    host: Text | None = Field(default=None, description="The host to ask; by default the trial's own.")
    scheme: Annotated[Scheme, any_spelling(Scheme)] = Field(default="HTTP", description="How to connect.")
    http_headers: list[HttpHeader] = Field(default_factory=list, description="Sent with each request.")


class MetricsFilter(Section):
    metrics_format: list[Text] = Field(
        default_factory=list,
        max_length=100,
        description="Regular expressions in Go's syntax: group 1 is the metric's name, group 2 its value. "
        "Without them, `name=value`, `name: value` and JSON are read.",
    )


class MetricsSource(Section):
    """Once parsed, the entry that the collector's kind needs is present."""

    file_system_path: FileSystemPath | None = Field(
        default=None, description="For `File`, `TensorFlowEvent` and `Custom`: the file or folder to read."
    )
    http_get: HttpGet | None = Field(default=None, description="For `PrometheusMetric`: the endpoint.")
    filter: MetricsFilter | None = Field(default=None, description="How to find metrics in lines of text.")


class MetricsCollectorSpec(Section):
    # The properties are the one statement of what each kind needs. A docstring would enter the schema.
    collector: Collector = Field(default_factory=Collector, description="What collects the metrics.")
    source: MetricsSource | None = Field(default=None, description="Where it finds them.")

    @model_validator(mode="after")
    def _with_the_source_it_needs(self) -> Self:
        kind = self.kind
        if self.source is None and self.reads_output:
            return self
        source = self.source or MetricsSource()
        derived: dict[str, object] = {}
        if kind in _DEFAULT_PATHS:
            path = source.file_system_path
            stated = path.model_dump(exclude_unset=True, exclude_none=True) if path else {}
            derived["file_system_path"] = FileSystemPath(**_DEFAULT_PATHS[kind] | stated)
        if kind == "PrometheusMetric":
            derived["http_get"] = source.http_get or HttpGet()
        if source.filter and not source.filter.metrics_format:
            derived["filter"] = None
        source = source.model_copy(update=derived)
        self._set_derived(
            source=source if source.file_system_path or source.http_get or source.filter else None
        )
        return self

    @property
    def kind(self) -> CollectorKind:
        return self.collector.kind

    @property
    def reads_output(self) -> bool:
        return self.kind == "StdOut"

    @property
    def reads_path(self) -> bool:
        return self.kind in ("File", "TensorFlowEvent", "Custom")

    @property
    def reads_endpoint(self) -> bool:
        return self.kind in ("PrometheusMetric", "Custom")

    @property
    def needs_sidecar(self) -> bool:
        """On a cluster, Tunery's own container reads the points, inside the trial's pod."""
        return self.kind in ("File", "TensorFlowEvent", "PrometheusMetric")

    @property
    def needs_custom_container(self) -> bool:
        return self.kind == "Custom"

    @property
    def adds_container(self) -> bool:
        return self.needs_sidecar or self.needs_custom_container

    @property
    def is_read_by_tunery(self) -> bool:
        """Otherwise the trial, or a container of the user's, must send every point to the DB manager."""
        return self.reads_output or self.needs_sidecar

    @property
    def trial_may_push(self) -> bool:
        """`tunery.report` calls the DB manager wherever it has no stream of lines to write to."""
        return not (self.reads_output or self.file_takes_reports)

    @property
    def file_takes_reports(self) -> bool:
        """A CSV file, and one at a place that the program has chosen, are the program's alone to write."""
        if self.kind != "File" or self.path is None:
            return False
        return not self.reads_csv and self.path.path.startswith("/") and "*" not in self.path.path

    @property
    def path(self) -> FileSystemPath | None:
        """The file or folder that is read. One that is stated for a kind that reads none is left out."""
        return self.source.file_system_path if self.source and self.reads_path else None

    @property
    def folder(self) -> str | None:
        """The folder that the trial shares with its collector."""
        if self.path is None:
            return None
        path = self.path.path
        return str(PurePosixPath(path)) if self.path_kind == "Directory" else split_file_path(path)[0]

    @property
    def path_kind(self) -> PathKind | None:
        """What the path must name. Only a Custom collector leaves that to the user."""
        kind: PathKind | None = _DEFAULT_PATHS.get(self.kind, {}).get("kind")
        return (kind or self.path.kind) if self.path else None

    @property
    def endpoint(self) -> HttpGet | None:
        return self.source.http_get if self.source and self.reads_endpoint else None

    @property
    def reads_json_lines(self) -> bool:
        return self.kind == "File" and self.path is not None and self.path.format == "JSON"

    @property
    def reads_csv(self) -> bool:
        return self.kind == "File" and self.path is not None and self.path.format == "CSV"

    @property
    def patterns(self) -> list[str]:
        return self.source.filter.metrics_format if self.source and self.source.filter else []

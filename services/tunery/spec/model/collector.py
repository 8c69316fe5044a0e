"""Where a trial's metrics come from: `spec.metricsCollectorSpec`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from tunery.spec.model.document import Section
from tunery.spec.model.embedded import Embedded
from tunery.spec.model.scalars import WHOLE, Name, Text, any_spelling

CollectorKind = Literal["StdOut", "File", "TensorFlowEvent", "PrometheusMetric", "Push", "Custom"]
PathKind = Literal["File", "Directory"]
FileFormat = Literal["TEXT", "JSON"]
Scheme = Literal["HTTP", "HTTPS"]

_DEFAULT_PATHS: dict[str, dict[str, Any]] = {
    "File": {"path": "/var/log/katib/metrics.log", "kind": "File", "format": "TEXT"},
    "TensorFlowEvent": {"path": "/var/log/katib/tfevent/", "kind": "Directory"},
}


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
        "`/var/log/katib/tfevent/` for `TensorFlowEvent`.",
    )
    kind: Annotated[PathKind, any_spelling(PathKind)] = Field(
        default_factory=_file,
        description="What the path names. By default `Directory` for `TensorFlowEvent`, else `File`.",
    )
    format: Annotated[FileFormat, any_spelling(FileFormat)] | None = Field(
        default=None, description="For `File`: lines of text (the default), or a JSON object on each line."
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
    collector: Collector = Field(default_factory=Collector, description="What collects the metrics.")
    source: MetricsSource | None = Field(default=None, description="Where it finds them.")

    @model_validator(mode="after")
    def _with_the_source_it_needs(self) -> Self:
        kind = self.collector.kind
        if self.source is None and kind == "StdOut":
            return self
        source = self.source or MetricsSource()
        settled: dict[str, object] = {}
        if kind in _DEFAULT_PATHS:
            path = source.file_system_path
            stated = path.model_dump(exclude_unset=True, exclude_none=True) if path else {}
            settled["file_system_path"] = FileSystemPath(**_DEFAULT_PATHS[kind] | stated)
        if kind == "PrometheusMetric":
            settled["http_get"] = source.http_get or HttpGet()
        if source.filter and not source.filter.metrics_format:
            settled["filter"] = None
        source = source.model_copy(update=settled)
        self._set_derived(
            source=source if source.file_system_path or source.http_get or source.filter else None
        )
        return self

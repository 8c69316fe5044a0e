"""Where a trial's metrics come from: `spec.metricsCollectorSpec`."""

from typing import Any, Literal

from pydantic import Field

from tunery.spec.document import Document

CollectorKind = Literal["StdOut", "File", "TensorFlowEvent", "PrometheusMetric", "Push", "Custom"]


class Collector(Document):
    kind: CollectorKind = "StdOut"
    custom_collector: dict[str, Any] | None = None


class FileSystemPath(Document):
    path: str
    kind: Literal["File", "Directory"] = "File"
    format: Literal["TEXT", "JSON"] | None = None


class HttpHeader(Document):
    name: str
    value: str


class HttpGet(Document):
    path: str = "/metrics"
    port: int = 8080
    host: str | None = None
    scheme: Literal["HTTP", "HTTPS"] = "HTTP"
    http_headers: list[HttpHeader] = Field(default_factory=list)


class MetricsFilter(Document):
    metrics_format: list[str] = Field(default_factory=list)


class MetricsSource(Document):
    """Once parsed, the entry that the collector's kind needs is present."""

    file_system_path: FileSystemPath | None = None
    http_get: HttpGet | None = None
    filter: MetricsFilter | None = None


class MetricsCollectorSpec(Document):
    collector: Collector = Field(default_factory=Collector)
    source: MetricsSource | None = None

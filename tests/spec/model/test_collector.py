import pytest

from tunery.spec.model.collector import MetricsCollectorSpec


@pytest.mark.parametrize(
    ("kind", "folder", "port", "sidecar", "may_push"),
    [
        ("StdOut", None, None, False, False),
        ("File", "/logs", None, True, False),
        ("TensorFlowEvent", "/logs/run", None, True, True),
        ("PrometheusMetric", None, 9000, True, True),
        ("Push", None, None, False, True),
        ("Custom", "/logs", 9000, False, True),
    ],
)
def test_each_kind_takes_from_the_source_only_what_it_reads(kind, folder, port, sidecar, may_push):
    source = {"fileSystemPath": {"path": "/logs/run"}, "httpGet": {"port": 9000}}
    spec = MetricsCollectorSpec.model_validate({"collector": {"kind": kind}, "source": source})
    assert (spec.folder, spec.endpoint and spec.endpoint.port) == (folder, port)
    assert (spec.needs_sidecar, spec.trial_may_push) == (sidecar, may_push)

"""The chart's alert rules, evaluated by Prometheus' own tool."""

import json

import yaml

from tests.support.cluster import run
from tests.support.cluster_release import CHART
from tests.support.outside import ROOT

RULES = CHART / "files" / "alerts.yaml"
ALERTS = {
    rule["alert"]: rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]
}
OPERATOR, DB_MANAGER = 'job="tunery-controller"', 'job="tunery-db-manager"'
DELAY = f'tunery_reconcile_delay_seconds_bucket{{{OPERATOR},reconciler="trials",le='
WAITING = f'tunery_experiments_waiting{{{OPERATOR},namespace="team-a",reason='

# By alert: series that are all right, and series that must fire it. There is a sample each minute.
CASES = {
    "TuneryNoOperator": (
        {
            f'tunery_operator_leading{{{OPERATOR},pod="a"}}': "0x90",
            f'tunery_operator_leading{{{OPERATOR},pod="b"}}': "1x90",
        },
        {f"tunery_operator_leading{{{OPERATOR}}}": "1x10 stale"},
    ),
    "TuneryReconcileErrors": (
        {f'tunery_reconcile_errors_total{{{OPERATOR},kind="temporary"}}': "0+9x90"},
        {f'tunery_reconcile_errors_total{{{OPERATOR},kind="internal"}}': "0+1x90"},
    ),
    "TuneryReconcileSlow": (
        {DELAY + '"1"}': "0+9x90", DELAY + '"30"}': "0+9x90", DELAY + '"+Inf"}': "0+9x90"},
        {DELAY + '"1"}': "0x90", DELAY + '"30"}': "0+9x90", DELAY + '"+Inf"}': "0+9x90"},
    ),
    "TuneryExperimentsWaiting": ({WAITING + '"Paused"}': "1x90"}, {WAITING + '"Unschedulable"}': "1x90"}),
    "TuneryPurgesPending": (
        {f"tunery_pending_purges{{{OPERATOR}}}": "0x60 5x30"},
        {f"tunery_pending_purges{{{OPERATOR}}}": "5x90"},
    ),
    "TuneryDatabaseUnavailable": (
        {f'tunery_ready{{{DB_MANAGER},pod="a"}}': "0x90", f'tunery_ready{{{DB_MANAGER},pod="b"}}': "1x90"},
        {f"tunery_ready{{{DB_MANAGER}}}": "1x70 0x20"},
    ),
    "TuneryCallsRefused": (
        {f"tunery_refusals_total{{{DB_MANAGER}}}": "0x75 3x15"},
        {f"tunery_refusals_total{{{DB_MANAGER}}}": "0+5x90"},
    ),
}


def test_each_alert_fires_for_its_fault_and_not_otherwise(tmp_path):
    def case(alert, series, fires):
        firing = f'count(ALERTS{{alertname="{alert}",alertstate="firing"}})'
        return {
            "name": f"{alert}: {fires}",
            "interval": "1m",
            "input_series": [{"series": name, "values": values} for name, values in series.items()],
            "promql_expr_test": [
                {"expr": firing, "eval_time": "80m", "exp_samples": [{"labels": "{}", "value": 1}] * fires}
            ],
        }

    assert CASES.keys() == ALERTS.keys()
    tests = [case(alert, series, fires) for alert, pair in CASES.items() for fires, series in enumerate(pair)]
    (tmp_path / "tests.yaml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": tests}))
    assert "SUCCESS" in run("promtool", "test", "rules", tmp_path / "tests.yaml").stdout


def test_each_alert_has_an_entry_in_the_runbook():
    page = (ROOT / "docs" / "on-call.md").read_text()
    assert [alert for alert in ALERTS if f"### {alert}\n" not in page] == []

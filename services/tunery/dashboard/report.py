"""The dashboard's views of experiments as one file: the same pages, with the answers that they need."""

import base64
import html
import json
import posixpath
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tunery.backends.client import ExperimentReader
from tunery.dashboard.assets import BASE_POLICY, WEB, read_assets
from tunery.dashboard.queries import DashboardQueries, TrialUpdatesCache
from tunery.dashboard.views import View
from tunery.display.comparison import comparison
from tunery.errors import InvalidInput, NotFound

MAX_DETAILED_TRIALS = 200
_SHARE = MAX_DETAILED_TRIALS // 4
_LOG_BYTES = 8 * 1024
_NO_LOGS = "This report was written without logs. To include them, run tunery report with --logs."
_IMPORT = re.compile(r'(?<=from ")\.\.?/[\w./-]+\.js(?=")')

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="{icon}">
<style nonce="{nonce}">{style}</style>
<script type="application/json" id="report">{answers}</script>
<script type="application/json" id="licences">{licences}</script>
<script type="importmap" nonce="{nonce}">{imports}</script>
<script type="module" nonce="{nonce}">import "tunery/main.js";</script>
</head>
<body><noscript>This report needs JavaScript.</noscript></body>
</html>
"""


def default_path(names: Sequence[str]) -> Path:
    return Path(f"{names[0]}.html" if len(set(names)) == 1 else "comparison.html")


async def write_report(
    client: ExperimentReader, names: Sequence[str], path: Path, *, logs: bool = False
) -> list[str]:
    """Returns what the user should know of what it lacks."""
    if path.is_dir() or not path.parent.is_dir():
        fault = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
        raise InvalidInput(f"cannot write {path}: {fault}")
    names = list(dict.fromkeys(names))
    compared = None if len(names) == 1 else await comparison(client, names, templates=False)
    reports, notices = [], list[str]()
    for name in names:
        answers = await _answers(DashboardQueries(client, TrialUpdatesCache()), name)
        notices += (f"{name}: {each}" if compared else each for each in _lacking(answers, logs=logs))
        if not logs:
            _leave_out_logs_and_paths(answers, await _stop_reasons(client, name))
        reports.append(answers)
    try:
        content = {"comparison": compared, "reports": reports} if compared else reports[0]
        path.write_text(_page(", ".join(names), content), encoding="utf-8")
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {(error.strerror or '').lower()}") from None
    return notices


def _lacking(answers: View, *, logs: bool) -> list[str]:
    details, total = [detail for _, detail in answers["trials"]], len(answers["experiment"]["rows"])
    notices = [f"curves are missing: {each['curvesError']}" for each in details if each["curvesError"]][:1]
    if len(details) < total:
        parts = "curves and logs" if logs else "curves"
        notices.append(f"it has all {total} trials, and the {parts} of {len(details)} of them")
    return notices


async def _answers(queries: DashboardQueries, name: str) -> View:
    snapshot = await queries.experiment("", name, cursor="", patience=None)
    metrics = [term["metric"] for term in snapshot["experiment"]["objectives"]]
    details = []
    for trial_name in _trials_to_embed(snapshot, await queries.best_trials("", name, _SHARE)):
        with suppress(NotFound):
            details.append([trial_name, await queries.trial("", trial_name, _LOG_BYTES)])
    return {
        "experiment": snapshot,
        "importance": [[metric, await queries.importance("", name, metric)] for metric in metrics],
        "trials": details,
    }


async def _stop_reasons(client: ExperimentReader, name: str) -> dict[str, str]:
    stops = (
        (each.name, each.status.true_condition("EarlyStopped")) for each in await client.each_trial(name)
    )
    return {trial_name: stop.message for trial_name, stop in stops if stop}


def _leave_out_logs_and_paths(answers: View, stop_reasons: dict[str, str]) -> None:
    """Messages go too, since they quote a trial's output and name its files. An early stop's does neither."""
    experiment = answers["experiment"]["experiment"]
    experiment["waiting"] = ""
    if experiment["state"] != "Succeeded":
        experiment["ending"] = ""
    for row in answers["experiment"]["rows"]:
        row["note"] = stop_reasons.get(row["name"], "")
    for revision in experiment["revisions"]:
        revision["inputs"] = ["the program has changed"] if revision["inputs"] else []
    for name, detail in answers["trials"]:
        detail.update(log="", logIsCut=False, logError=_NO_LOGS, files=None)
        detail["statusNote"] = stop_reasons.get(name, "")
        detail["curvesError"] = detail["curvesError"] and "The curves could not be read."


def _trials_to_embed(snapshot: View, best: list[str]) -> list[str]:
    """The best trial with its ancestors, the next best, some of the front and the failures, and a spread."""
    rows, experiment = snapshot["rows"], snapshot["experiment"]
    failed = [row["name"] for row in rows if row["state"] in ("Failed", "MetricsUnavailable")][-_SHARE:]
    wanted = [experiment["best"], *_ancestors(rows, experiment["best"]), *best, *snapshot["front"][:_SHARE]]
    chosen = dict.fromkeys(list(dict.fromkeys(filter(None, [*wanted, *failed])))[:MAX_DETAILED_TRIALS])
    rest = [row["name"] for row in rows if row["name"] not in chosen]
    room = min(MAX_DETAILED_TRIALS - len(chosen), len(rest))
    return [*chosen, *(rest[at * len(rest) // room] for at in range(room))]


def _ancestors(rows: list[View], name: str) -> list[str]:
    """Under PBT its parents, the nearest first; under Hyperband its point at every rung."""
    by_name = {row["name"]: row for row in rows}
    if point := by_name.get(name, {}).get("point"):
        return [row["name"] for row in rows if row.get("point") == point]
    found = []
    while (name := by_name.pop(name, {}).get("parent", "")) in by_name:
        found.append(name)
    return found


def _page(name: str, answers: View) -> str:
    assets, nonce = read_assets(), secrets.token_urlsafe(18)
    modules = {f"tunery/{path}": _module(path, text) for path, text in assets.items() if path.endswith(".js")}
    return _PAGE.format(
        policy=f"{BASE_POLICY}; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:",
        title=html.escape(name),
        icon=_data_url("image/svg+xml", assets["icon.svg"]),
        nonce=nonce,
        style="".join(text for path, text in assets.items() if path.endswith(".css")),
        answers=_inert_json(answers),
        licences=_inert_json([(WEB / "vendor" / each).read_text("utf-8") for each in ("NOTICE", "LICENSE")]),
        imports=_inert_json({"imports": modules}),
    )


def _module(path: str, source: str) -> str:
    """A data URL has no folder for a relative import to start from, so each goes through the import map."""
    folder = posixpath.dirname(path)
    source = _IMPORT.sub(lambda found: posixpath.normpath(f"tunery/{folder}/{found[0]}"), source)
    return _data_url("text/javascript", source)


def _data_url(content_type: str, text: str) -> str:
    return f"data:{content_type};base64,{base64.b64encode(text.encode()).decode()}"


def _inert_json(value: object) -> str:
    """With no `<` in it, nothing can end the script element or open a comment."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")

"""The checker passes a sound account, and catches each way of spoiling it."""

from collections import Counter

import pytest

from tests.chaos.checker import CHECKS, violations
from tests.chaos.diary import read_runs
from tests.chaos.evidence import Evidence, Silence
from tests.chaos.races import Answer

DIARY = """\
r1 start a 5
r2 start b 7
r1 offer 3
r1 point 3
r2 offer 4
r2 point 4
r1 offer 2
r1 point 2
r1 end 0
r3 start c 10
r2 end 0
r3 offer 1
r3 point 1
r3 end 3
"""


def conditions(*types):
    return {"conditions": [{"type": each, "status": "True"} for each in types]}


def trial(name, x, *types):
    spec = {"parameterAssignments": [{"name": "x", "value": x}]}
    return {"metadata": {"name": name}, "spec": spec, "status": conditions(*types)}


def ended(best="a", value="2", outcome="Succeeded"):
    observation = {"metrics": [{"min": value, "max": value}]}
    return conditions(outcome) | {"currentOptimalTrial": {"bestTrialName": best, "observation": observation}}


A, B, C = trial("a", "5", "Succeeded"), trial("b", "7", "Succeeded"), trial("c", "10", "Failed")
STORED = {"a": ["3", "2"], "b": ["4"], "c": ["1"]}
B_AGAIN = "r4 start b 7\nr4 offer 4\nr4 point 4\nr4 end 0\n"
C_AGAIN = "r4 start c 10\nr4 offer 1\nr4 point 1\nr4 end 3\n"
B_CUT_OFF = DIARY.replace("r2 end 0\n", "")
WITH_A_GAP = [trial("a", "5", "MetricsIncomplete", "Succeeded"), B, C]


def failed_checks(diary=DIARY, spec=None, cuts=(), **fields):
    usual = {"maxTrialCount": 3, "parallelTrialCount": 2, "objective": {"type": "minimize"}}
    fields = {"status": ended(), "trials": [A, B, C], "stored": STORED} | fields
    evidence = Evidence(usual | (spec or {}), read_runs(diary), **fields)
    evidence.cuts.update(cuts)
    return {each.partition(":")[0] for each in violations(evidence)}


SOUND = {
    "no fault": {},
    "a trial that a fault cut off runs again": {"diary": B_CUT_OFF + B_AGAIN, "cuts": "b"},
    "a retry": {"diary": DIARY + C_AGAIN, "spec": {"maxTrialRetries": 1}},
    "a gap is reported": {"trials": WITH_A_GAP, "stored": STORED | {"a": ["3"]}, "status": ended(value="3")},
    "a point in doubt is stored": {"diary": DIARY.replace("r3 point 1\n", "")},
    "a point in doubt is not": {"diary": DIARY.replace("r3 point 1\n", ""), "stored": STORED | {"c": []}},
    "the goal comes first": {"spec": {"maxTrialCount": 9, "objective": {"type": "minimize", "goal": 2}}},
    "a stopped trial runs again": {"diary": B_CUT_OFF + B_AGAIN, "stopped": Counter("b")},
    "a command loses a race": {
        "answers": [Answer("stop", 1, "error: another command has set it to Running")]
    },
    "maximizing": {"spec": {"objective": {"type": "maximize"}}, "status": ended("b", "4")},
}
SPOILT = {
    "budget": {
        "overspent": {"spec": {"maxTrialCount": 2}},
        "unspent": {"spec": {"maxTrialCount": 4}},
        "short of the goal": {"spec": {"maxTrialCount": 4, "objective": {"type": "minimize", "goal": 1}}},
        "a trial is forgotten": {"diary": f"{DIARY}r4 start d 1\n"},
    },
    "parallel_limit": {"one too many": {"spec": {"parallelTrialCount": 1}}},
    "runs_once": {
        "again": {"diary": DIARY + B_AGAIN},
        "again after another's fault": {"diary": B_CUT_OFF + B_AGAIN, "cuts": "a"},
        "a success is retried": {"diary": DIARY + B_AGAIN, "spec": {"maxTrialRetries": 1}},
        "a retry is not allowed": {"diary": DIARY + C_AGAIN},
        "beside itself": {"diary": f"{B_CUT_OFF}{B_AGAIN}r2 end 143\n", "cuts": "b"},
    },
    "parameters": {
        "not those recorded": {"trials": [A, trial("b", "8", "Succeeded"), C]},
        "tried twice": {"diary": DIARY.replace("b 7", "b 5"), "trials": [A, trial("b", "5", "Succeeded"), C]},
    },
    "points": {
        "doubled": {"stored": STORED | {"b": ["4", "4"]}},
        "doubled beside a gap": {"trials": WITH_A_GAP, "stored": STORED | {"a": ["2", "2"]}},
        "lost": {"stored": STORED | {"a": ["2"]}},
        "lost by a failed trial": {"stored": STORED | {"c": []}},
        "out of order": {"stored": STORED | {"a": ["2", "3"]}},
        "of another run": {"stored": STORED | {"b": ["9", "4"]}},
    },
    "outcomes": {
        "a success fails": {"trials": [A, trial("b", "7", "Failed"), C]},
        "killed for no reason": {"trials": [A, B, trial("c", "10", "Killed")]},
        "left killed by a stop": {"trials": [A, B, trial("c", "10", "Killed")], "stopped": Counter("c")},
        "stopped with no rule": {"trials": [A, trial("b", "7", "EarlyStopped"), C]},
        "cut off, yet a success": {"diary": B_CUT_OFF, "cuts": "b"},
    },
    "best_trial": {
        "the second best": {"status": ended("b", "4")},
        "one that failed": {"status": ended("c", "1")},
        "a wrong value": {"status": ended("a", "3")},
        "none": {"status": conditions("Succeeded")},
    },
    "nothing_left": {
        "a process": {"left_running": ["sleep 1"]},
        "a trial": {"trials": [A, B, trial("c", "10", "Running")]},
    },
    "ends_or_says_why": {
        "no end": {"status": ended(outcome="Running")},
        "a false failure": {"status": ended(outcome="Failed")},
        "silence": {"longest_silence": 101},
    },
    "commands": {
        "it hangs": {"answers": [Answer("stop", None, "")]},
        "it fails without a word": {"answers": [Answer("resume", 1, "")]},
        "its edit is lost": {"answers": [Answer("run", 0, "", is_lost=True)]},
    },
    "no_crash": {"a traceback": {"crashes": ["output has a traceback"]}},
}


@pytest.mark.parametrize("case", SOUND)
def test_a_sound_account_passes(case):
    assert not failed_checks(**SOUND[case])


@pytest.mark.parametrize(
    ("check", "case"), [(check.__name__, case) for check in CHECKS for case in SPOILT[check.__name__]]
)
def test_a_violation_is_caught_by_its_own_check(check, case):
    assert failed_checks(**SPOILT[check][case]) == {check}


def test_silence_is_broken_by_progress_and_by_a_reason():
    times = iter([0, 0, 30, 40, 200, 250, 250])
    silence = Silence(lambda: next(times))
    for progress, reason in [(0, ""), (0, ""), (1, ""), (1, "the database is down"), (1, "")]:
        silence.observe(progress, reason)

    assert (silence.longest, silence.stalled_for) == (50, 210)

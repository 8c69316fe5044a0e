"""Fuzzes the reading of manifests: python fuzz/manifest.py -max_total_time=300 CORPUS_FOLDER

Seed the folder with manifests. Any bytes must give experiments that can be stored and run, or a refusal.
"""

import json
import sys

import atheris

with atheris.instrument_imports(include=["tunery", "tunery_algorithms"]):
    from tunery.spec.checks.edits import frozen_differences
    from tunery.spec.checks.validation import check_experiment
    from tunery.spec.manifest import parse_manifest
    from tunery.spec.model.parse import parse_experiment
    from tunery.spec.model.problems import InvalidManifest
    from tunery.spec.search.definition import assigned_names
    from tunery.spec.template.render import render_trial_spec
    from tunery.spec.template.workload import pod_templates, primary_container


def check_refusal(lines):
    assert lines
    assert all(line.isprintable() for line in lines)


def check(content):
    try:
        manifest = parse_manifest(content, "fuzz.yaml")
    except InvalidManifest as invalid:
        check_refusal(invalid.lines)
        return
    for experiment in (each.experiment for each in manifest.submissions):
        stored = parse_experiment(json.loads(json.dumps(experiment.to_dict(), allow_nan=False)))
        assert stored == experiment
        assert not frozen_differences(stored, experiment)
        assert not check_experiment(stored)
        if experiment.spec.trial_template.config_map:
            assert any("unchecked" in warning for warning in manifest.warnings)
            continue
        trial = render_trial_spec(
            experiment, "trial", dict.fromkeys(assigned_names(experiment.spec), "a '$b")
        )
        assert "${trialParameters." not in json.dumps(trial.run_spec, allow_nan=False)
        assert not pod_templates(trial.run_spec) or primary_container(trial)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()

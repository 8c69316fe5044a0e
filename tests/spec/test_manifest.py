"""Files as people save and type them."""

import json

import pytest

from tests.support.manifests import CONFIG_MAP, PYTORCH, SHORT, edited, experiment, load, problem, problems
from tunery.spec.model import limits

CLEAN = experiment(SHORT)
AS_JSON = CLEAN.to_dict()


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_unicode_encoding_and_line_ending_reads_the_same(encoding, newline):
    assert experiment(SHORT.replace("\n", newline).encode(encoding)) == CLEAN


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"0.0001"', "1e-4"),
        ('"0.0001"', ".0001"),
        ('"0.0001"', "1.0E-04"),
        ('"1.5"', "+1.50"),
        ('["no", "on", "010", "1.10", "null", "café"]', "[no, on, 010, 1.10, null, café]"),
        ("maximize", "Maximize"),
        ("maximize", "MAXIMISE"),
        ("logUniform", "log-uniform"),
        ("logUniform", "LOG_UNIFORM"),
        ("double", "Double"),
        ("kind: Experiment", "kind: experiment"),
        ("0.99", '"0.99"'),
        ("30", '"30"'),
        ("30", "3e1"),
        ("30", "!!int 30"),
        ("accuracy", "'accuracy '"),
        ("  maxTrialCount", "  earlyStopping:\n  maxFailedTrialCount: ~\n  maxTrialCount"),
        ("  maxTrialCount", "  algorithm: {algorithmName: BayesianOptimization}\n  maxTrialCount"),
        ("  maxTrialCount", "\t \n  maxTrialCount"),
        ("  maxTrialCount", "\xa0\xa0maxTrialCount"),
        ('"--lr=${trialParameters.lr}"', "--lr=${trialParameters.lr}"),
        ("    type: maximize\n", "    <<: [{type: maximize, goal: 5}, {type: minimize}]\n"),
        ("apiVersion", "%YAML 1.2\n---\n# nothing\n---\n\ufeffapiVersion"),
    ],
)
def test_another_spelling_reads_the_same(old, new):
    assert experiment(edited(SHORT, old, new)) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(AS_JSON, separators=(",", ":")),
        json.dumps(AS_JSON, indent="\t", ensure_ascii=False),
        json.dumps([AS_JSON]),
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [AS_JSON]}),
    ],
    ids=["compact", "tabs", "array", "list"],
)
def test_json_reads_the_same(text):
    assert experiment(text) == CLEAN


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_json_keeps_characters_that_yaml_spells_differently(ensure_ascii):
    note = "😀 \\ud83d\\ude00 \u2028 \x85 \x7f /"
    document = AS_JSON | {"metadata": {"name": "digits", "annotations": {"note": note}}}
    assert experiment(json.dumps(document, ensure_ascii=ensure_ascii)).metadata.annotations == {"note": note}


def test_what_a_cluster_added_is_ignored():
    added = (
        "  name: digits\n  uid: 1-2\n  generation: 3\n  resourceVersion: '7'\n  finalizers: [a]\n"
        "  creationTimestamp: 2025-01-01T00:00:00Z\n  managedFields: [{manager: kubectl}]\n"
        "  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{}'}\n"
    )
    assert experiment(edited(SHORT, "  name: digits\n", added) + "status: {trials: 3, other: 1}\n") == CLEAN


def test_a_file_holds_several_documents_and_other_kinds_are_noted():
    manifest = load(f"{SHORT}---\napiVersion: v1\nkind: Namespace\n---\n{PYTORCH}---\n{CONFIG_MAP}")
    assert [each.experiment.metadata.name for each in manifest.submissions] == ["digits", "resnet", "shared"]
    assert manifest.choose("shared").experiment.spec.trial_template.trial_spec["kind"] == "Job"
    assert manifest.warnings == ["m.yaml:26: kind: this Namespace is left out: Tunery ignores it"]


def test_a_workload_keeps_text_as_typed_and_reads_the_rest_as_kubectl_does():
    fields = ["tty: yes", "resources: {limits: {cpu: 0.50}}", "ports: [{name: 010, mode: 0644, weight: 1.5}]"]
    more = f"\n{' ' * 20}".join(["image: resnet:1", *fields])
    text = edited(edited(PYTORCH, "image: resnet:1", more), "replicas: 1", 'replicas: "1"')
    spec = experiment(text).spec
    master = spec.trial_template.trial_spec["spec"]["pytorchReplicaSpecs"]["Master"]
    [container] = master["template"]["spec"]["containers"]
    assert master["replicas"] == 1
    assert container["args"][1:] == ["--epochs", "010"]
    assert container["tty"] is True
    assert container["resources"] == {"limits": {"cpu": "0.50"}}
    assert container["ports"] == [{"name": "010", "mode": 0o644, "weight": 1.5}]
    assert spec.suggestion.pod_template["spec"]["tolerations"] == [{"key": "gpu", "value": "true"}]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "    goal: 0.99\n",
            "    goal: 0.99\n    goal: 1\n",
            ":9: spec.objective.goal: is set twice, first on line 8",
        ),
        ("    goal", "\tgoal", ":8: a tab cannot indent YAML: use spaces"),
        (
            "    goal",
            "   goal",
            ":8: broken YAML, did not find expected key: check that the line is indented",
        ),
        (
            "maxTrialCount: 30",
            "maxTrialCount:30",
            ":10: broken YAML, could not find expected ':': a key needs",
        ),
        ("kind: ", "kind:\xa0", ":2: a no-break space follows a colon"),
        ("  maxTrialCount", "<<<<<<< HEAD\n  maxTrialCount", ":10: this is a merge conflict's marker"),
        ("accuracy", "'accuracy", ":9: broken YAML, found unexpected end of stream: close the quote"),
        ("accuracy", '"\\w+"', ":9: broken YAML, found unknown escape character: within double quotes"),
        ("accuracy", "“accuracy”", ":9: spec.objective.objectiveMetricName: “accuracy” has curly quotes"),
        ("accuracy", "acc\x00", ":9: the character U+0000 is not allowed"),
        ("accuracy", "*acc", ":9: spec.objective.objectiveMetricName: *acc needs a finished &acc above it"),
        ("accuracy", "!%ED%A0%80 a", ":9: a tag has broken escapes"),
        (
            '["no", "on", "010", "1.10", "null", "café"]',
            "\n        -\n        - a",
            ":22: spec.parameters[1].feasibleSpace.list[0]: is an empty",
        ),
        ("accuracy", "&a [*a]", "*a needs a finished &a above it"),
        (
            "accuracy",
            "!!python/name:os.system a",
            ":9: spec.objective.objectiveMetricName: the tag '!!python",
        ),
        ("accuracy", "{{ .Values.metric }}", ":9: spec.objective.objectiveMetricName: a key must be text"),
        ("0.99", "0,99", ":8: spec.objective.goal: '0,99' has a decimal comma: write 0.99"),
        (
            '"1.5"',
            "1,500",
            ":16: spec.parameters[0].feasibleSpace.max: '1,500' has a decimal comma: write 1.500, or 1500",
        ),
        ('"1.5"', "1,234.5", "'1,234.5' holds a comma: write the number with a point and no separators"),
        (
            '["no", "on", "010", "1.10", "null", "café"]',
            "[1,5, 2,5]",
            ":21: spec.parameters[1].feasibleSpace.list: '[1,5",
        ),
        (
            "v1beta1",
            "v1alpha3",
            ":1: apiVersion: kubeflow.org/v1alpha3 is a format that Katib has dropped. Set",
        ),
        ("kubeflow.org/v1beta1", "v1", ":1: apiVersion: expected kubeflow.org/v1beta1, got 'v1'"),
        ("Experiment", "Study", ":2: kind: expected Experiment, got 'Study'"),
    ],
)
def test_a_slip_is_named_with_its_line_and_the_way_out(old, new, said):
    assert said in problem(edited(SHORT, old, new))


def test_a_decimal_comma_in_braces_is_not_read_as_zero():
    said = problem(edited(PYTORCH, "min: 0.01", "min: 0,01"))
    assert said.startswith("m.yaml:20: spec.parameters[0].feasibleSpace.01")
    assert "decimal comma" in said


def test_every_line_with_a_tab_is_listed():
    text = edited(edited(SHORT, "    goal", "\tgoal"), "  maxTrialCount", "\tmaxTrialCount")
    assert [line.split(":")[1] for line in problems(text)] == ["8", "10"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "m.yaml: is empty"),
        (b"# a comment\n---\n", "m.yaml: is empty"),
        (b"some words", "m.yaml:1: expected a mapping with apiVersion, kind, metadata and spec"),
        (b"apiVersion: v1\nkind: Pod", "m.yaml: holds no Experiment"),
        (b"\x1f\x8b\x08\x00", "m.yaml: is compressed"),
        (SHORT.encode("cp1252"), "m.yaml:21: the byte 0xE9 is not valid UTF-8: save the file as UTF-8"),
        (
            f"{SHORT}---\n{SHORT}".encode(),
            "m.yaml:28: metadata.name: the Experiment on line 1 has the same name",
        ),
    ],
)
def test_a_file_that_is_no_manifest_is_refused(content, said):
    assert problem(content).startswith(said)


def test_a_message_cannot_steer_the_terminal():
    assert "spec.\\x1b[2J" in problem(SHORT + '  "\\e[2J": 1\n')


def alias_bomb(leaf):
    return f"a0: &a0 {leaf}\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 30))


def shared_template(users):
    user, config_map = CONFIG_MAP.split("---\n")
    documents = [edited(user, "shared", f"user-{n}") for n in range(users)]
    return "---\n".join([*documents, f"{config_map}    padding: {'x' * 500_000}\n"])


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: "#" * (limits.MAX_BYTES + 1), "is larger than 4 MiB"),
        (lambda: "[" * 100_000, "64 levels"),
        (lambda: "- " * 100_000, "nested more than 64 levels deep"),
        (lambda: f"a: &a {'[' * 40}{']' * 40}\nb: {'[' * 40}*a{']' * 40}", "nested more than 64 levels deep"),
        (lambda: alias_bomb("x"), "more than 200,000 values, with its aliases expanded"),
        (lambda: alias_bomb("x" * 10_000), "more than 4 MiB of text, with its aliases expanded"),
        (lambda: "--- {kind: Pod}\n" * 1001, "more than 1,000 documents"),
        (lambda: shared_template(20), "over the limits of a manifest with its templates put in"),
        (lambda: SHORT + "  parallelTrialCount: 1001", "spec.parallelTrialCount: must be at most 1,000"),
        (lambda: edited(SHORT, "30", "3000000000"), "spec.maxTrialCount: must be at most 2,147,483,647"),
        (
            lambda: edited(
                SHORT,
                "  parameters:\n",
                "  parameters:\n" + "    - {name: a, parameterType: int, feasibleSpace: {}}\n" * 999,
            ),
            "spec.parameters: has 1,001 entries; the limit is 1,000",
        ),
    ],
)
def test_what_passes_a_limit_is_refused(make, said):
    assert said in problem(make())


def test_the_list_of_problems_has_an_end():
    said = problems(SHORT + "".join(f"  field{n}: 1\n" for n in range(500)))
    assert len(said) == limits.MAX_PROBLEMS + 1
    assert said[-1] == "and more: fix these first"

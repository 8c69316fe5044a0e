"""A trial's copy of the user's configuration file."""

import json

import pytest
import yaml

from tests.support.manifests import with_template
from tunery.spec.checks.edits import frozen_differences
from tunery.spec.manifest import parse_manifest
from tunery.spec.model.problems import InvalidManifest
from tunery.spec.search.values import parameters_json
from tunery.spec.template.config import trial_config

COMMAND = ["train", "--config=${trialSpec.Config}"]


def listed(name, *values, kind="categorical"):
    return {"name": name, "parameterType": kind, "feasibleSpace": {"list": list(values)}}


@pytest.fixture
def load(tmp_path):
    def load(text, *parameters, name="c.yaml", command=COMMAND, **spec):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        manifest = with_template({"command": command, "config": name}, parameters=parameters, **spec)
        return parse_manifest(manifest.encode(), str(tmp_path / "m.yaml")).choose().experiment

    return load


@pytest.fixture
def copy(load):
    def copy(text, values, **options):
        parameters = [listed(name, value, "other") for name, value in values.items()]
        return trial_config(load(text, *parameters, **options).spec, values)

    return copy


@pytest.mark.parametrize("name", ["c.yaml", "c.json"])
@pytest.mark.parametrize(
    ("old", "text", "value"),
    [
        (0.1, "1e-05", 1e-05),
        (0.1, "null", None),
        (1, "None", None),
        (None, "64", 64),
        (True, "False", False),
        (True, "no", False),
        ("relu", "no", "no"),
        ("relu", "010", "010"),
        ("sqrt", "0.5", 0.5),
        ("1.9", "1.10", "1.10"),
        ("a", 'a: b # "c"\n$(d) é', 'a: b # "c"\n$(d) é'),
        ([8], "[64,1e-5]", [64, 1e-05]),
        ({"a": 1}, "{name: sgd, on: [x, null]}", {"name": "sgd", "on": ["x", None]}),
    ],
)
def test_a_value_arrives_with_its_type(copy, name, old, text, value):
    dump = json.dumps if name.endswith("json") else yaml.safe_dump
    written = copy(dump({"a": {"b": old, "tiny": 1e-07}}), {"a.b": text}, name=name)

    read = yaml.safe_load(written)["a"]
    assert (read, type(read["b"])) == ({"b": value, "tiny": 1e-07}, type(value))
    assert name.endswith("yaml") or json.loads(written)["a"] == read


def test_a_range_gives_a_float_or_an_int(load):
    ranges = [
        {"name": name, "parameterType": name, "feasibleSpace": {"min": "0", "max": "2"}}
        for name in ("double", "int")
    ]
    spec = load("double: '1'\nint: 0.5", *ranges).spec
    assert trial_config(spec, {"double": "1e-05", "int": "2"}) == "double: 0.00001\nint: 2\n"
    assert trial_config(spec, {"double": "1", "int": "2"}) == "double: 1.0\nint: 2\n"


def test_the_rest_of_the_file_keeps_its_spelling(copy):
    rest = "wd: 1e-3\non: off\nbetas: !!python/tuple [0.9, 0.99]\nout: ${oc.env:HOME}/x\nid: '010'\nempty:\n"
    assert copy(f"lr: 1\n{rest}", {"lr": "2"}) == f"lr: 2\n{rest}"


def test_names_reach_into_lists_and_keys_with_dots(copy):
    values = {"net.0.size": "4", "net[1].size": "5", "optim.lr": "6"}
    written = copy("net: [{size: 1}, {size: 2}]\noptim.lr: 3", values)
    assert yaml.safe_load(written) == {"net": [{"size": 4}, {"size": 5}], "optim.lr": 6}


def test_aliases_follow_their_anchor_and_not_the_other_way_round(copy):
    text = "a: &a {lr: &lr 1, n: 1, m: 1}\nb: *a\nc: {<<: *a}\nd: *lr\ne: *lr"
    written = copy(text, {"b.n": "2", "c.m": "3", "a.lr": "4", "e": "5"})
    assert yaml.safe_load(written) == {
        "a": {"lr": 4, "n": 1, "m": 1},
        "b": {"lr": 4, "n": 2, "m": 1},
        "c": {"lr": 4, "n": 1, "m": 3},
        "d": 4,
        "e": 5,
    }


def test_an_inactive_parameter_keeps_the_files_value(load):
    conditions = [
        {"parameter": "b", "when": "a", "in": ["x"]},
        {"parameter": "c", "when": "a", "in": ["x"], "otherwise": "null"},
    ]
    parameters = (listed(name, "x", "y") for name in "abc")
    spec = load("{a: 0, b: 1, c: 2}", *parameters, parameterConditions=conditions).spec
    assert yaml.safe_load(trial_config(spec, {"a": "y"})) == {"a": "y", "b": 1, "c": None}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_read(copy, encoding):
    assert copy("a: é\r\nb: 1\r\n".encode(encoding), {"b": "2"}) == "a: é\nb: 2\n"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("optim: {lr: 1}", {}, "c.yaml has no setting lr (did you mean optim.lr?)"),
        ("lr: 1", {"command": ["train", "c.yaml"]}, "pass ${trialSpec.Config}"),
        ("lr: 1", {"command": ["train", "${trialSpec.config}"]}, "write ${trialSpec.Config}"),
        ("lr = 1", {"name": "c.toml"}, "must end in .yaml, .yml or .json"),
        ("a: 1\nlr: [", {}, "line 2: is not valid YAML"),
        ("lr: 1\n---\nlr: 2", {}, "expected a single document"),
        ('{"lr": 1,\n}', {"name": "c.json"}, "is not valid JSON"),
        ("", {}, "holds no settings"),
        ("lr: &a [*a]", {}, "refers to itself"),
        ("lr: 1\n" + "#" * 300_000, {}, "larger than 256 KiB"),
    ],
    ids=range(10),
)
def test_what_would_not_reach_the_program_is_refused(load, text, options, message):
    with pytest.raises(InvalidManifest) as refusal:
        load(text, listed("lr", "1", "2"), **options)
    assert message in str(refusal.value)


def test_only_a_change_of_meaning_in_the_file_is_a_change(load):
    texts = ("lr: 1\nepochs: 5", "# a note\n{epochs: 5, lr: 1}", "lr: 1\nepochs: 6")
    stored, tidied, edited = (load(text, listed("lr", "1", "2")) for text in texts)
    assert frozen_differences(stored, tidied) == []
    assert list(map(str, frozen_differences(stored, edited))) == [
        "spec.trialTemplate.configText.epochs: was 5, now 6"
    ]


def test_null_stays_null_in_the_variable_and_other_lists_stay_text(tmp_path):
    parameters = [listed("a", None, 1e-5), listed("b", "null", "1"), listed("c", "true", "1")]
    manifest = with_template({"command": ["train"]}, parameters=parameters)
    experiment = parse_manifest(manifest.encode(), "m.yaml").choose().experiment
    written = parameters_json(experiment, {"a": "1e-05", "b": "null", "c": "1"})
    assert written == '{"a": 0.00001, "b": null, "c": "1"}'

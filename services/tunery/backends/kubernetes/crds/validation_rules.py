"""What the API server refuses in an Experiment, and where it must take more than the model's types say.

Only plain mistakes are refused here. Whatever Katib accepted and stored has to pass, or its owner could not
raise its budget.
"""

from tunery.backends.kubernetes.api.resources import Object
from tunery.backends.kubernetes.crds.structural import UNTYPED, field_at
from tunery.spec.checks.edits import EDITABLE_FIELDS
from tunery.spec.model.limits import MAX_WISHES

_PARAMETER_LISTS = ("parameters", "nasConfig.operations[].parameters")
_MISPLACED = {
    "tolerations": {"type": "array", "items": {"type": "object", **UNTYPED}},
    "nodeSelector": {"type": "object", **UNTYPED},
    "affinity": {"type": "object", **UNTYPED},
}
_COMPARED = {
    "objective.type": "{spec}.objective.type",
    "objective.objectiveMetricName": "{spec}.objective.objectiveMetricName",
    "algorithm.algorithmName": (
        "(has({spec}.algorithm) ? {spec}.algorithm.algorithmName : 'bayesianoptimization')"
    ),
    "parameters": "size({spec}.?parameters.orValue([]))",
}
"""The fields whose meaning CEL can compare, each with its expression. The model says which are frozen."""

_IN_EFFECT = "oldSelf.?status.?revision.orValue(1)"
# The old one counts too, so that a revision which the operator has refused can be corrected or undone.
_IS_REVISING = " || ".join(f"{each}.spec.?revision.orValue(1) > {_IN_EFFECT}" for each in ("self", "oldSelf"))


def _rule(rule: str, message: str, field: str = "") -> Object:
    return {"rule": rule, "message": message} | ({"fieldPath": field} if field else {})


def _check(schema: Object, *rules: Object) -> None:
    schema.setdefault("x-kubernetes-validations", []).extend(rules)


def _retype(schema: Object, types: Object) -> None:
    description = {key: schema[key] for key in ("description",) if key in schema}
    schema.clear()
    schema |= description | types


def _adjust_types(spec: Object) -> None:
    # kubectl has turned `[no, 010]` into `[false, 8]` by the time we see it: better refused than misread.
    # An object stored with a number there stays editable, since the API server lets an unchanged list pass.
    for path in ("trialTemplate.command[]", "parameterConditions[].in[]", "parameterConditions[].otherwise"):
        _retype(field_at(spec, path), {"type": "string"})
    for path in ("initialPoints[]", "revisions[].ranWith", "warmStart.keep"):
        _retype(field_at(spec, path)["additionalProperties"], {"type": "string"})
    wish = field_at(spec, "wishes")["additionalProperties"]
    _retype(field_at(wish, "enqueue")["additionalProperties"], {"type": "string"})
    for path in _PARAMETER_LISTS:
        _retype(field_at(spec, f"{path}[].feasibleSpace.list[]"), {"type": "string"})
        # Katib's client puts a categorical list here.
        _retype(field_at(spec, f"{path}[].feasibleSpace.distribution"), UNTYPED)
    for path in ("algorithm", "earlyStopping"):
        _retype(field_at(spec, f"{path}.algorithmSettings[].value"), UNTYPED)
    _retype(field_at(spec, "trialTemplate.env"), UNTYPED)
    _retype(field_at(spec, "metricsCollectorSpec.source.httpGet.port"), {"x-kubernetes-int-or-string": True})
    # Older releases of Katib call Push "None".
    field_at(spec, "metricsCollectorSpec.collector.kind")["enum"].append("None")


def _check_search_space(spec: Object) -> None:
    _check(
        spec,
        _rule(
            "(has(self.parameters) && size(self.parameters) > 0) != has(self.nasConfig)",
            "give the search space as either parameters or nasConfig",
        ),
    )
    field_at(spec, "parameters").update(
        {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
    )
    _check(
        field_at(spec, "parameters[]"),
        _rule(
            "!(self.parameterType in ['double', 'int']) || size(self.feasibleSpace.?list.orValue([])) == 0",
            "a double or an int takes min and max; for a list, make it discrete or categorical",
            ".feasibleSpace.list",
        ),
    )


def _check_trials(spec: Object) -> None:
    _check(
        field_at(spec, "trialTemplate"),
        _rule(
            "[has(self.command), has(self.trialSpec), has(self.configMap)].exists_one(given, given)",
            "give exactly one of command, trialSpec and configMap",
        ),
        _rule("!has(self.command) || has(self.image)", "on a cluster, command needs an image", ".image"),
    )
    field_at(spec, "trialTemplate.trialSpec").update(
        properties={"apiVersion": {"type": "string"}, "kind": {"type": "string"}},
        required=["apiVersion", "kind"],
    )
    _check(
        field_at(spec, "metricsCollectorSpec.collector"),
        _rule(
            "self.?kind.orValue('') != 'Custom' || has(self.customCollector)",
            "the kind Custom needs the container that collects",
            ".customCollector",
        ),
    )


def _check_wishes(spec: Object) -> None:
    wishes = field_at(spec, "wishes")
    wish = wishes["additionalProperties"]
    wishes["maxProperties"], wish["maxProperties"] = MAX_WISHES, 1
    operations = list(wish["properties"])
    is_known = " || ".join(f"has(self.{each})" for each in operations)
    _check(wish, _rule(is_known, f"give a wish one of {', '.join(operations)}"))


def _reject_misplaced_fields(spec: Object) -> None:
    for name, types in _MISPLACED.items():
        message = (
            f"an experiment has no {name} of its own: set spec.suggestion.podTemplate.spec.{name} for the "
            f"suggestion pod, and {name} in the pod template of spec.trialTemplate.trialSpec for the trials"
        )
        spec["properties"][name] = {"description": f"Always refused: {message}.", **types}
        _check(spec, _rule(f"!has(self.{name})", message, f".{name}"))


def _frozen(field: str, meaning: str) -> Object:
    """The operator compares the whole spec by meaning. This catches the commonest edits at once."""
    now, was = (meaning.format(spec=f"{each}.spec") for each in ("self", "oldSelf"))
    return _rule(
        f"oldSelf.?status.?trials.orValue(0) == 0 || {now} == {was} || {_IS_REVISING}",
        "cannot change once there are trials, unless you raise spec.revision too",
        f".spec.{field}",
    )


def add_rules(experiment: Object) -> None:
    """Complete the structural schema of an Experiment, in place."""
    spec = field_at(experiment, "spec")
    _adjust_types(spec)
    _check_search_space(spec)
    _check_trials(spec)
    _check_wishes(spec)
    _reject_misplaced_fields(spec)
    name = _rule(
        "oldSelf.hasValue() || self.metadata.name.matches('^[a-z]([-a-z0-9]{0,52}[a-z0-9])?$')",
        "metadata.name must begin with a letter, and hold at most 54 lower-case letters, digits and hyphens",
    )
    forwards = _rule(
        f"self.spec.?revision.orValue(1) >= {_IN_EFFECT}",
        "cannot fall below the revision that is in effect, which is in status.revision",
        ".spec.revision",
    )
    frozen = (_frozen(*each) for each in _COMPARED.items() if each[0].split(".")[0] not in EDITABLE_FIELDS)
    _check(experiment, name | {"optionalOldSelf": True}, forwards, *frozen)

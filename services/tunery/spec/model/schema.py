"""JSON Schemas, generated from the models."""

from typing import Any

from tunery.spec.model.document import STORE_FIELDS, Document
from tunery.spec.model.experiment import Experiment


def json_schema() -> dict[str, Any]:
    """An Experiment as it is written in a manifest, for editors."""
    schema = model_schema(Experiment)
    fields = schema["properties"]
    del fields["status"]
    for name in STORE_FIELDS:
        del fields["metadata"]["properties"][name]
    spec = fields["spec"]["properties"]
    for section in ("algorithm", "earlyStopping"):
        setting = spec[section]["properties"]["algorithmSettings"]["items"]["properties"]
        setting["name"]["description"] = "The setting's name."
        setting["value"] = {"type": ["string", "number", "boolean"], "description": "Its value."}
    spec["trialTemplate"]["properties"]["env"]["type"] = ["array", "object"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Tunery Experiment",
        **schema,
        "required": ["apiVersion", "kind", *schema["required"]],
    }


def model_schema(model: type[Document]) -> dict[str, Any]:
    """One tree, without references, titles or nulls."""
    schema = model.model_json_schema(by_alias=True)
    return _plain(schema, schema.get("$defs", {}))


def _plain(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    node = {key: value for key, value in node.items() if key not in ("$defs", "title") and value is not None}
    if "$ref" in node:
        return _plain(definitions[node.pop("$ref").rpartition("/")[2]] | node, definitions)
    if "anyOf" in node:
        options = [option for option in node.pop("anyOf") if option != {"type": "null"}]
        if len(options) == 1:
            return _plain(options[0] | node, definitions)
        node["anyOf"] = [_plain(option, definitions) for option in options]
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if "properties" in node:
        node["properties"] = {name: _plain(field, definitions) for name, field in node["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            node[key] = _plain(node[key], definitions)
    return node

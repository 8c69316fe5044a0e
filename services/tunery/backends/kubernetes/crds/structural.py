"""From a model to the subset of JSON Schema that Kubernetes calls structural."""

from pydantic import BaseModel

from tunery.backends.kubernetes.api.resources import Object

UNTYPED: Object = {"x-kubernetes-preserve-unknown-fields": True}
"""Takes any value. CEL cannot see such a field."""

_CHECKS = ("enum", "required", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


def structural_schema(model: type[BaseModel], *, checked: bool) -> Object:
    """Types and descriptions; with `checked`, also choices, limits and required fields.

    It has no defaults, which the API server would write into every object that it reads. Unknown fields are
    kept: the API server would drop a misspelt one in silence unless the client is kubectl, and the operator
    can say what was probably meant.
    """
    schema = model.model_json_schema()

    def convert(node: Object) -> Object:
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]] | node
        if "anyOf" in node:
            options = [each for each in node["anyOf"] if each.get("type") != "null"]
            rest = {key: value for key, value in node.items() if key != "anyOf"}
            return convert(options[0] | rest if len(options) == 1 else rest)
        converted = {"description": " ".join(node["description"].split())} if "description" in node else {}
        if not isinstance(node.get("type"), str):
            return converted | UNTYPED
        return converted | _typed(node)

    def _typed(node: Object) -> Object:
        typed = {"type": node["type"]} | {key: node[key] for key in _CHECKS if checked and key in node}
        if node["type"] == "array":
            typed["items"] = convert(node["items"])
        elif node["type"] == "object" and isinstance(node.get("additionalProperties"), dict):
            typed["additionalProperties"] = convert(node["additionalProperties"])
        elif node["type"] == "object":
            typed |= UNTYPED
            if "properties" in node:
                typed["properties"] = {name: convert(each) for name, each in node["properties"].items()}
        return typed

    return convert(schema)


def field_at(schema: Object, path: str) -> Object:
    """The schema of a field such as `parameters[].feasibleSpace`."""
    for step in filter(None, path.split(".")):
        schema = schema["properties"][step.removesuffix("[]")]
        if step.endswith("[]"):
            schema = schema["items"]
    return schema

"""A YAML or JSON file whose values can be replaced.

YAML is changed as a graph of nodes, so tags, anchors and the spelling of every other value stay as they are.
"""

import copy
import json
from collections.abc import Iterator
from typing import Any

import yaml

from tunery.errors import InvalidInput
from tunery.spec.model.limits import MAX_DEPTH, MAX_VALUES
from tunery.spec.model.literals import json_text

_TAG = "tag:yaml.org,2002:"

Route = tuple[str, ...]
"""The keys and indices that lead to a value."""


class ConfigTree:
    def __init__(self, text: str, *, is_json: bool) -> None:
        """Raises InvalidInput."""
        self._is_json = is_json
        self._replaced: dict[int, yaml.Node] = {}
        self._homes: dict[int, tuple[int, str]] = {}
        """For each node, the parent and the key at which it is written rather than referred to."""
        self._children_of: dict[int, dict[str, Any]] = {}
        try:
            self._root: Any = json.loads(text) if self._is_json else yaml.compose(text, yaml.SafeLoader)
            if not self._children(self._root):
                raise InvalidInput("holds no settings: it must be a mapping, such as `lr: 0.1`")
            self.values = dict(self._flattened())
        except json.JSONDecodeError as error:
            raise InvalidInput(f"line {error.lineno}: is not valid JSON: {error.msg}") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            cause = " ".join(filter(None, (error.context, error.problem)))
            raise InvalidInput(f"line {line}: is not valid YAML: {cause}") from None
        except (yaml.YAMLError, ValueError) as error:
            raise InvalidInput(f"cannot be read: {str(error).splitlines()[0]}") from None
        except RecursionError:
            raise InvalidInput("is nested too deeply, or refers to itself") from None

    def _flattened(self) -> Iterator[tuple[Route, Any]]:
        """Every node below the root, with its aliases expanded, in the order of the file."""
        stack: list[tuple[Route, Any, Any]] = [((), None, self._root)]
        for _ in range(MAX_VALUES):
            if not stack:
                return
            route, parent, node = stack.pop()
            if len(route) > MAX_DEPTH:
                raise RecursionError
            if route:
                self._homes.setdefault(id(node), (id(parent), route[-1]))
                yield route, node
            stack += (((*route, key), node, child) for key, child in reversed(self._children(node).items()))
        raise InvalidInput(f"holds more than {MAX_VALUES:,} values, with its aliases expanded")

    def _children(self, node: Any) -> dict[str, Any]:
        if isinstance(node, dict):
            return node
        if isinstance(node, list | yaml.SequenceNode):
            items = node if isinstance(node, list) else node.value
            return {str(index): each for index, each in enumerate(items)}
        if not isinstance(node, yaml.MappingNode):
            return {}
        if id(node) not in self._children_of:
            children: dict[str, Any] = {}
            for key, value in node.value:
                if key.tag == f"{_TAG}merge":
                    for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                        children = self._children(source) | children
                elif isinstance(key, yaml.ScalarNode):
                    children[key.value] = value
            self._children_of[id(node)] = children
        return self._children_of[id(node)]

    def text_at(self, route: Route) -> tuple[str, bool] | None:
        """The scalar there, and whether it is quoted."""
        node = self.values[route]
        if isinstance(node, yaml.ScalarNode):
            return node.value, bool(node.style)
        if isinstance(node, dict | list | yaml.Node):
            return None
        return (node, True) if isinstance(node, str) else (json.dumps(node), False)

    def set(self, route: Route, value: Any) -> None:
        """As an editor would: a value's aliases follow it, and a change through an alias stays there."""
        node = self._root
        if self._is_json:
            for key in route[:-1]:
                node = self._children(node)[key]
            node[int(route[-1]) if isinstance(node, list) else route[-1]] = value
            return
        for depth, key in enumerate(route, 1):
            child = self._children(node)[key]
            is_home = self._homes.get(id(child)) == (id(node), key)
            if depth < len(route) and not is_home:
                child = self._put(node, key, _copied(child))
            elif depth == len(route) and is_home:
                self._replaced[id(child)] = _node(value)
            elif depth == len(route):
                self._put(node, key, _node(value))
            node = child

    def _put(self, parent: yaml.Node, key: str, child: yaml.Node) -> yaml.Node:
        if isinstance(parent, yaml.SequenceNode):
            parent.value[int(key)] = child
        elif any(name.value == key for name, _ in parent.value):
            parent.value = [(name, child if name.value == key else old) for name, old in parent.value]
        else:
            parent.value.append((_node(key), child))
        self._children_of.pop(id(parent), None)
        self._homes[id(child)] = id(parent), key
        return child

    def text(self) -> str:
        if self._is_json:
            return json_text(self._root, indent=2) + "\n"
        seen, stack = set(), [self._root]
        while stack:
            if id(node := stack.pop()) in seen or isinstance(node, yaml.ScalarNode):
                continue
            seen.add(id(node))
            if isinstance(node, yaml.MappingNode):
                node.value = [(key, self._replaced.get(id(value), value)) for key, value in node.value]
                stack += (value for _, value in node.value)
            else:
                node.value = [self._replaced.get(id(each), each) for each in node.value]
                stack += node.value
        return yaml.serialize(self._root, Dumper=yaml.SafeDumper, allow_unicode=True, width=2**30)


def _copied(node: yaml.Node) -> yaml.Node:
    twin = copy.copy(node)
    twin.value = list(node.value)
    return twin


def _node(value: Any) -> Any:
    """Text is always quoted, so no reader takes it for something else."""
    if isinstance(value, str):
        return yaml.ScalarNode(f"{_TAG}str", value, style='"')
    if isinstance(value, list):
        return yaml.SequenceNode(f"{_TAG}seq", list(map(_node, value)), flow_style=True)
    if isinstance(value, dict):
        pairs = [(_node(key), _node(each)) for key, each in value.items()]
        return yaml.MappingNode(f"{_TAG}map", pairs, flow_style=True)
    return yaml.compose(json_text(value), yaml.SafeLoader)

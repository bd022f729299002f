"""`luge slowest` as JSON."""
import json
from typing import Any

from harness import Word, luge


def slowest(name: str, *flags: Word) -> Any:
    return json.loads(luge("slowest", name, "--json", *flags).stdout)["calls"]


def nodes_of(node: Any) -> list[Any]:
    return [node, *(each for child in node["children"] for each in nodes_of(child))]


def node_named(call: Any, name: str) -> Any:
    [node] = [node for node in nodes_of(call) if node["name"] == name]
    return node

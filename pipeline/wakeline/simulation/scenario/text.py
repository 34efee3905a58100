"""A scenario's YAML as plain data.

Every scalar stays text, and the model decides what is a number, so an id such as 040133 or `no` is kept as written.
Building straight from the parser's events is also several times quicker than PyYAML's own loader.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from wakeline.errors import WakelineError
from wakeline.files import PathLike, read_bytes
from wakeline.runtime.parts import Place

MAX_BYTES = 100_000_000
MAX_DEPTH = 30
# Aliases may repeat a long list of behaviours for every ship, but may not multiply each other.
_VALUES_PER_BYTE = 50
_VALUES_ALWAYS_ALLOWED = 2_000_000
_MOST_VALUES = 30_000_000
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_MERGE = "<<"


def read_yaml(path: PathLike) -> Any:
    file = Path(path)
    if not file.is_file():
        raise WakelineError(f"{path}: no such file. Check the path.")
    if file.stat().st_size > MAX_BYTES:
        raise WakelineError(f"{path}: is over the limit of {MAX_BYTES // 10**6} MB. Check that it is the right file.")
    try:
        return _DocumentBuilder(read_bytes(file)).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cure = error.note or "Correct the YAML there, and indent with spaces."
        raise WakelineError(f"{path}, line {line}: {error.problem}. {cure}") from error
    except yaml.YAMLError as error:
        raise WakelineError(f"{path}: is not text in UTF-8. Save the scenario as YAML in UTF-8.") from error


def line_of(path: PathLike, place: Place) -> int:
    """Return the line of these keys in a file that has been read, or of as many of them as it has."""
    node = yaml.compose(Path(path).read_bytes(), yaml.CSafeLoader)
    line = 0
    for key in place:
        if isinstance(node, yaml.SequenceNode) and isinstance(key, int):
            named = node = node.value[key]
        elif isinstance(node, yaml.MappingNode) and (pairs := [pair for pair in node.value if pair[0].value == key]):
            named, node = pairs[0]
        else:
            continue
        line = named.start_mark.line
    return line + 1


class _DocumentBuilder:
    def __init__(self, text: bytes) -> None:
        self._events: Iterator[Any] = iter(yaml.CSafeLoader(text).get_event, None)
        self._anchors: dict[str, tuple[Any, int]] = {}  # the value, and how many values it holds
        self._values, self._most_values = 0, min(_VALUES_ALWAYS_ALLOWED + _VALUES_PER_BYTE * len(text), _MOST_VALUES)

    def document(self) -> Any:
        documents: list[Any] = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (content := self._value(event, 0)) is not None:
                if documents:
                    raise _fault(event, "a second document begins here", "Keep one scenario in a file.")
                documents.append(content)
        return documents[0] if documents else {}

    def _value(self, event: Any, depth: int) -> Any:
        kind, before = type(event), self._values
        self._values += 1
        value: Any
        if kind is yaml.ScalarEvent:
            value = None if event.value in _NULLS and not event.style else event.value
        elif kind is yaml.AliasEvent:
            return self._aliased(event)
        elif depth >= MAX_DEPTH:
            raise _fault(event, f"this is nested more than {MAX_DEPTH} deep", "Check that it is the right file.")
        else:
            value = self._mapping(depth + 1) if kind is yaml.MappingStartEvent else self._list(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _aliased(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _fault(event, f"no complete anchor &{event.anchor} comes before this", "Define it first.")
        value, count = self._anchors[event.anchor]
        self._values += count
        if self._values > self._most_values:
            raise _fault(
                event, f"aliases expand to over {self._most_values:,} values", "Put shared steps in a controller."
            )
        return value

    def _list(self, depth: int) -> list[Any]:
        items = []
        while type(event := next(self._events)) is not yaml.SequenceEndEvent:
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while type(event := next(self._events)) is not yaml.MappingEndEvent:
            key = self._value(event, depth)
            if type(key) is not str:
                raise _fault(event, "a key must be plain text", "Correct it.")
            if key in mapping:
                raise _fault(event, f"the key {key!r} is given twice", "Remove one, or begin a new item with `-`.")
            mapping[key] = self._value(next(self._events), depth)
        if _MERGE in mapping:
            shared = mapping.pop(_MERGE)
            for defaults in shared if isinstance(shared, list) else [shared]:
                if not isinstance(defaults, dict):
                    raise _fault(event, "`<<` in the mapping that ends here merges no mapping", "Correct its alias.")
                mapping = defaults | mapping
        return mapping


def _fault(event: Any, cause: str, cure: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=cause, problem_mark=event.start_mark, note=cure)

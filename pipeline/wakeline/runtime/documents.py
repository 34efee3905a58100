"""Files that people edit, checked against a model and refused with the place of the fault."""

import ast
import inspect
import json
import re
import reprlib
import textwrap
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, GetJsonSchemaHandler, ValidationError
from pydantic_core import CoreSchema

from wakeline.errors import WakelineError
from wakeline.files import PathLike, read_bytes

MAX_JSON_BYTES = 20_000_000
MAX_TEXT = 100_000


class Document(BaseModel):
    """A part of a controller or a scenario. A misspelt key is an error, not a silent default."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
        str_max_length=MAX_TEXT,
    )

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type[BaseModel], handler: GetCoreSchemaHandler, /) -> CoreSchema:
        schema = handler(source)
        _stop_at_first_fault(schema)
        return schema

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: CoreSchema, handler: GetJsonSchemaHandler, /) -> dict[str, Any]:
        # Pydantic's `use_attribute_docstrings` would parse every model's source as it is imported, for 0.2 s.
        made = handler(schema)
        keys = handler.resolve_ref_schema(made).get("properties", {})
        for model in (each for each in reversed(cls.__mro__) if issubclass(each, Document)):
            for name, text in _docstrings(model).items():
                if (field := cls.model_fields.get(name)) and (key := field.alias or name) in keys:
                    keys[key]["description"] = text
        return made


def _docstrings(model: type) -> dict[str, str]:
    """Return the text that stands under each field of a class."""
    try:
        (source,) = ast.parse(textwrap.dedent(inspect.getsource(model))).body
    except (OSError, TypeError):  # it was made by a program, or typed at a prompt
        return {}
    return {
        ast.unparse(field.target): inspect.cleandoc(ast.literal_eval(under.value))
        for field, under in pairwise(ast.iter_child_nodes(source))
        if isinstance(field, ast.AnnAssign) and isinstance(under, ast.Expr)
    }


def _stop_at_first_fault(schema: Any) -> None:
    """Make each list fail fast. Only one fault is reported, and a million would take gigabytes to collect."""
    if isinstance(schema, dict):
        if schema.get("type") == "list":
            schema["fail_fast"] = True
        for part in schema.values():
            _stop_at_first_fault(part)


Model = TypeVar("Model", bound=BaseModel)


def read_json(path: PathLike) -> Any:
    file = Path(path)
    if not file.is_file():
        raise WakelineError(f"{path}: no such file. Check the path.")
    if file.stat().st_size > MAX_JSON_BYTES:
        raise WakelineError(
            f"{path}: is over the limit of {MAX_JSON_BYTES // 10**6} MB. Check that it is the right file."
        )
    try:
        return json.loads(read_bytes(file), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise WakelineError(f"{path}, line {error.lineno}: {error.msg}. Correct the JSON there.") from error
    except RecursionError as error:
        raise WakelineError(f"{path}: is nested too deeply. Check that it is the right file.") from error
    except ValueError as error:
        raise WakelineError(f"{path}: {error}. Correct it and save it as JSON in UTF-8.") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key {key!r} is given twice in one object")
        mapping[key] = value
    return mapping


def validated(model: type[Model], content: Any, source: PathLike) -> Model:
    """Return the content as the model, or refuse it with its first fault."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        place, cause = first_fault(model, error)
        raise WakelineError(f"{source}, at {spelled(place)}: {cause}") from error


def first_fault(model: type[BaseModel], error: ValidationError) -> tuple[tuple[int | str, ...], str]:
    """Return the keys that lead to the fault, and its cause and cure."""
    # A misspelt key also shows as a missing one, and the misspelling is the cause.
    fault = min(error.errors(include_url=False), key=lambda fault: fault["type"] != "extra_forbidden")
    if fault["type"] == "extra_forbidden":
        keys = _keys_at(model.model_json_schema(), fault["loc"][:-1])
        key = str(fault["loc"][-1])
        near = get_close_matches(key.lower(), keys - {key}, n=1)
        return fault["loc"], f"unknown key {key!r}. " + (f"Did you mean {near[0]!r}?" if near else "Remove it.")
    if fault["type"] == "missing":
        return fault["loc"], "this key is required. Add it."
    if fault["type"] == "value_error":
        within = getattr(fault["ctx"]["error"], "place", ())  # a check of a whole part may know the key at fault
        return fault["loc"] + within, fault["msg"].removeprefix("Value error, ")
    return fault["loc"], f"{fault['msg']}, not {reprlib.repr(fault['input']):.60}. Correct the value."


def _keys_at(schema: dict[str, Any], place: tuple[int | str, ...]) -> set[str]:
    """Return the keys that a schema allows there. Places in a list and names in a mapping lead nowhere new."""
    parts = [schema]
    for key in place:
        if named := [part["properties"][key] for part in parts if key in part.get("properties", ())]:
            parts = [schema["$defs"][name] for name in re.findall(r'"#/\$defs/([^"]+)"', json.dumps(named))]
    return {key for part in parts for key in part.get("properties", ())}


def spelled(place: tuple[int | str, ...]) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place).lstrip(".") or "the top"

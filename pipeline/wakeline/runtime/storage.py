"""Controller files, read and written."""

from typing import Any

from wakeline.errors import WakelineError
from wakeline.files import PathLike, json_text, write_text
from wakeline.runtime.documents import read_json, validated
from wakeline.runtime.migration import from_version_1
from wakeline.runtime.spec import FORMAT_VERSION, ControllerSpec


def kind_of(path: PathLike) -> Any:
    content = read_json(path)
    return content.get("kind") if isinstance(content, dict) else None


def read_controller(path: PathLike) -> ControllerSpec:
    return from_document(read_json(path), path)


def from_document(content: Any, path: PathLike = "The controller") -> ControllerSpec:
    """Return the controller that this plain data describes, in any format version so far."""
    version = content.get("format_version") if isinstance(content, dict) else None
    if version is None:
        raise WakelineError(f"{path}: has no format_version, so it is no controller. Make one with `wakeline learn`.")
    if isinstance(version, int | float) and version > FORMAT_VERSION:
        raise WakelineError(
            f"{path}: has format_version {version}, and this wakeline reads up to {FORMAT_VERSION}. Upgrade wakeline."
        )
    if not isinstance(version, int | float):
        raise WakelineError(f"{path}, at format_version: is not a number. Write {FORMAT_VERSION}, with no quotes.")
    return from_version_1(content, path) if version == 1 else validated(ControllerSpec, content, path)


def as_document(spec: ControllerSpec) -> dict[str, Any]:
    """Return the controller as plain data. Defaults are left out, so that the file stays short."""
    content = spec.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    return {"format_version": spec.format_version, **content}


def as_text(spec: ControllerSpec) -> str:
    return json_text(as_document(spec))


def write_controller(spec: ControllerSpec, path: PathLike) -> None:
    write_text(as_text(spec), path)

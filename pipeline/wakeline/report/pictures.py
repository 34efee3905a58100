"""A figure as a file, or as part of a page."""

import base64
import io
from functools import partial
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from wakeline.errors import WakelineError
from wakeline.files import PathLike, read_bytes, replacing

# With no date and a fixed salt, the same figure gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_SCREEN_DPI = 90


def save_picture(figure: Figure, path: PathLike) -> None:
    extension = Path(path).suffix.lower().lstrip(".")
    if extension not in _METADATA:
        raise WakelineError(f"{path}: a picture cannot be written as that. End its name in .svg, .png or .pdf.")
    with replacing(path) as draft:
        draft.write_bytes(_rendered(figure, extension))


def picture_address(picture: Figure | Path) -> str:
    """Return a figure, or a PNG file, as a data address for an img element."""
    kind, content = (
        ("png", read_bytes(picture)) if isinstance(picture, Path) else ("svg+xml", _rendered(picture, "svg"))
    )
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def displayable(figure: Figure) -> Figure:
    """Return the figure, able to show itself in Jupyter. By itself, it does so only once pyplot has drawn something."""
    vars(figure)["_repr_png_"] = partial(_rendered, figure, "png", dpi=_SCREEN_DPI)
    return figure


def _rendered(figure: Figure, extension: str, dpi: int = 130) -> bytes:
    buffer = io.BytesIO()
    with rc_context({"svg.hashsalt": "wakeline", "svg.fonttype": "none"}):
        figure.savefig(buffer, format=extension, dpi=dpi, metadata=_METADATA[extension])
    return buffer.getvalue()

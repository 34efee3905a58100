"""Pages that are one file and fetch nothing. Every value is escaped, so that names stay text."""

import base64
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("wakeline.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals.update(values, static=_static, viewer_modules=_viewer_modules)
    return environment.get_template(template).render()


def rating_page(clips: Sequence[Mapping[str, Any]], seed: int, study: Mapping[str, Any] | None = None) -> str:
    """Return the blind page. Its clips stand in the order of their ids, which says nothing of their source.

    Given a `study`, with its mark and the ids of all its clips so far, the page keeps its answers in the browser.
    """
    by_id = {clip["id"]: clip for clip in clips}
    return render("rating.html", page={"clips": [by_id[id_] for id_ in sorted(by_id)], "seed": seed, "study": study})


def _static(name: str) -> Markup:
    return Markup((files("wakeline.report") / "static" / name).read_text(encoding="utf-8"))


def _viewer_modules() -> dict[str, str]:
    """Return an import map that holds the viewer's modules themselves, since a page may be a single file."""
    names = sorted(file.name for file in (files("wakeline.report") / "static" / "viewer").iterdir())
    return {
        "viewer" if name == "viewer.js" else f"viewer/{name.removesuffix('.js')}": "data:text/javascript;base64,"
        + base64.b64encode(_static(f"viewer/{name}").encode()).decode()
        for name in names
        if name.endswith(".js")
    }

"""Blind rating of a study's runs."""

from pathlib import Path

from wakeline.errors import WakelineError
from wakeline.extras import require
from wakeline.files import PathLike, write_text
from wakeline.report.pages import rating_page
from wakeline.study import layout
from wakeline.study.answers import extend_key
from wakeline.study.evaluations import read_evaluation


def rate(
    study: PathLike = ".",
    output: PathLike | None = None,
    *,
    seed: int = 0,
    host: str = "127.0.0.1",
    port: int = 0,
    open_browser: bool = True,
) -> None:
    """Serve the rating page until interrupted, or with an output write it as one HTML file to send to a rater."""
    root = Path(study)
    controllers = read_evaluation(root)["controllers"]
    findings = [each["findings"] for each in controllers if each["findings"]]
    clips = [clip for each in findings for clip in each["clips"]]
    if not clips:
        raise WakelineError(f"{root}: no controller has been driven. List one in {layout.DEMONSTRATIONS}.")
    extend_key(root / layout.CLIP_KEY, [key for each in findings for key in each["clip_keys"]])
    if output is not None:
        write_text(rating_page(clips, seed, served=False), output)
        return
    require("fastapi", "console")
    from wakeline.console.rating import rating_app
    from wakeline.console.server import serve

    serve(rating_app(clips, seed, root / layout.ANSWERS), host, port, open_browser)

"""Blind rating of a study's runs."""

from pathlib import Path

from wakeline.errors import WakelineError
from wakeline.extras import require
from wakeline.files import PathLike, write_text
from wakeline.report.pages import rating_page
from wakeline.study import layout
from wakeline.study.answers import extend_key, read_aims, read_key, study_mark
from wakeline.study.evaluations import read_evaluation
from wakeline.study.models import learned_name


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
    driven, aims = [each for each in controllers if each["findings"]], read_aims(root / layout.DEMONSTRATIONS)
    clips = [
        clip | {"aim": aims.get(learned_name(each["name"]).casefold(), clip["aim"])}
        for each in driven
        for clip in each["findings"]["clips"]
    ]
    if not clips:
        raise WakelineError(f"{root}: no controller has been driven. List one in {layout.DEMONSTRATIONS}.")
    extend_key(key := root / layout.CLIP_KEY, [row for each in driven for row in each["findings"]["clip_keys"]])
    if output is not None:
        write_text(
            rating_page(clips, seed, {"mark": study_mark(key), "ids": sorted(set(read_key(key)["clip"]))}), output
        )
        return
    require("fastapi", "console")
    from wakeline.console.rating import rating_app
    from wakeline.console.server import serve

    serve(rating_app(clips, seed, root / layout.ANSWERS), host, port, open_browser)

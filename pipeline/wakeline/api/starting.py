"""A new study folder."""

import shutil
import subprocess
import tomllib
from pathlib import Path

from wakeline.errors import WakelineError
from wakeline.files import PathLike, replacing, write_text
from wakeline.overwriting import owning
from wakeline.study import layout

_PACKAGE = Path(__file__).parents[1]
_CODE_LINK = ".wakeline"
_TABLES = (layout.DEMONSTRATIONS, layout.EXAMPLES, layout.CORRECTIONS, layout.RATINGS, layout.REVIEWED, layout.CLIP_KEY)


def init(folder: PathLike, *, example: bool = False) -> Path:
    """Make a study in which `dvc repro` runs the pipeline. Files that are already there are left as they are.

    The stages depend on the installed code through a link, so an upgrade reruns them. Run this again in a study that
    was cloned or moved to another environment.
    """
    study = Path(folder).absolute()
    if shutil.which("git") is None:
        raise WakelineError("A study needs git, which is not on the PATH. Install it.")
    for name in (layout.RECORDINGS, layout.OWN_CONTROLLERS, layout.SEEDS, layout.ANSWERS, layout.MODELS):
        layout.keep_folder(study / name)
    if not (study / ".git").exists():
        done = subprocess.run(["git", "init", "--quiet"], cwd=study, capture_output=True, text=True, check=False)
        if done.returncode:
            raise WakelineError(f"{study}: git init failed. {done.stderr.strip()}")
    # The template's .dvc folder is what `dvc init` makes, with analytics off before DVC has run even once.
    with owning(study):
        for name, source in _template().items():
            if not (study / name).exists():
                _copy(name, source, study / name, example)
    (study / _CODE_LINK).unlink(missing_ok=True)
    (study / _CODE_LINK).symlink_to(_PACKAGE, target_is_directory=True)
    return study


def _template() -> dict[Path, Path]:
    """Return the checkout's own study files by name. A wheel carries copies of them."""
    packed, checkout = _PACKAGE / "template", _PACKAGE.parents[1]
    if packed.is_dir():
        return {path.relative_to(packed): path for path in packed.rglob("*") if path.is_file()}
    project = tomllib.loads((checkout / "pyproject.toml").read_text(encoding="utf-8"))
    names = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    return {Path(name): checkout / name for name in names}


def _copy(name: Path, source: Path, target: Path, example: bool) -> None:
    if name == Path("dvc.yaml"):
        write_text(source.read_text(encoding="utf-8").replace("code: pipeline/wakeline", f"code: {_CODE_LINK}"), target)
    elif not example and name in _TABLES:
        write_text(source.read_text(encoding="utf-8").partition("\n")[0] + "\n", target)
    elif not example and name == layout.CREDITS:
        write_text("\n", target)  # DVC warns of an empty file at every run
    elif example or name.parent != layout.RECORDINGS:
        with replacing(target) as draft:
            shutil.copyfile(source, draft)

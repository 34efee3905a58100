"""A new study folder, or an older one brought up to date."""

import shutil
import subprocess
from pathlib import Path

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.overwriting import owning
from wakeline.progress import say
from wakeline.study import layout
from wakeline.study.templates import PACKAGE, install, templates


def make_study(folder: PathLike, example: bool = False) -> Path:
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
        for line in install(templates(example, _link_to_code(study / layout.CODE_LINK)), study):
            say(line)
    return study


def _link_to_code(link: Path) -> bool:
    """Return whether there now is a link. Windows allows one only in developer mode, and some disks hold none."""
    if link.is_symlink():
        link.unlink()
    try:
        link.symlink_to(PACKAGE, target_is_directory=True)
    except (OSError, NotImplementedError):
        return False
    return True

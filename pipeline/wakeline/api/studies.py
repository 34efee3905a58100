"""Making a study, running its stages, and writing its report."""

from pathlib import Path

from wakeline.files import PathLike


def init(folder: PathLike, *, example: bool = False) -> Path:
    """Make a study in which `dvc repro` runs the pipeline, or update one and keep all that the user changed in it.

    The stages depend on the installed code, so an upgrade reruns them. Run this again after an upgrade, and in a study
    that was cloned or moved to another environment.
    """
    from wakeline.study.starting import make_study

    return make_study(folder, example)


def stage(name: str, study: PathLike = ".") -> list[str]:
    """Run one stage in a study's folder, and return what it has to say."""
    from wakeline.stages.running import run_stage

    return run_stage(name, Path(study))


def report(study: PathLike = ".", output: PathLike | None = None) -> Path:
    """Write the report of a study's folder, or of the JSON file that `evaluate` wrote, and return its path."""
    from wakeline.report.writing import write_report

    return write_report(study, output)

"""The report of a study, or of one evaluation."""

from pathlib import Path

from wakeline.files import PathLike, write_text
from wakeline.overwriting import owning
from wakeline.report.comparison import comparison_picture
from wakeline.report.pictures import save_picture
from wakeline.report.study_report import detailed, report_page
from wakeline.study import layout
from wakeline.study.evaluations import read_evaluation


def write_report(study: PathLike = ".", output: PathLike | None = None) -> Path:
    """Write the report of a study's folder, or of the JSON file that `evaluate` wrote, and return its path."""
    root = Path(study) if Path(study).is_dir() else None
    evaluation = read_evaluation(study)
    path = Path(output) if output else (root or Path()) / layout.REPORT
    in_study = not output and ((root or Path()) / layout.EVALUATION).exists()
    with owning(*[path.parent] * in_study):
        write_text(report_page(evaluation, root), path)
        if root and not output:
            layout.keep_folder(root / layout.FIGURES)
            for each in detailed(evaluation):
                if each["findings"]:
                    save_picture(comparison_picture(each["findings"]), root / layout.FIGURES / f"{each['name']}.png")
    return path

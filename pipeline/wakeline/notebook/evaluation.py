"""One controller's evaluation."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from wakeline.evaluation.verdict import Verdict
from wakeline.files import PathLike, write_text
from wakeline.formats.output import check_extension
from wakeline.notebook.display import card
from wakeline.notebook.inputs import Inputs
from wakeline.study.evaluations import write_evaluation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKS = {True: "✓", False: "✗", None: "?"}


class Evaluation:
    """How a controller did in closed loop. `document` is the JSON that `wakeline evaluate` writes."""

    def __init__(self, document: dict[str, Any], inputs: Inputs) -> None:
        self.document, self.inputs = document, inputs
        (self._judgement,) = document["controllers"]

    @property
    def verdict(self) -> Verdict:
        """`pass`, `fail` or `insufficient data`."""
        verdict: Verdict = self._judgement["verdict"]
        return verdict

    @property
    def findings(self) -> dict[str, Any]:
        """All that was measured."""
        return dict(self._judgement["findings"])

    @property
    def scores(self) -> pd.DataFrame:
        """The energy score of the controller and of each baseline, with its 95 % interval. Lower is better."""
        scores = pd.DataFrame(self.findings["standing"]["scores_m"]).T[["value", "low", "high"]].astype(float)
        return scores.set_axis(["score_m", "low_m", "high_m"], axis="columns").sort_values("score_m")

    @property
    def checks(self) -> pd.DataFrame:
        """The checks that decide the verdict. `passed` is missing where the data cannot tell."""
        return pd.DataFrame(self._judgement["checks"]).astype({"passed": "boolean"}).set_index("name")

    def plot(self) -> "Figure":
        """Draw a run beside the person's track, and the scores."""
        from wakeline.report.comparison import comparison_picture
        from wakeline.report.pictures import displayable

        return displayable(comparison_picture(self.findings))

    def save(self, path: PathLike) -> None:
        """Write the findings (.json) or the report (.html)."""
        with self.inputs.kept_from(path):
            if check_extension(path, (".json", ".html")) == ".json":
                write_evaluation(self.document, path)
            else:
                from wakeline.report.study_report import report_page

                write_text(report_page(self.document, None), path)

    def __repr__(self) -> str:
        return f"Evaluation of {self._judgement['name']!r}: {self.verdict}"

    def _repr_html_(self) -> str:
        checks = [f"{_MARKS[each['passed']]} {each['text']} {each['advice']}" for each in self._judgement["checks"]]
        return card(repr(self), checks, self.scores.reset_index(names="energy score of"), ".checks")

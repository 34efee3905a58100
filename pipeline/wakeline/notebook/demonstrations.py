"""Spans of tracks to learn a controller from, or to judge one on."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.output import write_table
from wakeline.notebook.controller import Controller
from wakeline.notebook.display import card, counted
from wakeline.notebook.evaluation import Evaluation
from wakeline.notebook.inputs import Inputs
from wakeline.partitions.pieces import Shelf
from wakeline.partitions.work import Executor
from wakeline.selection.demonstrations import demonstrations_table
from wakeline.selection.entities import some
from wakeline.traces.demonstration import Demonstration

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Demonstrations:
    """The rows of a demonstrations table. Index it by a controller's name, a row's number, a slice or a mask."""

    def __init__(
        self, shown: Sequence[Demonstration], shelf: Shelf, inputs: Inputs, table: pd.DataFrame | None = None
    ) -> None:
        self.shown, self.inputs, self._shelf = list(shown), inputs, shelf
        self._table = demonstrations_table(shown) if table is None else table.reset_index(drop=True)

    @property
    def table(self) -> pd.DataFrame:
        """A copy of the rows. After editing it, give it to `Recordings.demonstrations`."""
        return self._table.copy()

    @property
    def controllers(self) -> list[str]:
        """The names of the controllers that the rows are for."""
        return list(dict.fromkeys(each.controller for each in self.shown))

    def __len__(self) -> int:
        return len(self.shown)

    def __getitem__(self, key: "str | int | slice | Sequence[int] | pd.Series[bool]") -> "Demonstrations":
        if isinstance(key, str):
            if key not in self.controllers:
                raise WakelineError(f"There is no controller {key!r}. Name one of: {some(self.controllers)}.")
            key = self._table["controller"] == key
        rows = np.atleast_1d(np.arange(len(self))[key])
        return Demonstrations([self.shown[row] for row in rows], self._shelf, self.inputs, self._table.iloc[rows])

    def split(self) -> tuple["Demonstrations", "Demonstrations"]:
        """Return a part to learn from and a part to judge on: as `use` says, or else the last third is held out."""
        from wakeline.evaluation.holdout import to_train_on, unseen

        train = to_train_on(shown := self._of_one_controller())
        test = [replace(each, use="test", use_given=True) for each in unseen(shown, train)]
        train = [replace(each, use_given=True) for each in train]
        return Demonstrations(train, self._shelf, self.inputs), Demonstrations(test, self._shelf, self.inputs)

    def learn(self, *, literal: bool = False, land: PathLike | None = None) -> Controller:
        """Return the controller of whichever learner does best. Rows whose `use` is `test` are left out."""
        from wakeline.learning.choice import learn_best
        from wakeline.learning.learners import Options
        from wakeline.study.usual_base import open_usual_base

        if not (shown := [each for each in self._of_one_controller() if each.use == "train"]):
            raise WakelineError("Every row's use is test, so there is nothing to learn from. Learn from other rows.")
        return Controller(learn_best(shown, Options(literal, open_base=open_usual_base), land), self.inputs.plus(land))

    def evaluate(
        self, controller: Controller, *, land: PathLike | None = None, params: PathLike | None = None, **settings: Any
    ) -> Evaluation:
        """Drive the controller in whatever part of these it was not fitted to, and judge it.

        `params` is a params.yaml, and `settings` replace keys of its `evaluate` section, such as `runs=20`.
        """
        from wakeline.evaluation.batches import judge_controllers
        from wakeline.evaluation.settings import Settings
        from wakeline.runtime.documents import validated
        from wakeline.study.evaluations import evaluation_of
        from wakeline.study.params import read_params

        usual = read_params(Path(params)).evaluate if params else Settings()
        chosen = validated(Settings, usual.model_dump() | settings, "The settings")
        shown = [replace(each, controller=controller.name) for each in self._rows_for(controller)]
        judged = judge_controllers({controller.name: controller.spec}, shown, self._shelf, chosen, land, Executor())
        return Evaluation(evaluation_of(judged, chosen, "."), self.inputs.plus(land, params, *controller.inputs.paths))

    def _rows_for(self, controller: Controller) -> list[Demonstration]:
        """Return the rows under the controller's name, or all if they are of one other controller."""
        return [each for each in self.shown if each.controller == controller.name] or self._of_one_controller()

    def plot(self) -> "Figure":
        """Draw up to twelve of the tracks from above."""
        from wakeline.report.pictures import displayable
        from wakeline.report.track_gallery import demonstrations_figure

        return displayable(demonstrations_figure(self.shown))

    def save(self, path: PathLike) -> None:
        """Write the table, for a study or for `--demonstrations`."""
        with self.inputs.kept_from(path):
            write_table(self._table, path)

    def _of_one_controller(self) -> list[Demonstration]:
        if not (names := self.controllers):
            raise WakelineError("There are no demonstrations here. Name an entity, or pick from `episodes()`.")
        if len(names) > 1:
            raise WakelineError(
                f"These rows are of {len(names)} controllers ({some(names)}). Pick one, as in [{names[0]!r}]."
            )
        return self.shown

    def __repr__(self) -> str:
        minutes = sum(each.duration_s for each in self.shown) / 60
        whose = counted(len(self.controllers), "controller")
        return f"{counted(len(self), 'demonstration')} of {whose}, {minutes:,.0f} min in all"

    def _repr_html_(self) -> str:
        return card(repr(self), table=self._table, rest=".table")

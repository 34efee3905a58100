"""Recorded tracks, read once and kept."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from wakeline import api
from wakeline.errors import WakelineError
from wakeline.files import PathLike
from wakeline.formats.moments import Moment
from wakeline.formats.options import Reading, hints_of
from wakeline.formats.output import write_traces
from wakeline.formats.recordings import Sources, inputs_in, read_recordings
from wakeline.formats.sheets import Table
from wakeline.formats.summary import Summary
from wakeline.geometry.kinds import KINDS
from wakeline.notebook.controller import Controller
from wakeline.notebook.demonstrations import Demonstrations
from wakeline.notebook.display import card, counted
from wakeline.notebook.inputs import Inputs
from wakeline.partitions.pieces import Shelf
from wakeline.partitions.work import Executor
from wakeline.progress import say
from wakeline.selection.demonstrations import Roles, select_in
from wakeline.selection.entities import recording_named
from wakeline.selection.maneuvers import Maneuvers

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def read(sources: Sources, **reading: Unpack[Reading]) -> "Recordings":
    """Read files, folders or DataFrames of tracks. It takes the reading options, as `api.ingest` does."""
    listed = [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else list(sources)
    traces, summary = read_recordings(listed, hints_of(reading))
    say(summary.remarks())
    files = (file for file, _ in inputs_in(listed, Summary()))
    return Recordings(traces, Inputs().plus(*listed, *files), summary)


class Recordings:
    """One recording or several. Index it by a recording's name.

    `summary` says what was read, guessed and left out. After a replay, `events` is its table of events.
    """

    def __init__(
        self, traces: pd.DataFrame, inputs: Inputs, summary: Summary | None = None, events: pd.DataFrame | None = None
    ) -> None:
        self._traces, self._shelf, self.inputs = traces, Shelf.of(traces), inputs
        self.summary = summary  # what was read and left out
        self.events = events  # of a replay

    @property
    def traces(self) -> pd.DataFrame:
        """The traces table. After editing it, give it to `wakeline.read`."""
        return self._traces.copy(deep=False)

    @property
    def names(self) -> list[str]:
        """The names of the recordings."""
        return list(self._shelf)

    @cached_property
    def entities(self) -> pd.DataFrame:
        """A row for each entity of each recording."""
        spans = self._traces.groupby(["recording", "entity"], sort=False).agg(
            name=("name", "first"), reports=("time", "size"), start=("time", "first"), end=("time", "last")
        )
        kinds = {
            (each.name, id_): KINDS[kind]
            for each in self._shelf.values()
            for id_, kind in zip(each.ids, each.kind, strict=True)
        }
        spans.insert(1, "kind", [kinds[key] for key in spans.index])
        return spans.reset_index()

    def __getitem__(self, name: str) -> "Recordings":
        name = recording_named(self._shelf, name, "")
        events = None if self.events is None else self.events[self.events["recording"] == name]
        return Recordings(self._shelf[name].table, self.inputs, events=events)

    def groups(self) -> pd.DataFrame:
        """Return who travels with whom, as `wakeline group` does."""
        from wakeline.recognition.tables import groups_in

        return groups_in(self._shelf, Executor())

    def matches(
        self,
        maneuver: str | Sequence[str] | None = None,
        *,
        examples: Table | None = None,
        ratings: Table | None = None,
    ) -> pd.DataFrame:
        """Return the manoeuvres found, as `wakeline recognize` does."""
        from wakeline.evaluation.grading import graded
        from wakeline.selection.matches import find_matches

        matches = find_matches(self._shelf, Executor(), examples, maneuver)
        return matches if ratings is None else graded(matches, ratings, self._shelf, examples).matches

    def episodes(self) -> Demonstrations:
        """Return whom there is to learn from, as `wakeline episodes` does."""
        from wakeline.recognition.tables import episodes_in

        table = episodes_in(self._shelf, Executor())
        return Demonstrations(select_in(self._shelf, demonstrations=table), self._shelf, self.inputs, table)

    def demonstrations(
        self,
        entity: str | int | None = None,
        *,
        recording: str | None = None,
        start: Moment = None,
        end: Moment = None,
        roles: Roles = None,
        maneuver: str | None = None,
        examples: Table | None = None,
        table: Table | None = None,
        name: str = "controller",
    ) -> Demonstrations:
        """Return an entity's track, or every match of a manoeuvre, or the rows of a demonstrations table.

        `name` is that of the controller to be learned. A table gives its own names.
        """
        whom = {"entity": None if entity is None else str(entity), "recording": recording, "start": start, "end": end}
        inputs = self.inputs.plus(table, examples)
        if maneuver is not None:
            if table is not None:
                raise WakelineError(
                    "A table names its own manoeuvres, in the column maneuver. Leave one of the two out."
                )
            table, whom = pd.DataFrame([{"controller": name, "maneuver": maneuver, **whom}]), {}
        shown = select_in(self._shelf, demonstrations=table, roles=roles, maneuvers=Maneuvers(examples), **whom)
        return Demonstrations(
            [replace(each, controller=each.controller or name) for each in shown], self._shelf, inputs
        )

    def replay(
        self,
        controller: Controller,
        demonstrations: Demonstrations,
        *,
        runs: int = 1,
        seed: int = 0,
        vehicle: str | None = None,
        land: PathLike | None = None,
    ) -> "Recordings":
        """Return the recordings with the controller driving each demonstration's entity, and the events."""
        traces, events = api.replay(
            self._traces,
            controller=controller.spec,
            demonstrations=demonstrations.table,
            runs=runs,
            seed=seed,
            vehicle=vehicle,
            land=land,
        )
        inputs = demonstrations.inputs.plus(land, *self.inputs.paths, *controller.inputs.paths)
        return Recordings(traces, inputs, events=events)

    def plot(
        self,
        entities: str | Sequence[str] | None = None,
        *,
        start: Moment = None,
        end: Moment = None,
        land: PathLike | None = None,
    ) -> "Figure":
        """Draw one recording as a chart, or several laid over each other."""
        from wakeline.report.pictures import displayable
        from wakeline.report.track_chart import chart_of
        from wakeline.report.track_gallery import recordings_figure

        if len(self._shelf) != 1:
            if any(each is not None for each in (entities, start, end, land)):
                raise WakelineError(f"These options are for one recording. Pick it first, as in [{self.names[0]!r}].")
            return displayable(recordings_figure(self._traces))
        chart = chart_of(self._shelf[self.names[0]], entities, start, end, land)
        if self.events is not None:
            chart.add_events(self.events)
        chart.draw()
        return displayable(chart.figure)

    def save(self, path: PathLike) -> None:
        """Write the traces as .parquet, .csv, .acmi or .geojson."""
        with self.inputs.kept_from(path):
            write_traces(self._traces, path)

    def __repr__(self) -> str:
        what = f"Recording {self.names[0]!r}" if len(self._shelf) == 1 else counted(len(self._shelf), "recording")
        return f"{what}: {counted(len(self.entities), 'entity', 'entities')}, {counted(len(self._traces), 'report')}"

    def _repr_html_(self) -> str:
        busiest = self.entities.sort_values("reports", ascending=False, kind="stable")
        return card(repr(self), table=busiest, rest=".entities")

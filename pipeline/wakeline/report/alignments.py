"""Events drawn beside the examples, to see why the recogniser and a rater differ."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from wakeline.formats.sheets import Table
from wakeline.recognition.examples import Shown, align_event
from wakeline.recognition.matches import name_key
from wakeline.recognition.scenes import Scenes
from wakeline.report.agreement_pictures import alignment_figure
from wakeline.report.pictures import displayable
from wakeline.selection.marked_spans import read_examples


def alignment_figures(scenes: Scenes, examples: Table, events: pd.DataFrame) -> Iterator[Figure]:
    """Yield a figure for each row of `agreement_events` whose entity is in the recordings."""
    ways = [way for way in read_examples(examples, scenes) if isinstance(way, Shown)]
    for event in events.itertuples():
        scene, shown = (
            scenes.get(event.recording),
            [way for way in ways if name_key(way.name) == name_key(event.maneuver)],
        )
        if scene is not None and event.entity in scene.recording.places:
            span = (scene.recording.index(event.entity), event.start.timestamp(), event.end.timestamp())
            yield displayable(alignment_figure(scene.recording, event, align_event(shown, scene, *span)))

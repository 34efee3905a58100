"""The situation timeline of a duel: a bar in which each situation has its colour and its length."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from wakeline.runtime.actions.rules.action import OPPONENT
from wakeline.runtime.actions.rules.features import CYCLE_S
from wakeline.runtime.actions.rules.situations import BANDS, POSITIONS
from wakeline.runtime.actions.rules.timeline import SituationSpell, seconds_in, situation_timeline
from wakeline.traces.demonstration import Demonstration

MOST_BARS = 20
_COLOURS = dict(
    zip(POSITIONS, ("#009e73", "#d55e00", "#bbbbbb", "#e69f00", "#cc79a7", "#56b4e9", "#0060a0"), strict=True)
)
_THICKNESS = dict(zip(BANDS, (0.8, 0.5, 0.2), strict=True))


def duel_timelines(duels: Sequence[Demonstration]) -> dict[str, list[SituationSpell]]:
    """Return the timelines of the first duels. Each names its opponent in its roles."""
    timelines = {}
    for number, duel in enumerate(duels[:MOST_BARS], 1):
        time_s, other = duel.clock_s(CYCLE_S), duel.roles[OPPONENT]
        theirs = duel.recording.sample(duel.recording.index(other), time_s)
        label = f"{number}. {duel.recording.name[:24]}: {duel.entity_id[:12]} against {other[:12]}"
        timelines[label] = situation_timeline(time_s, duel.sample(time_s), theirs)
    return timelines


def timeline_picture(timelines: Mapping[str, Sequence[SituationSpell]]) -> Figure:
    """Return a bar for each labelled timeline, from its own start. The longer the range, the thinner the bar."""
    figure = Figure(figsize=(9.0, 1.5 + 0.45 * len(timelines)), layout="constrained")
    axes = figure.add_subplot()
    for row, spells in enumerate(timelines.values()):
        for band, thickness in _THICKNESS.items():
            drawn = [spell for spell in spells if spell.band == band]
            spans = [(spell.start_s - spells[0].start_s, spell.end_s - spell.start_s) for spell in drawn]
            colours = [_COLOURS[spell.position] for spell in drawn]
            axes.broken_barh(spans, (row - thickness / 2, thickness), facecolors=colours, linewidth=0)
    rows, bounds = range(len(timelines)), (max(len(timelines), 1) - 0.5, -0.5)
    totals = [
        f"{seconds_in(each, 'attack'):.0f} s attack\n{seconds_in(each, 'defend'):.0f} s defend"
        for each in timelines.values()
    ]
    for side, labels in ((axes, list(timelines)), (axes.twinx(), totals)):
        side.set_yticks(rows, labels, parse_math=False, fontsize=8)
        side.set_ylim(*bounds)
        side.tick_params(axis="y", length=0)
        side.spines[["top", "left", "right"]].set_visible(False)
    axes.margins(x=0)
    axes.set_xlabel("Seconds. A thick bar is short range, and a thin one long range.", fontsize=9)
    handles = [Patch(color=colour, label=position) for position, colour in _COLOURS.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), frameon=False, fontsize=9)
    return figure

"""What a study learns from: its demonstrations table, completed by what `group` and `recognize` found."""

from collections.abc import Callable, Iterator
from pathlib import Path

from wakeline.formats.sheets import read_sheet
from wakeline.recognition.events.losses import before_its_loss
from wakeline.selection.demonstrations import CORRECTION, DEMONSTRATION_COLUMNS, by_controller, selected
from wakeline.selection.maneuvers import Maneuvers
from wakeline.selection.takeovers import Takeover, takeover_rows, takeovers_in
from wakeline.stages import finding
from wakeline.stages.study import Study
from wakeline.study import layout
from wakeline.study.choosing import best_candidates, lists_demonstrations, read_episodes, with_leaders
from wakeline.traces.demonstration import Demonstration


def demonstrations_of(study: Study) -> Iterator[tuple[str, list[Demonstration]]]:
    """Yield each controller with its demonstrations. If the table is empty, they are the best of the episodes."""
    root, table = study.root, study.root / layout.DEMONSTRATIONS
    listed = read_sheet(table, *DEMONSTRATION_COLUMNS)
    episodes = read_episodes(_output(study, layout.EPISODES, finding.group))
    recognized = _output(study, layout.MATCHES, finding.recognize) if listed["maneuver"].notna().any() else None
    maneuvers = Maneuvers(root / layout.EXAMPLES, root / layout.CORRECTIONS, recognized, study.params.agree.boundary)
    source = table if lists_demonstrations(root) else best_candidates(episodes, study.params.demonstrations.automatic)
    for name, rows in by_controller(study.shelf, selected(study.shelf, demonstrations=source, maneuvers=maneuvers)):
        yield name, with_leaders([before_its_loss(row) for row in rows], episodes)


def _output(study: Study, path: Path, stage: Callable[[Study], Iterator[str]]) -> Path:
    """Return an earlier stage's file. That stage is run now if it never was."""
    if not (study.root / path).exists():
        list(stage(study))
    return study.root / path


def corrections_in(study: Study) -> dict[str, list[Takeover]]:
    """Return the corrections that have been kept, by their controller's name in lower case."""
    rows = takeover_rows(table := study.root / layout.DEMONSTRATIONS)
    found: dict[str, list[Takeover]] = {}
    for each in takeovers_in(study.shelf, rows[rows["use"].str.lower() == CORRECTION], table):
        found.setdefault(each.shown.controller.casefold(), []).append(each)
    return found

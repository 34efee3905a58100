"""The stages that find groups, episodes and manoeuvres."""

from collections.abc import Iterator

from wakeline.formats.output import write_table
from wakeline.stages.study import Study
from wakeline.study import layout


def group(study: Study) -> Iterator[str]:
    from wakeline.recognition.tables import episodes_in, groups_in

    with study.work("group") as work:
        write_table(groups := groups_in(study.shelf, work), study.root / layout.GROUPS)
        write_table(episodes := episodes_in(study.shelf, work), study.root / layout.EPISODES)
    several = groups.groupby(["recording", "group"]).size() > 1
    yield f"{several.sum()} groups of two or more; {len(episodes)} episodes to learn from in {layout.EPISODES}."


def recognize(study: Study) -> Iterator[str]:
    from wakeline.evaluation.grading import graded
    from wakeline.selection.matches import find_matches

    with study.work("recognize") as work:
        matches = find_matches(
            study.shelf, work, study.root / layout.EXAMPLES, corrections=study.root / layout.CORRECTIONS
        )
    matches, minded, notes = graded(matches, study.root / layout.RATINGS, study.shelf, study.root / layout.EXAMPLES)
    write_table(matches, study.root / layout.MATCHES)
    write_table(minded, study.root / layout.GRADING)
    yield from notes
    yield f"{len(matches)} matches, near misses included, in {layout.MATCHES}."

"""The spans that users mark in recordings: examples and corrections."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from wakeline.errors import WakelineError
from wakeline.formats.sheets import ColumnType, Table, read_sheet, sheet_name
from wakeline.recognition.corrections import NOTHING
from wakeline.recognition.examples import Example
from wakeline.recognition.labels import BUILT_IN
from wakeline.recognition.matches import Match, name_key
from wakeline.recognition.scenes import Scenes
from wakeline.recognition.ways import FORMS, Way, learn_maneuver
from wakeline.selection.entities import spans_of
from wakeline.traces.recording import Recording

_SPAN: dict[str, ColumnType] = {"entity": "text", "maneuver": "text", "start": "time", "end": "time"}
_PLACE: dict[str, ColumnType] = {"recording": "text", "target": "text"}
_EXAMPLE: dict[str, ColumnType] = {"mirror": "bool", "family": "text", "form": "text"}


def read_examples(source: Table, scenes: Scenes) -> list[Way]:
    """Return each way of flying each manoeuvre that a table of examples shows."""
    return _learned(list(_spans(source, _EXAMPLE, scenes)))


def check_example(row: Mapping[str, object], examples: Table | None, recordings: Mapping[str, Recording]) -> None:
    """Refuse, with the reason, a row that could not be learned from if it were added to these examples."""
    scenes = Scenes(recordings)
    added = next(_spans(pd.DataFrame([row]), _EXAMPLE, scenes, "This cannot be an example: "))
    marked = [] if examples is None else list(_spans(examples, _EXAMPLE, scenes))
    _learned([*(each for each in marked if name_key(each[0]["maneuver"]) == name_key(added[0]["maneuver"])), added])


def _learned(marked: list[tuple[Any, Example]]) -> list[Way]:
    keys, families = [name_key(row["maneuver"]) for row, _ in marked], dict[str, str]()
    for key, (row, example) in zip(keys, marked, strict=True):
        if row["family"] and families.setdefault(key, name_key(row["family"])) != name_key(row["family"]):
            raise WakelineError(f"{example.place}{row['maneuver']!r} has another family further up. Keep it to one.")
    names = {key: row["maneuver"] for key, (row, _) in reversed(list(zip(keys, marked, strict=True)))}
    ways: list[Way] = []
    for key in dict.fromkeys(keys):
        family = families.get(key, "")
        rows, examples = zip(*(pair for other, pair in zip(keys, marked, strict=True) if other == key), strict=True)
        others = {
            each: names[other]
            for other, (_, each) in zip(keys, marked, strict=True)
            if other != key and families.get(other, "") == family
        }
        mirror = all(row["mirror"] is None or row["mirror"] for row in rows)
        ways += learn_maneuver(names[key], examples, others, mirror, family, _form(rows, examples))
    return ways


def _form(rows: Sequence[Any], examples: Sequence[Example]) -> str | None:
    form = None
    for row, example in zip(rows, examples, strict=True):
        if row["form"] and (given := name_key(row["form"])) != form:
            if form or given not in FORMS:
                raise WakelineError(
                    f"{example.place}form is {row['form']!r}. Write figure or activity, the same for every example "
                    f"of {row['maneuver']!r}, or leave it empty."
                )
            form = given
    return form


def read_corrections(source: Table, scenes: Scenes, families: Mapping[str, str]) -> dict[str, list[Match]]:
    """Return each recording's corrections. `families` holds the family of each manoeuvre that is looked for."""
    corrections: dict[str, list[Match]] = {}
    known = {name_key(name): name for name in families}
    for row, span in _spans(source, {"quality": "number", "note": "text"}, scenes):
        name = known.get(name_key(row["maneuver"]), row["maneuver"])
        quality = 100.0 if row["quality"] is None else row["quality"]
        if not 0 <= quality <= 100:
            raise WakelineError(f"{span.place}quality is {quality:g}. Write 0 to 100; 0 removes the match.")
        if quality == 0 and name_key(name) not in {*known, *map(name_key, BUILT_IN), NOTHING}:
            raise WakelineError(
                f"{span.place}there is no manoeuvre {name!r} to remove. Name one of {', '.join(families)}."
            )
        known.setdefault(name_key(name), name)
        numbers = (span.start_s, span.end_s, quality, span.entity, span.target, span.range_m())
        correction = Match(name, *numbers, row["note"] or "", families.get(name, name), "correction")
        corrections.setdefault(span.scene.recording.name, []).append(correction)
    return corrections


def _spans(
    source: Table, optional: Mapping[str, ColumnType], scenes: Scenes, named: str = ""
) -> Iterator[tuple[Any, Example]]:
    """Yield each row with its span. A message begins with `named`, or else with the file and the line."""
    sheet: pd.DataFrame = read_sheet(source, _SPAN, _PLACE | {**optional})
    for line, row in sheet.astype(object).where(sheet.notna(), None).iterrows():
        place = named or f"{sheet_name(source)}, line {line}: "
        roles = {"target": row["target"]} if row["target"] else {}
        span, *others = spans_of(
            scenes.recordings, row["entity"], row["recording"], row["start"], row["end"], roles, place, sparse=True
        )
        if others:
            raise WakelineError(
                f"{place}several recordings hold {row['entity']!r} at that time. Name one as `recording`."
            )
        target = span.recording.index(span.roles["target"]) if roles else -1
        yield row, Example(scenes[span.recording.name], span.entity, target, span.start_s, span.end_s, place)

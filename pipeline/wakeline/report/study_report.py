"""The report. However large the study, each list is cut to a length that keeps the page small and quick."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from wakeline.evaluation.baselines import BASELINES
from wakeline.evaluation.wording import MEASURES, in_words, metres, rounded
from wakeline.files import read_bytes
from wakeline.formats.sheets import ColumnType, read_sheet
from wakeline.recognition.matches import BOUNDARY
from wakeline.report.comparison import COLOURS, LABELS
from wakeline.report.diagram import draw_graph
from wakeline.report.maneuvers_found import maneuvers_found
from wakeline.report.pages import render
from wakeline.report.pictures import picture_address
from wakeline.report.situations import timeline_picture
from wakeline.runtime.actions.rules.timeline import SituationSpell
from wakeline.runtime.flight.mapping import read_mapping
from wakeline.runtime.parts import Graph
from wakeline.study import layout
from wakeline.study.choosing import lists_demonstrations

MOST_DETAILED = 36
MOST_VERDICTS = 2000
MOST_ROWS = 20
_MOST_BOXES = 60
_VERDICTS = ("pass", "fail", "insufficient data")
_NOT_LEARNED = "not learned"


def detailed(evaluation: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the controllers that get a section. Where there are too many, each verdict has its share."""
    by_verdict = [[each for each in evaluation["controllers"] if each["verdict"] == verdict] for verdict in _VERDICTS]
    return _by_verdict([each for each in chain(*zip_longest(*by_verdict)) if each][:MOST_DETAILED])


def report_page(evaluation: Mapping[str, Any], study: Path | None) -> str:
    """A study adds what its stages found."""
    controllers, sections = _by_verdict(evaluation["controllers"]), detailed(evaluation)
    found = _found_in(study) if study else None
    not_learned = _not_learned(found["not_learned"] or {}, controllers) if found else []
    return render(
        "report.html",
        evaluation=evaluation,
        controllers=controllers,
        not_learned=not_learned,
        tally=Counter(each["verdict"] for each in controllers) + Counter({_NOT_LEARNED: len(not_learned)}),
        detailed=[each | {"pictures": _pictures(each)} for each in sections],
        sections={each["name"]: number for number, each in enumerate(sections, 1)},
        study=found,
        most_verdicts=MOST_VERDICTS,
        most_rows=MOST_ROWS,
        measures=MEASURES,
        labels=LABELS,
        colours=COLOURS,
        baselines=BASELINES,
        in_words=in_words,
        metres=metres,
        rounded=rounded,
    )


def _by_verdict(controllers: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(controllers, key=lambda each: _VERDICTS.index(each["verdict"]))


def _not_learned(refusals: Mapping[str, str], judged: Sequence[dict[str, Any]]) -> list[dict[str, str]]:
    """Return each name with its cause and cure. Each line of a refusal is one learner's, and ends with the cure."""
    names, rows = {each["name"].casefold() for each in judged}, []
    for name, refusal in refusals.items():
        if name.casefold() not in names:
            parts = [line.rpartition(". ") for line in refusal.splitlines()]
            causes = " ".join(f"{cause}." if cause else last for cause, _, last in parts)
            rows.append({"name": name, "cause": causes, "advice": " ".join(last for cause, _, last in parts if cause)})
    return rows


def _pictures(judgement: Mapping[str, Any]) -> dict[str, str]:
    graph, timelines = Graph(**judgement["graph"]), (judgement["findings"] or {}).get("timelines")
    figures = {
        "graph": draw_graph(graph) if len(graph.nodes) <= _MOST_BOXES else None,
        "timeline": timelines
        and timeline_picture(
            {LABELS[who]: [SituationSpell(*spell) for spell in spells] for who, spells in timelines.items()}
        ),
    }
    return {name: picture_address(figure) for name, figure in figures.items() if figure}


def _found_in(study: Path) -> dict[str, Any]:
    def read(name: Path, reader: Callable[[Path], Any]) -> Any:
        return reader(study / name) if (study / name).is_file() else None

    mappings = layout.visible_files(study / layout.CONTROLS, "*.json")
    agreement = read(layout.AGREEMENT, _json)
    boundary = agreement["boundary"] if agreement else BOUNDARY
    return {
        "ingest": read(layout.INGEST_SUMMARY, _json),
        "not_learned": read(layout.NOT_LEARNED, _json),
        "automatic": read(layout.USED_DEMONSTRATIONS, Path.exists) and not lists_demonstrations(study),
        "traffic": read(layout.TRAFFIC_FINDINGS, _json),
        "traffic_picture": read(layout.TRAFFIC_PICTURE, picture_address),
        "groups": read(layout.GROUPS, _groups),
        "episodes": read(layout.EPISODES, _episodes),
        "agreement": agreement,
        "maneuvers": read(layout.MATCHES, lambda path: maneuvers_found(path, study / layout.TRACES, boundary)),
        "agreement_picture": read(layout.AGREEMENT_PICTURE, picture_address),
        "credits": read(layout.CREDITS, _text),
        "params": read(layout.PARAMS, _text),
        "mappings": {path.stem: read_mapping(path) for path in mappings[:MOST_DETAILED]},
        "more_mappings": len(mappings[MOST_DETAILED:]),
        "left_out": {
            what: [(path.stem, _text(path)) for path in layout.visible_files(study / folder, "*.txt")]
            for what, folder in (
                ("control mapping", layout.CONTROLS),
                ("routes", layout.ROUTES),
                ("rules", layout.RULES),
                ("network", layout.NETWORKS),
            )
        },
    }


def _text(path: Path) -> str:
    return read_bytes(path).decode("utf-8-sig", "replace").strip()[:5000]


def _json(path: Path) -> Any:
    return json.loads(read_bytes(path))


def _groups(path: Path) -> dict[str, Any]:
    table = read_sheet(path, {"recording": "text", "entity": "text", "group": "text", "leader": "bool"})
    sizes = table.groupby(["recording", "group"])["entity"].transform("size")
    several = table.assign(size=sizes)[sizes > 1].sort_values(["size", "leader"], ascending=False, kind="stable")
    members = several.groupby(["recording", "group"], sort=False)["entity"].agg(list)
    largest = [(recording, entities) for (recording, _), entities in members.head(MOST_ROWS).items()]
    return {"entities": len(table), "count": len(members), "largest": largest}


def _episodes(path: Path) -> list[dict[str, Any]]:
    columns: dict[str, ColumnType] = dict.fromkeys(
        ("controller", "recording", "entity", "roles", "start", "end"), "text"
    )
    table = read_sheet(path, {}, columns)
    return list(table.fillna("").to_dict("records"))

import re
from collections import Counter
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

import wakeline


def test_no_files_import_each_other_in_a_circle():
    graph = pytest.importorskip("grimp").build_graph("wakeline", cache_dir=None)  # imports in functions count too
    imported = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imported).static_order())  # its error names the files of a circle
    assert order.index("wakeline.errors") < order.index("wakeline.cli.main")


def test_no_two_classes_share_a_name():
    sources = [path.read_text(encoding="utf-8") for path in Path(wakeline.__file__).parent.rglob("*.py")]
    counts = Counter(name for source in sources for name in re.findall(r"^class ([A-Z]\w*)", source, re.MULTILINE))
    # The notebook's controller is the runtime's, with pictures.
    assert {name for name, count in counts.items() if count > 1} == {"Controller"}


COMMANDS_OF_0_1_0 = """agree agreement_events console discover episodes evaluate explain export_demonstrations
extract_network fit_team from_movingpandas from_traffic group induce_rules ingest init kb_build kb_exclude kb_list
kb_show learn map_controls overlay plot rate recognize replay report schema search simulate stage
to_movingpandas to_traffic"""
SHOWN_IN_THE_DOCS_OF_0_1_0 = {
    "api": COMMANDS_OF_0_1_0,
    "bridges.learning.environments": "ParallelScenarioEnv ScenarioEnv",
    "bridges.trajectories": "import_traffic",
    "geometry.kinds": "AIR",
    "overlay": "visible_mask",
    "recognition.labels": "label_track",
    "runtime": "load",
    "runtime.flight.pilot": "Pilot",
    "runtime.flight.tasks": "AIM FOLLOW SWING TURN_LEFT",
    "simulation.land": "read_coast",
}


@pytest.mark.parametrize(("module", "names"), SHOWN_IN_THE_DOCS_OF_0_1_0.items(), ids=SHOWN_IN_THE_DOCS_OF_0_1_0)
def test_what_the_released_docs_import_is_still_there(module, names):
    if module.endswith("environments"):
        pytest.importorskip("pettingzoo", reason="needs the learning extra")
    found = import_module(f"wakeline.{module}")
    assert [name for name in names.split() if not hasattr(found, name)] == []

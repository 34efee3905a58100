from graphlib import TopologicalSorter

import pytest


def test_no_files_import_each_other_in_a_circle():
    graph = pytest.importorskip("grimp").build_graph("wakeline", cache_dir=None)  # imports in functions count too
    imported = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imported).static_order())  # its error names the files of a circle
    assert order.index("wakeline.errors") < order.index("wakeline.cli.main")

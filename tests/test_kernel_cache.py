"""The cache of compiled kernels, on a small package that stands in for wakeline."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wakeline

HEAD = "from wakeline.compiled import kernel\n"
CALL = """
import numpy as np
from wakeline.outer import outer
print(outer(np.arange(3.0)).sum(), outer(np.arange(4)).sum(), sum(outer.stats.cache_hits.values()))
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "wakeline"
    folder.mkdir()
    (folder / "__init__.py").touch()
    for name in ("caches.py", "compiled.py", "errors.py", "kernel_cache.py", "kernel_compiler.py"):
        shutil.copy(Path(wakeline.__file__).with_name(name), folder)
    (folder / "gain.py").write_text("GAIN = 2\n")
    (folder / "inner.py").write_text(f"{HEAD}from wakeline.gain import GAIN\ninner = kernel(lambda x: x * GAIN)\n")
    (folder / "outer.py").write_text(f"{HEAD}from wakeline.inner import inner\nouter = kernel(lambda x: inner(x))\n")
    return folder


def call(package, before=""):
    """Return two results, and how many of the two signatures came from the disk."""
    done = subprocess.run([sys.executable, "-Bc", before + CALL], cwd=package.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_kernel_is_kept_until_anything_that_it_reaches_changes(package):
    assert call(package) == ["6.0", "12", "0"]
    assert call(package) == ["6.0", "12", "2"]
    kept = len(list(package.glob("__pycache__/*")))
    (package / "gain.py").write_text("GAIN = 5\n")
    assert call(package) == ["15.0", "30", "0"]
    assert len(list(package.glob("__pycache__/*"))) == kept


def test_a_terminal_is_told_once_of_compiling_and_not_of_loading(package):
    on_a_terminal = "import sys; sys.stderr = sys.stdout; sys.stdout.isatty = lambda: True"
    assert [call(package, on_a_terminal).count("Compiling") for _ in range(2)] == [1, 0]


def test_a_kernel_runs_when_the_disk_is_full(package):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    assert call(package, full) == ["6.0", "12", "0"]
    assert not list(package.glob("__pycache__/*"))


def test_a_kernel_is_kept_among_the_temporary_files_when_no_cache_folder_can_be_written(package, monkeypatch):
    (blocked := package / "__pycache__").touch()  # a file where a folder should be, which stops even root
    for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"):
        monkeypatch.setenv(name, str(blocked))
    monkeypatch.setenv("TMPDIR", str(package.parent))
    assert [call(package) for _ in range(2)] == [["6.0", "12", "0"], ["6.0", "12", "2"]]


def test_tslearn_compiles_in_one_process_and_not_in_the_next():
    script = """
import numpy as np
from numba.core import event
from wakeline.recognition.clustering import warped_clusters
paths = np.repeat([0.0, 9.0], 4)[:, None, None] + np.random.default_rng(0).random((8, 12, 2))
with event.install_recorder("numba:compile") as compiled:
    clusters = warped_clusters(paths, 2, 0)[0]
print(*sorted(np.bincount(clusters)), len(compiled.buffer))
"""
    outputs = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert outputs[1].split() == ["4", "4", "0"]

"""Building a base. A part is named for all that it depends on, so whatever is already there is not run again."""

import math
import os
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from wakeline.caches import cache_folder
from wakeline.geometry.kinds import AIR, KINDS, SEA
from wakeline.learning.knowledge.entries import digest
from wakeline.learning.knowledge.seeds import Data, successions
from wakeline.learning.knowledge.sources import BATCH, BuildUnit, Sampled
from wakeline.learning.knowledge.store import INDEX, as_part, summaries, write_index, write_parquet
from wakeline.overwriting import owning
from wakeline.partitions.code import code_digest
from wakeline.partitions.executors import ordered_map

_BUILT_IN_ENTRIES = {AIR: 280, SEA: 120}
_WORTH_PROCESSES_S = 5.0
_UNUSED_S = 7 * 86400.0  # another environment may hold another version, and still use its base
_KEPT_SHARE = 0.85  # of sampled runs, about
_FIRST_ROUND, _ROUND_GROWTH = 2, 12  # in batches


class Build:
    def __init__(self, folder: Path, scheduler: str | None = None) -> None:
        self._folder, self._scheduler = folder, scheduler
        self._parts: set[str] = set()
        self._known: set[str] = set()
        self._kept: list[Data] = []
        self._tally = Counter(dict.fromkeys(("runs", "reused", "crash", "contact", "near_duplicate"), 0))

    def add(self, units: Sequence[BuildUnit], most: float = math.inf) -> list[Data]:
        """Run the units that have no part yet, and return the entries that are kept."""
        parts = {self._folder / f"part-{digest(code_digest(), unit.key())}.parquet": unit for unit in units}
        stale = [part for part in parts if not part.exists()]
        units = [parts[part] for part in stale]
        tables = ordered_map(_run, units, self._scheduler, "Building the knowledge base", _WORTH_PROCESSES_S)
        for part, table in zip(stale, tables, strict=True):
            write_parquet(table, part)
        kept: list[Data] = []
        for part in parts:
            self._parts.add(part.name)
            entries = summaries(part)
            self._tally["runs" if part in stale else "reused"] += len(entries)
            for entry in entries:
                if len(kept) < most and self._passes(entry):
                    kept.append(entry)
        self._kept += kept
        return kept

    def _passes(self, entry: Data) -> bool:
        marks = {entry["likeness"], entry["entry"]}
        if fault := entry["fault"] or (marks & self._known and "near_duplicate"):
            self._tally[fault] += 1
            return False
        self._known |= marks
        return True

    def sample(self, count: int, kinds: Sequence[int], seed: tuple[int, ...]) -> None:
        """Add this many entries, in ever longer rounds. Each round favours what those before it left lacking."""
        seen: Counter[str] = Counter()
        done, round_end, basis = 0, _FIRST_ROUND, dict(seen)
        while count > 0:
            end = min(done + math.ceil(count / (BATCH * _KEPT_SHARE)), round_end)
            kept = self.add([Sampled(kinds[n % len(kinds)], (*seed, n), basis) for n in range(done, end)], count)
            seen.update(pair for entry in kept for pair in successions(entry["story"].split()))
            count, done = count - len(kept), end
            if done == round_end:
                round_end, basis = round_end * _ROUND_GROWTH, dict(seen)

    def finish(self) -> dict[str, int]:
        """Write the index, delete the parts that it no longer needs, and return what became of the runs."""
        write_index(self._kept, self._folder)
        for part in self._folder.glob(f"part-{'[0-9a-f]' * 12}.parquet"):
            if part.name not in self._parts:
                part.unlink(missing_ok=True)
        return {"entries": len(self._kept), **self._tally}


def _run(unit: BuildUnit) -> pa.Table:
    return as_part(unit.run())


def built_in(kind: int) -> Path:
    """Return the folder of the built-in base for aircraft or ships, which is built when first asked for.

    Two commands may build it at once: they write the same files, and each file appears whole.
    """
    folder = cache_folder() / "knowledge" / f"{KINDS[kind]}-{code_digest()[:12]}"
    if not (folder / INDEX).exists():
        with owning(folder):
            build = Build(folder)
            build.sample(_BUILT_IN_ENTRIES[kind], [kind], (0, kind))
            build.finish()
        _prune(folder.parent)
    with suppress(OSError):  # in a shared cache, it may be another user's
        os.utime(folder)
    return folder


def _prune(cache: Path) -> None:
    """Delete the built-in bases that have gone unused, which are those of other versions."""
    for kind in _BUILT_IN_ENTRIES:
        for folder in cache.glob(f"{KINDS[kind]}-{'[0-9a-f]' * 12}"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _UNUSED_S and not folder.name.endswith(code_digest()[:12]):
                    (folder / INDEX).unlink(missing_ok=True)  # first, so that half a base never passes for a whole
                    shutil.rmtree(folder)

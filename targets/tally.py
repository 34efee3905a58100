"""Measured figures printed beside their targets, as a Markdown table."""

import sys
from pathlib import Path

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"


class Tally:
    def __init__(self) -> None:
        self.missed = 0
        self._heading = "| What | Measured | Target |\n|---|--:|---|\n"

    def at_least(self, what: str, value: float, target: float) -> None:
        self._judge(what, value, f"at least {figure(target)}", value >= target)

    def at_most(self, what: str, value: float, target: float) -> None:
        self._judge(what, value, f"at most {figure(target)}", value <= target)

    def note(self, what: str, value: float) -> None:
        self._print(what, value, "")

    def finish(self) -> None:
        sys.exit(f"{self.missed} missed" if self.missed else 0)

    def _judge(self, what: str, value: float, target: str, met: bool) -> None:
        self.missed += not met
        self._print(what, value, f"{target}: {'met' if met else '**missed**'}")

    def _print(self, what: str, value: float, target: str) -> None:
        print(f"{self._heading}| {what} | {figure(value)} | {target} |", flush=True)
        self._heading = ""


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

"""Runs the benchmarks and writes docs/performance.md. With names, it rewrites only those sections.

A module's docstring is its section's heading and method, and the tables that it prints are the figures.
"""

import ast
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import psutil

from wakeline.files import write_text

FOLDER = Path(__file__).parent
PAGE = FOLDER.parent / "docs" / "performance.md"
INTRODUCTION = """# Performance

`make bench` writes this page, and `make bench ONLY="reading ships"` some of its sections. Each peer is timed in the
same run as wakeline. The peers are pinned in `benchmarks/peers.txt` and installed apart, in `benchmarks/.peers`.
Inputs are simulated unless a section says otherwise.

Machine: {cores} cores ({processor}), {memory_gb:.0f} GB, {system}, Python {python}.
"""


def methods() -> dict[str, str]:
    """Return each benchmark's docstring by its name, the commands first."""
    sources = {file.stem: file.read_text(encoding="utf-8") for file in FOLDER.glob("[a-z]*.py")}
    names = sorted(
        (name for name in sources if "Tally()" in sources[name]), key=lambda name: (name != "commands", name)
    )
    return {name: ast.get_docstring(ast.parse(sources[name])) for name in names}


def tables_of(name: str) -> str | None:
    """Run a benchmark, showing what it prints. Return None if it broke off, rather than merely missed a target."""
    lines = []
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, "-m", f"benchmarks.{name}"], cwd=FOLDER.parent, **pipes) as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    if process.returncode and not (lines and re.fullmatch(r"\d+ missed\n", lines[-1])):
        return None
    return "".join(line for line in lines if line.startswith(("|", "\n")))


def write_page(sections: list[str]) -> None:
    introduction = INTRODUCTION.format(
        cores=len(os.sched_getaffinity(0)),
        processor=platform.machine(),
        memory_gb=psutil.virtual_memory().total / 2**30,
        system=platform.system(),
        python=platform.python_version(),
    )
    write_text("\n".join([introduction, *sections]), PAGE)


def main() -> None:
    known, broken = methods(), []
    if unknown := set(sys.argv[1:]) - known.keys():
        sys.exit(f"There is no benchmark {', '.join(unknown)}. Use any of: {' '.join(known)}.")
    page = PAGE.read_text(encoding="utf-8") if PAGE.exists() else ""
    sections = {found[1]: found[0] for found in re.finditer(r"<!-- (\w+) -->\n.*?(?=\n<!-- |\Z)", page, re.DOTALL)}
    for name in sys.argv[1:] or known:
        print(f"== {name}", flush=True)
        if (tables := tables_of(name)) is None:
            broken.append(name)
            continue
        heading, _, method = known[name].partition("\n")
        parts = [f"<!-- {name} -->\n## {heading.rstrip('.')}", method.strip(), tables.strip()]
        sections[name] = "\n\n".join(filter(None, parts)) + "\n"
        write_page([sections[each] for each in known if each in sections])
    sys.exit(f"Broke off: {' '.join(broken)}" if broken else 0)


main()

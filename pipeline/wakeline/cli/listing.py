"""The list of commands in `wakeline --help`, in the order of an analyst's work."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Read and recognise": "ingest plot group episodes discover recognize agree",
    "Learn": "learn populate extract-network induce-rules map-controls fit-team search kb explain",
    "Run": "replay simulate console overlay",
    "Judge": "evaluate rate report",
    "Studies": "init stage compile",
}


class Sections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        left = dict(self.commands)
        sections = {title: {name: left.pop(name) for name in names.split()} for title, names in SECTIONS.items()}
        for title, commands in (sections | {"Other": left}).items():
            with formatter.section(title):
                formatter.write_dl([(name, each.get_short_help_str(limit=200)) for name, each in commands.items()])

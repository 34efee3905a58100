"""Tacview ACMI 2.x flight recordings."""

import re

from wakeline.formats.containers import Content
from wakeline.formats.format import Format
from wakeline.formats.tables.columns import Hints
from wakeline.traces.cleaning.reports import Reports

_HEADER = re.compile(rb"(\xef\xbb\xbf)?(\s|//[^\n]*\n)*+FileType=text/acmi/tacview")
# A file that has lost its first line is known by a position.
_OTHER_LINE = re.compile(rb"[\r\n]\w{1,16},(\w+=[^,\r\n]*,)*?T=[-+.\deE ]*\|[-+.\deE ]*\|")


def _read(content: Content, hints: Hints) -> Reports:
    from wakeline.formats.acmi.read import read_acmi

    return read_acmi(content, guess_kinds=hints.kind is None)


FORMAT = Format(lambda head: bool(_HEADER.match(head) or _OTHER_LINE.search(head)), _read, raw=True)

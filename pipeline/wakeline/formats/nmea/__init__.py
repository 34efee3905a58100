"""NMEA 0183 logs: AIS traffic and the logger's own ship."""

import re

from wakeline.formats.containers import Content
from wakeline.formats.format import Format
from wakeline.formats.tables.columns import Hints
from wakeline.traces.cleaning.reports import Reports

_SENTENCE = re.compile(rb"[!$][A-Z]{2}(VD[MO]|RMC|GGA|GLL),[ -)+-~]{5,120}\*[0-9A-Fa-f]{2}")


def _read(content: Content, hints: Hints) -> Reports:
    from wakeline.formats.nmea.read import read_nmea  # pyais is slow to import

    return read_nmea(content, hints.dates(), guess_kinds=hints.kind is None)


FORMAT = Format(lambda head: bool(_SENTENCE.search(head)), _read)

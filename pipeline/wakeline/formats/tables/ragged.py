"""Delimited text with cut lines, stray quotes or padding, written again so that a strict parser takes it."""

import io
import re
from array import array
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Ints

_LINES_IN_A_CELL = 50  # a quote that is not closed within them is a stray


class Regular(NamedTuple):
    data: bytes  # a row for each record, with the header's number of cells
    lines: Ints  # on which each record began, from 0
    widths: Ints  # how many cells it had, not counting empty ones beyond the header


def regular(data: memoryview, separator: bytes, width: int) -> Regular:
    """Fill up short records and cut long ones. The widths let the caller tell which were broken."""
    mark, in_line = re.escape(separator), rb'(?:[^"\n]++|"")*+'
    quoted = rb'"%s(?:\n%s){0,%d}"' % (in_line, in_line, _LINES_IN_A_CELL)
    cell = rb" *+(%s(?= *(?:%s|[\r\n]|\Z))|[^%s\r\n]*+)" % (quoted, mark, mark)
    between = b" +" if separator == b" " else b" *?" + mark
    records = re.compile(rb'(?!\Z)(?:([^"\r\n]*+)|%s(?:%s%s)*+ *)(?:\r\n?|\n|\Z)' % (cell, between, cell))
    cells_in, is_quoted = re.compile(between + cell).findall, re.compile(quoted).fullmatch
    written, lines, widths, line = io.BytesIO(), array("q"), array("q"), 0
    for record in records.finditer(data):
        lines.append(line)
        if (text := record[1]) is not None and separator != b" ":
            cells = text.split(separator)
        else:
            text = record[0].rstrip(b"\r\n ")
            cells = [
                each if b'"' not in each or is_quoted(each) else _quoted(each) for each in cells_in(separator + text)
            ]
        while len(cells) > width and not cells[-1].strip(b'" '):
            cells.pop()
        widths.append(len(cells) if text.strip(separator + b'" ') else width)
        written.write(separator.join(cells[:width]) + separator * (width - len(cells)) + b"\n")
        line += 1 + text.count(b"\n")
    return Regular(written.getvalue(), np.array(lines), np.array(widths))


def _quoted(cell: bytes) -> bytes:
    return b'"' + cell.replace(b'"', b'""') + b'"'

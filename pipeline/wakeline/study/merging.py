"""A three-way merge of YAML files that keeps the user's comments and layout.

The values are merged as data. The text is then put together key by key from the user's lines and the new template's,
because a merge by lines would conflict wherever a new key lies next to one that the user changed.
"""

import re
from collections.abc import Iterator
from textwrap import indent
from typing import Any, NamedTuple

import yaml

_ABSENT: Any = object()
_KEY = re.compile(r"""(?!- )["']?([^\s#"'][^:#]*?)["']? *:(?:\s|$)""")
_COMMENT = re.compile(r"(?:^|(?<=\s))#.*", re.MULTILINE)
_END = ""  # the key of the comments that follow a mapping's last entry


class _Entry(NamedTuple):
    above: str = ""  # comments and blank lines
    text: str = ""  # from the key to the end of its value


def merged_yaml(base: str, mine: str, new: str) -> str:
    """Return the user's file with the changes from `base` to `new`. Where both changed a value, the user's stands.

    A key that the template has dropped goes too, and stays as a comment if the user had changed it.
    """
    if mine == base or new == base:
        return new if mine == base else mine
    old_data, my_data, new_data = (yaml.safe_load(text) or {} for text in (base, mine, new))
    if not isinstance(my_data, dict):
        raise yaml.YAMLError("it is no mapping of keys to values")
    wanted = _merged(old_data, my_data, new_data)
    text = "".join(_mapping_text(base, mine.rstrip("\n") + "\n", new, wanted))
    if yaml.safe_load(text) != wanted:
        raise yaml.YAMLError("its layout is too unlike the template's")
    return text


def merged_lines(base: str, mine: str, new: str) -> str:
    """Return the user's list of patterns without the lines that the template dropped, and with those that it gained."""
    if mine == base:
        return new
    old, my, theirs = (text.splitlines() for text in (base, mine, new))
    kept = [line for line in my if line in theirs or line not in old]
    return "".join(f"{line}\n" for line in kept + [line for line in theirs if line not in old + my])


def _merged(base: Any, mine: Any, new: Any) -> Any:
    """Merge mappings by key, and lists by item."""
    if mine == base or new == base:
        return new if mine == base else mine
    if isinstance(mine, list) and isinstance(new, list):
        return list(_merged(*map(_by_name, (base if isinstance(base, list) else [], mine, new))).values())
    if not (isinstance(mine, dict) and isinstance(new, dict)):
        return _ABSENT if new is _ABSENT else mine
    base = base if isinstance(base, dict) else {}
    values = {key: _merged(*(each.get(key, _ABSENT) for each in (base, mine, new))) for key in _in_order(mine, new)}
    return {key: value for key, value in values.items() if value is not _ABSENT}


def _by_name(items: list[Any]) -> dict[str, Any]:
    """In DVC's lists, an item is a name, or a mapping from one name to its options."""
    return {str(next(iter(item), "") if isinstance(item, dict) else item): item for item in items}


def _in_order(mine: dict[Any, Any], new: dict[Any, Any]) -> list[Any]:
    """Return the user's keys, with each further one after the key that it follows in the template."""
    keys, place = list(mine), 0
    for key in new:
        if key not in mine:
            keys.insert(place, key)
        place = keys.index(key) + 1
    return keys


def _mapping_text(base: str, mine: str, new: str, wanted: dict[Any, Any]) -> Iterator[str]:
    entries = _entries(base), _entries(mine), _entries(new)
    values = {str(key): {key: value} for key, value in wanted.items()}
    for key in _in_order(*entries[1:]):
        old, my, theirs = (each.get(key, _Entry()) for each in entries)
        if my.text or key in values or key == _END:
            yield theirs.above if my.above == old.above else my.above
        if key in values:
            yield _entry_text(old.text, my.text, theirs.text, values[key])
        elif my.text != old.text:
            yield indent(my.text, "# no longer used: ")


def _entry_text(base: str, mine: str, new: str, wanted: dict[Any, Any]) -> str:
    (value,) = wanted.values()
    if mine == base and _means(new, wanted):
        return new
    head, margin, body = _parts(mine)
    if isinstance(value, dict) and value and _COMMENT.sub("", head).rstrip().endswith(":"):
        return head + indent("".join(_mapping_text(_parts(base)[2], body, _parts(new)[2], value)), margin)
    if _means(mine, wanted):
        return mine
    text = new if _means(new, wanted) else yaml.safe_dump(wanted, sort_keys=False, allow_unicode=True, width=120)
    return "".join(f"{comment}\n" for comment in _COMMENT.findall(mine) if comment not in base) + text


def _entries(text: str) -> dict[str, _Entry]:
    """Cut a block mapping's text at its keys."""
    entries, key, loose = {}, None, ""
    for line in text.splitlines(keepends=True):
        if match := _KEY.match(line):
            entries[key := match[1]], loose = _Entry(loose, line), ""
        elif key is None or not line.strip() or line.startswith("#"):
            loose += line
        else:
            entries[key], loose = _Entry(entries[key].above, entries[key].text + loose + line), ""
    return entries | {_END: _Entry(loose)}


def _parts(entry: str) -> tuple[str, str, str]:
    """Return an entry's first line, the indentation of its value, and the value's lines without that."""
    head, _, body = entry.partition("\n")
    margin = match[1] if (match := re.search(r"^( *)[^\s#]", body, re.MULTILINE)) else "  "
    return f"{head}\n", margin, re.sub(rf"^ {{1,{len(margin) or 1}}}", "", body, flags=re.MULTILINE)


def _means(text: str, wanted: dict[Any, Any]) -> bool:
    try:
        return bool(yaml.safe_load(text) == wanted)
    except yaml.YAMLError:  # an alias of an anchor elsewhere, which the check of the whole file covers
        return True

"""The files that a study starts with, and how a study made from earlier ones is brought up to date."""

import hashlib
import json
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from wakeline.errors import WakelineError
from wakeline.files import replacing, write_json
from wakeline.runtime.documents import read_json
from wakeline.study import layout
from wakeline.study.merging import merged_lines, merged_yaml

PACKAGE = Path(__file__).parents[1]
_RELEASED = Path(__file__).with_name("templates_0.1.0.json")  # the record of a study of 0.1.0, which kept none
_MERGED = (layout.PIPELINE, layout.PARAMS, Path(".gitignore"), Path(".dvcignore"))
_TABLES = (layout.DEMONSTRATIONS, layout.EXAMPLES, layout.CORRECTIONS, layout.RATINGS, layout.REVIEWED, layout.CLIP_KEY)
_CODE_STAGE = f"""stages:
  code:
    desc: Note which wakeline is installed, so that an upgrade reruns the stages.
    cmd: wakeline stage code
    always_changed: true
    outs: [{layout.CODE_DIGEST.as_posix()}]
"""


def templates(example: bool, linked: bool) -> dict[Path, bytes]:
    """Return a new study's files. Its stages depend on a link to the code if it is `linked`, else on a digest."""
    files = {name: source.read_bytes() for name, source in example_files().items()}
    code = layout.CODE_LINK if linked else layout.CODE_DIGEST
    pipeline = _text(files[layout.PIPELINE]).replace("code: pipeline/wakeline", f"code: {code.as_posix()}")
    files[layout.PIPELINE] = (pipeline if linked else pipeline.replace("stages:\n", _CODE_STAGE, 1)).encode()
    if example:
        return files
    files |= {name: files[name].partition(b"\n")[0] + b"\n" for name in _TABLES}
    files[layout.CREDITS] = b"\n"  # DVC warns of an empty file at every run
    return {name: content for name, content in files.items() if name.parent != layout.RECORDINGS}


def install(files: dict[Path, bytes], study: Path) -> Iterator[str]:
    """Write the files that a study lacks, update the others where the user has not changed them, and say which."""
    path = study / layout.TEMPLATES
    record = read_json(path) if path.exists() else _released() if _is_study(study) else {}
    for name, template in sorted(files.items()):
        target, base = study / name, record.get(name.as_posix())
        if not target.exists():
            _write(template, target)
        elif base is None:  # the user's data, or a file that was there before the study
            continue
        elif (updated := _updated(target, name, base, template)) != target.read_bytes():
            _write(updated, target)
            yield f"{target}: brought up to date."
        if not name.is_relative_to(layout.RECORDINGS.parent):
            record[name.as_posix()] = _recorded(name, template)
    write_json(record, path)


def released_params() -> dict[str, object]:
    params: dict[str, object] = yaml.safe_load("\n".join(_released()[layout.PARAMS.name]))
    return params


def _released() -> Any:
    return json.loads(_RELEASED.read_bytes())


def _is_study(folder: Path) -> bool:
    return (folder / layout.PIPELINE).is_file() and b"wakeline stage" in (folder / layout.PIPELINE).read_bytes()


def _write(content: bytes, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def _recorded(name: Path, content: bytes) -> list[str] | str:
    """Return what a later update needs of a template: its lines if it is merged, and else its digest."""
    return _text(content).split("\n") if name in _MERGED else hashlib.sha256(_text(content).encode()).hexdigest()


def _updated(target: Path, name: Path, base: list[str] | str, new: bytes) -> bytes:
    mine = target.read_bytes()
    if base == _recorded(name, new):
        return mine
    if name not in _MERGED:
        return new if base == _recorded(name, mine) else mine
    try:
        texts = "\n".join(base), _text(mine, "strict"), _text(new)
        text = (merged_yaml if name.suffix == ".yaml" else merged_lines)(*texts)
    except (yaml.YAMLError, UnicodeError) as error:
        raise WakelineError(
            f"{target}: cannot be brought up to date: {' '.join(str(error).split())}. Correct it, or rename it, "
            "run `wakeline init` again and copy your changes into the new file."
        ) from error
    return text.replace("\n", "\r\n" if b"\r\n" in mine else "\n").encode()


def _text(content: bytes, errors: str = "replace") -> str:
    return content.decode("utf-8-sig", errors).replace("\r\n", "\n")


def example_files() -> dict[Path, Path]:
    """Return the checkout's own study files by name. A wheel carries copies of them."""
    packed, checkout = PACKAGE / "template", PACKAGE.parents[1]
    if packed.is_dir():
        return {path.relative_to(packed): path for path in packed.rglob("*") if path.is_file()}
    project = tomllib.loads((checkout / "pyproject.toml").read_text(encoding="utf-8"))
    names = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    return {Path(name): checkout / name for name in names}

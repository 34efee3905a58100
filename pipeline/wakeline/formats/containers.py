"""Files and archives as the bytes that they hold. A container is known by its first bytes, never by its name."""

import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO

import pyarrow as pa

from wakeline.errors import WakelineError
from wakeline.files import read_bytes
from wakeline.formats import limits

_CODECS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd", b"\xfd7zXZ": "xz"}
_UNSUPPORTED = {b"7z\xbc\xaf": "7-Zip", b"Rar!\x1a": "RAR"}
_DAMAGE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, tarfile.TarError, pa.ArrowException)
_BLOCK_BYTES = 1 << 22
_EXTENSIONS = re.compile(
    r"(?<=.)(\.(gz|bz2|xz|zst|zip|tar|tgz|acmi|txt|csv|tsv|parquet|jsonl?|ndjson|geojson|xlsx|nmea|nm4|ais|log|gpx|igc"
    r"|traj))+$",
    re.IGNORECASE,
)
_NOTES = re.compile(
    r".*\.(md|rst|pdf|html?|docx?|png|jpe?g|svg|dvc|ya?ml|py|ipynb|ini|db)"
    r"|(.*[-_.])?(read_?me|licen[cs]e|notice|copying|credits?|changelog)([-_][^.]*)?(\.txt)?"
    r"|_(success|(common_)?metadata|(started|committed)_\d+)",  # what Spark and Arrow leave beside a data set
    re.IGNORECASE,
)


@dataclass
class Content:
    source: str  # what a message calls it
    stem: str
    data: bytes


def damaged(content: Content, what: str, error: BaseException) -> WakelineError:
    return WakelineError(f"{content.source}: the {what} is cut short or damaged ({error}). Copy or export it again.")


def stem(path: str) -> str:
    """Return a file's name without its extensions: `x` for `x.csv.gz`, and `v1.2` for `v1.2.txt.acmi`."""
    name = PurePath(path).name.encode(errors="surrogateescape").decode(errors="replace")  # as text, in any locale
    return _EXTENSIONS.sub("", name) if _EXTENSIONS.search(name) else PurePath(name).stem


def without_extensions(name: str) -> str:
    """Return a name without the extensions that recordings are known to have."""
    return _EXTENSIONS.sub("", name)


def is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in path.parts)


def is_note(path: PurePath) -> bool:
    """Return whether a file that lies among recordings is, by its name, something else."""
    return bool(_NOTES.fullmatch(path.name))


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK") and b"xl/workbook.xml" in data[-(1 << 20) :]


def contents(path: Path) -> Iterator[Content]:
    """Yield what a file holds, unpacked: one content, or one for each file of an archive."""
    try:
        limits.check(str(path), path.stat().st_size, limits.FILE_BYTES, "bytes")
        content = Content(str(path), stem(path.name), read_bytes(path))
    except OSError as error:
        raise WakelineError(
            f"{path}: cannot be read ({error.strerror}). Check the path and its permissions."
        ) from error
    yield from _unpacked(content, 0, len(content.data))


def _unpacked(content: Content, depth: int, packed_bytes: int) -> Iterator[Content]:
    limits.check(content.source, depth, limits.ARCHIVE_DEPTH, "archives inside one another")
    head = content.data[:512]
    for magic, name in _UNSUPPORTED.items():
        if head.startswith(magic):
            raise WakelineError(f"{content.source}: is a {name} archive. Unpack it, or pack it again as zip or gzip.")
    try:
        if codec := next((codec for magic, codec in _CODECS.items() if head.startswith(magic)), None):
            content.data = _decompressed(content, codec, packed_bytes)
            yield from _unpacked(content, depth + 1, packed_bytes)
        elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")) or head[257:262] == b"ustar":
            for member, share_bytes in _members(content, packed_bytes):
                yield from [member] if member is content else _unpacked(member, depth + 1, share_bytes)
        else:
            yield content
    except (*_DAMAGE, NotImplementedError, RuntimeError) as error:  # zipfile raises the last two for locked files
        raise WakelineError(
            f"{content.source}: the archive is cut short, damaged or locked ({error}). Copy or download it again."
        ) from error


def _decompressed(content: Content, codec: str, packed_bytes: int) -> bytes:
    packed, unpacked = io.BytesIO(content.data), io.BytesIO()
    with lzma.open(packed) if codec == "xz" else pa.CompressedInputStream(packed, codec) as stream:
        while block := stream.read(_BLOCK_BYTES):
            unpacked.write(block)
            limits.check_unpacked(content.source, unpacked.tell(), packed_bytes * packed.tell() // len(content.data))
    return unpacked.getvalue()


def _members(content: Content, packed_bytes: int) -> Iterator[tuple[Content, int]]:
    """Yield an archive's files, each with its share of the size on disk. A workbook is yielded whole."""
    is_zip = content.data.startswith(b"PK")
    packed = io.BytesIO(content.data)
    with zipfile.ZipFile(packed) if is_zip else tarfile.open(fileobj=packed) as archive:
        if isinstance(archive, zipfile.ZipFile):
            sizes = {member.filename: member.file_size for member in archive.infolist() if not member.is_dir()}
        else:
            sizes = {member.name: member.size for member in archive if member.isfile()}
        limits.check(content.source, len(sizes), limits.ARCHIVE_FILES, "files")
        total_bytes = sum(sizes.values())
        limits.check_unpacked(content.source, total_bytes, packed_bytes)
        if is_workbook(content.data):
            yield content, packed_bytes
            return
        names = sorted(name for name in sizes if not is_hidden(PurePath(name)) and not is_note(PurePath(name)))
        if not names:
            raise WakelineError(f"{content.source}: the archive holds no recording. Give one that does.")
        for name in names:
            member = Content(f"{content.source}/{name}", stem(name), _extracted(archive, name, sizes[name]))
            if len(names) == 1 and "=" not in name:  # a data set's folders hold some of its columns
                member.source, member.stem = content.source, content.stem
            yield member, packed_bytes * sizes[name] // max(total_bytes, 1)


def _extracted(archive: zipfile.ZipFile | tarfile.TarFile, name: str, size: int) -> bytes:
    stream: IO[bytes] | None = archive.open(name) if isinstance(archive, zipfile.ZipFile) else archive.extractfile(name)
    return stream.read(size + 1) if stream else b""  # never more than the archive declared and the limits allowed

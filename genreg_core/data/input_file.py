"""The bytes to read, from a path or from memory, unpacked if they are compressed."""

import bz2
import gzip
import lzma
import mmap
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from os import PathLike
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

from genreg_core.data.sizes import check_file_size, check_packed_file_size
from genreg_core.errors import InputError, quoted

ZIP_SIGNATURE = b"PK\x03\x04"
BLOCK_BYTES = 2**22
_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
}
_DOCUMENT_MARKERS = {"[Content_Types].xml", "mimetype", "xl/workbook.xml"}


@dataclass(frozen=True)
class InputFile:
    name: str
    content: Path | bytes

    def open(self) -> IO[bytes]:
        return BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    def read(self, size: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def view(self) -> memoryview:
        """The whole content. A large file is mapped, since copying it would take a third of the reading time."""
        if isinstance(self.content, bytes) or self.content.stat().st_size < BLOCK_BYTES:
            return memoryview(self.read())
        with self.open() as stream:
            return memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A path, for the libraries that read nothing else."""
        if isinstance(self.content, Path):
            yield self.content
            return
        with TemporaryDirectory() as folder:
            path = Path(folder, "table")
            path.write_bytes(self.content)
            yield path


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Blame the file when a format's library fails. They raise all manner of errors, Rust panics among them."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        reason = " ".join(str(error).split())[:150] or type(error).__name__
        raise InputError(
            f"The file cannot be read as {kind} ({reason}). It may be damaged, too large or locked with a password. "
            "Save it again, or save it as CSV."
        ) from error


def open_file(source: str | PathLike[str] | bytes, name: str | None) -> InputFile:
    if isinstance(source, bytes | bytearray | memoryview):
        check_file_size(len(source))
        return _unpacked(InputFile(name or "table", bytes(source)))
    path = Path(source).expanduser()
    try:
        with path.open("rb") as stream:
            # A pipe can be read only once, and has no size to ask for.
            content = path if path.is_file() else _read_pipe(stream)
        check_file_size(path.stat().st_size)
    except OSError as error:
        raise InputError(f"Cannot open '{name or path}': {error.strerror}. Check the path.") from None
    return _unpacked(InputFile(name or path.name, content))


def _read_pipe(stream: IO[bytes]) -> bytes:
    content = BytesIO()
    while block := stream.read(BLOCK_BYTES):
        content.write(block)
        check_file_size(content.tell())
    return content.getvalue()


def _unpacked(source: InputFile) -> InputFile:
    start = source.read(16)
    if start.startswith(ZIP_SIGNATURE):
        with (
            refusing_damage("a workbook or a zip archive"),
            source.open() as stream,
            zipfile.ZipFile(stream) as archive,
        ):
            return source if _DOCUMENT_MARKERS & set(archive.namelist()) else _only_member(archive)
    for signatures, decompress in _DECOMPRESSORS.items():
        if start.startswith(signatures):
            with refusing_damage("a compressed file"), source.open() as stream, decompress(stream) as unpacked:
                # No header can be trusted for the size, so measure it before keeping anything.
                while unpacked.read(BLOCK_BYTES):
                    check_packed_file_size(unpacked.tell())
                unpacked.seek(0)
                return InputFile(PurePosixPath(source.name).stem, unpacked.read())
    return source


def _only_member(archive: zipfile.ZipFile) -> InputFile:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        names = quoted(member.filename for member in members) or "nothing"
        raise InputError(f"The zip archive holds {names}. Unpack it and choose one table.")
    check_packed_file_size(members[0].file_size)
    with archive.open(members[0]) as member:
        return InputFile(members[0].filename, member.read(members[0].file_size))

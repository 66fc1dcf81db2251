"""Many small files as one zip file. Flushing each to disk would take far longer than making it."""

from collections.abc import Iterable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo


def write_archive(texts: Iterable[tuple[str, str]], path: Path) -> None:
    """Write pairs of a name and a text. No date is stored, so the same texts give the same file."""
    with ZipFile(path, "w") as archive:
        for name, text in texts:
            archive.writestr(ZipInfo(name), text, ZIP_DEFLATED, compresslevel=1)

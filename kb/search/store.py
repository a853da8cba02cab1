"""Keeping the index in the cache, in a folder named for the content that it was built from."""

from pathlib import Path
from typing import TYPE_CHECKING

from whoosh.filedb.filestore import FileStorage, RamStorage

from kb.search.reader import Reader

if TYPE_CHECKING:
    from kb.content.library import Library


def open_reader(folder: Path) -> Reader:
    return Reader(FileStorage(str(folder), readonly=True))


def rebuild(library: "Library", folder: Path) -> Reader:
    """Build the index and return its reader. Without a usable cache, it lives in memory."""
    from kb.search.build import write_index

    try:
        _build_and_swap(library, folder)
        return open_reader(folder)
    except Exception:  # a full, read-only or contested cache must not stop a search
        storage = RamStorage()
        write_index(storage, library)
        return Reader(storage)


def _build_and_swap(library: "Library", folder: Path) -> None:
    """Readers only ever see a finished index, because it gets its name last."""
    import shutil
    import tempfile

    from kb.search.build import write_index

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as draft:
        built = Path(draft, "index")
        write_index(FileStorage(str(built)).create(), library)
        for old in folder.parent.glob("[!.]*"):
            shutil.rmtree(old, ignore_errors=True)
        built.rename(folder)

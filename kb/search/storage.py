"""A Whoosh index as one file, so that a single rename puts it in place."""

import os
import pickle
import weakref
from itertools import accumulate
from typing import Any, BinaryIO, NamedTuple

from whoosh.filedb.compound import SubFile
from whoosh.filedb.filestore import Storage
from whoosh.filedb.structfile import StructFile


class Notes(NamedTuple):
    """What a search needs beside the index, and would otherwise load every entry for."""

    anchors: list[str]  # with which the signatures begin
    faults: list[str]  # of the files that were left out


def pack(files: dict[str, bytes], notes: Notes) -> bytes:
    sizes = {name: len(data) for name, data in files.items()}
    return b"".join([pickle.dumps((sizes, notes)), *files.values()])


class Packed(Storage):  # type: ignore[misc]
    """Reads only what a query asks for, so a larger index takes no longer to open."""

    readonly = True

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._sizes: dict[str, int]
        self.notes: Notes
        self._sizes, self.notes = pickle.load(file)
        *starts, end = accumulate(self._sizes.values(), initial=file.tell())
        self._starts = dict(zip(self._sizes, starts, strict=True))
        if file.seek(0, os.SEEK_END) != end:
            raise EOFError("the index has been cut short")
        weakref.finalize(self, file.close)

    def list(self) -> Any:
        return [*self._sizes]

    def file_exists(self, name: str) -> bool:
        return name in self._sizes

    def file_length(self, name: str) -> int:
        return self._sizes[name]

    def open_file(self, name: str, **_: Any) -> Any:
        return StructFile(SubFile(self._file, self._starts[name], self._sizes[name]), name=name)

"""The entries, read once and then kept in the cache. Parsing them takes longer than a diagnosis."""

import contextlib
import os
import pickle
from pathlib import Path

from kb.content.library import Library
from kb.content.version import cache_path, fingerprint
from kb.paths import content_root


def load_library(root: Path | None = None, version: str = "") -> Library:
    root = root or content_root()
    path = cache_path("library", root, version or fingerprint(root))
    with contextlib.suppress(Exception):  # a missing or damaged file fails in many ways
        if isinstance(library := pickle.loads(path.read_bytes()), Library):
            return library
    library = Library(root)
    with contextlib.suppress(OSError):  # a full or read-only cache only makes the next run slow
        path.parent.mkdir(parents=True, exist_ok=True)
        for old in path.parent.iterdir():
            old.unlink()
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(pickle.dumps(library))
        draft.replace(path)
    return library

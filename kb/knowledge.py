"""The content as it is now, with its index and signatures, each loaded when it is first needed."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from kb import paths
from kb.content.version import Watch
from kb.errors import InputError

if TYPE_CHECKING:
    from kb.consult import Consultant
    from kb.content.library import Library
    from kb.diagnose.diagnosis import Diagnoser
    from kb.search.index import Answer, Index

_SHORTEST_MESSAGE = 18  # anything shorter is left to the index, and spared loading the signatures
_NEAR_THE_TOP = 3


class Knowledge:
    def __init__(self, root: Path, version: str, on_build: Callable[[], None] | None) -> None:
        self._root, self._version, self._on_build = root, version, on_build

    @cached_property
    def library(self) -> Library:
        from kb.content.cache import load_library

        return load_library(self._root, self._version)

    @cached_property
    def index(self) -> Index:
        from kb.search.index import Index

        return Index(self._root, self._on_build, self._version)

    @cached_property
    def diagnoser(self) -> Diagnoser:
        from kb.diagnose.diagnosis import Diagnoser

        # Only an error that no entry knows needs the index.
        return Diagnoser(self.library, lambda words: self.index.ids(words))

    @property
    def consultant(self) -> Consultant:
        from kb.consult import Consultant

        return Consultant(self.diagnoser)

    def search(
        self, query: str, limit: int, area: str | None = None, *, in_chinese: bool = False
    ) -> Answer:
        """As people meet it: an error message typed as a query is diagnosed first."""
        from kb.search.index import Answer, result_for
        from kb.search.tokens import is_chinese

        if limit < 1:
            raise InputError("the limit must be 1 or more")
        area = area.lower() if area else None
        answer = self.index.search(query, max(limit, _NEAR_THE_TOP), area, in_chinese=in_chinese)
        entries = self.diagnoser.entries_for(query) if len(query) >= _SHORTEST_MESSAGE else []
        entries = [entry for entry in entries if area in (None, entry.area)]
        ids, top = [each.id for each in entries], [r.id for r in answer.results[:_NEAR_THE_TOP]]
        # A question may only quote the message: "CUDA out of memory during validation".
        if ids and (":" in query or ids[0] not in top):
            led = [result_for(each.as_json(), in_chinese or is_chinese(query)) for each in entries]
            rest = [each for each in answer.results if each.id not in ids]
            answer = Answer([each._replace(diagnosed=True) for each in led] + rest, [], {})
        return answer._replace(results=answer.results[:limit])


def current(on_build: Callable[[], None] | None = None) -> Knowledge:
    """Ask again for each request: an edit gives a new one."""
    root = paths.content_root()
    return _knowledge(root, _watch(root, *paths.local_folders()).version(), on_build)


@lru_cache(maxsize=1)
def _watch(root: Path, *local_folders: Path) -> Watch:
    return Watch(root)


_knowledge = lru_cache(maxsize=1)(Knowledge)

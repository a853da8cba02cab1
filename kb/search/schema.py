"""The fields of the index. A term's weight in an entry is worked out once, when it is built."""

from collections.abc import Iterator, Mapping
from typing import Any

from whoosh.fields import STORED, FieldType, Schema
from whoosh.formats import Existence

PROMINENT = "prominent"  # the terms that an entry has outside its body
IN_PASSING = "body"  # those that it has only there
SPELLING = "spelling"  # its prominent words, as they are written
AREA = "area"


class Weighted(FieldType):  # type: ignore[misc]
    """Takes terms with their weights, in place of text to analyse."""

    def __init__(self) -> None:
        super().__init__(Existence(), analyzer=None)

    def index(
        self, value: Mapping[str, float], **_: Any
    ) -> Iterator[tuple[bytes, int, float, bytes]]:
        return ((term.encode(), 1, weight, b"") for term, weight in value.items())


def schema() -> Any:
    fields = {name: Weighted() for name in (PROMINENT, IN_PASSING, SPELLING, AREA)}
    return Schema(entry=STORED, links=STORED, **fields)

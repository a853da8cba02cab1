"""Something wrong with the content, and where it is."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, order=True)
class Fault:
    path: Path
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


@dataclass
class Faults:
    """Collects the faults of one file, so that all of them can be reported at once."""

    path: Path
    found: list[Fault] = field(default_factory=list)

    def add(self, line: int, message: str) -> None:
        self.found.append(Fault(self.path, line, message))


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word; empty when nothing is close."""
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f"; did you mean {close[0]}?" if close else ""

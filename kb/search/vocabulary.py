"""The different words for one thing, from vocabulary.txt, each line of which is a concept."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import compress, count
from pathlib import Path
from typing import NamedTuple

# A word of English, or a character of Chinese.
_UNIT = re.compile(r"([a-z0-9]+|[\u3400-\u9fff])")
# Far cruder than the stemmer, which would take milliseconds of every search for this many words.
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|es|(?<!s)s|e|ly)\b")
_NEGATION = re.compile(r"\b(?:can ?not|[a-z]++(?<=[a-z]n)['’]t|(?:does|is|do|ca|wo)nt)\b")

# The figures in a question are its writer's own, but their kind says what it is about.
_FIGURES = {
    "~memory": r"[0-9.]{1,9} ?(?:[gm]i?b|g)",
    "~duration": r"[0-9.]{1,9} ?(?:ms|s|secs?|seconds?|min|秒)",
    "~blackwell": r"(?:rtx)?50[5-9]0(?:ti|d)?",
    "~gpu": r"(?:rtx|gtx)?[1-4]0[5-9]0(?:ti|s)?|[avhp][1-8]00|t4",
    "~usage": r"[0-9]{1,4}%",
    "~llm": r"[0-9.]{1,4}b",
}
_FIGURE = re.compile(
    rf"(?<![a-z0-9_.])(?=[a-z]{{0,3}}+[0-9.])(?:({')|('.join(_FIGURES.values())}))(?![a-z0-9_])"
)


class Mention(NamedTuple):
    term: str
    words: str  # the text that mentions it, in lower case


@lru_cache(maxsize=20_000)
def _without_ending(unit: str) -> str:
    return _ENDING.sub("", unit)


@cache
def _concepts() -> dict[tuple[str, ...], list[str]]:
    """The terms for each wording. The start of a wording is there too, so a search can stop."""
    concepts: dict[tuple[str, ...], list[str]] = {}
    text = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
    for line in text.splitlines():
        if line and not line.startswith("#"):
            term = "~" + line.partition(",")[0].replace(" ", "-")
            for units in {tuple(_UNIT.findall(each)) for each in _ENDING.sub("", line).split(",")}:
                concepts.setdefault(units, []).append(term)
                for length in range(1, len(units)):
                    concepts.setdefault(units[:length], [])
    return concepts


def mentions(text: str) -> Iterator[Mention]:
    text = _NEGATION.sub("not", text.lower())
    for figure in _FIGURE.finditer(text):
        yield Mention(list(_FIGURES)[(figure.lastindex or 1) - 1], figure[0])
    pieces = _UNIT.split(text)  # a gap, a unit, a gap and so on
    units = tuple(map(_without_ending, pieces[1::2]))
    concepts = _concepts()
    for start in compress(count(), map(concepts.__contains__, zip(units))):  # most begin none
        end = start + 1
        while end <= len(units) and (terms := concepts.get(units[start:end])) is not None:
            for term in terms:
                yield Mention(term, "".join(pieces[2 * start + 1 : 2 * end]))
            end += 1

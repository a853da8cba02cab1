"""How an entry recognises its error in a paste.

A signature is literal text, in which "..." stands for anything short. It is not a regular
expression, so no signature can make matching hang.
"""

import unicodedata
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from kb.content.fields import Fields

KEYS = (
    "text", "sample", "unless", "kind", "generic", "bare", "whole_line", "raised_in", "raised_by",
    "when",
)  # fmt: skip
REACH = 300  # folded characters: the longest gap, and how far `unless` looks on each side
MIN_ANCHOR = 8


def fold(text: str) -> str:
    """Remove what copying changes: letter case, the style of quotes, spacing and line wraps."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        for curly, straight in zip("‘’“”", "''\"\"", strict=True):
            text = text.replace(curly, straight)
    return "".join(text.casefold().split())


class Kind(StrEnum):
    """How much a message says about the cause. Each outranks those after it."""

    ERROR = "error"
    WRAPPER = "wrapper"  # an error that stands in for a more telling one, if that was printed
    SUMMARY = "summary"  # says only that something failed, so even an unknown error says more
    WARNING = "warning"  # the run goes on, but a later error may follow from it
    HARMLESS = "harmless"  # a warning that explains no error
    NOISE = "noise"  # printed by healthy runs too, so that any warning says more


class Condition(StrEnum):
    """What only reading the message can tell. kb.diagnose.readings decides each."""

    MEMORY_FRAGMENTED = "memory-fragmented"
    MEMORY_HELD_BY_OTHERS = "memory-held-by-others"
    KEYS_DIFFER_BY_PREFIX = "keys-differ-by-prefix"
    FIRST_SIZE_IS_LARGER = "first-size-is-larger"


@dataclass(frozen=True)
class Signature:
    text: str
    sample: str
    unless: tuple[str, ...] = ()
    kind: Kind = Kind.ERROR
    generic: bool = False  # other software prints it too, so the paste must show the stack
    bare: bool = False  # it comes with no traceback, so a paste of that line alone will do too
    whole_line: bool = False
    raised_in: tuple[str, ...] = ()  # parts of the path of the innermost frame
    raised_by: tuple[str, ...] = ()  # parts of the line of code that failed
    when: Condition | None = None
    line: int = 1

    @cached_property
    def pieces(self) -> tuple[str, ...]:
        return tuple(filter(None, map(fold, self.text.split("...")))) or ("",)

    @property
    def anchor(self) -> str:
        """The literal that a match starts with."""
        return self.pieces[0]

    def end_of_match(self, folded: str, start: int) -> int | None:
        """Where it ends, if the rest follows the anchor that was found at `start`."""
        end = start + len(self.anchor)
        for piece in self.pieces[1:]:
            position = folded.find(piece, end, end + REACH + len(piece))
            if position < 0:
                return None
            end = position + len(piece)
        nearby = folded[max(0, start - REACH) : end + REACH]
        return None if any(fold(veto) in nearby for veto in self.unless) else end

    def occurs_in(self, text: str) -> bool:
        folded = fold(text)
        start = folded.find(self.anchor)
        while start >= 0 and not self.end_of_match(folded, start):
            start = folded.find(self.anchor, start + 1)
        return start >= 0


def read_signature(fields: Fields) -> Signature:
    fields.require("text")
    signature = Signature(
        text=fields.text("text"),
        sample=fields.text("sample"),
        unless=fields.texts("unless"),
        kind=fields.choice("kind", Kind) or Kind.ERROR,
        generic=fields.flag("generic"),
        bare=fields.flag("bare"),
        whole_line=fields.flag("whole_line"),
        raised_in=fields.texts("raised_in"),
        raised_by=fields.texts("raised_by"),
        when=fields.choice("when", Condition),
        line=fields.line,
    )
    if signature.bare and not signature.generic:
        fields.complain("bare", "'bare' is an exception to 'generic', so it needs that")
    if signature.text and len(signature.anchor) < (1 if signature.whole_line else MIN_ANCHOR):
        fields.complain("text", f"a signature must start with {MIN_ANCHOR} literal characters")
    elif signature.sample and not signature.occurs_in(signature.sample):
        fields.complain("sample", "the signature does not match its own sample")
    return signature

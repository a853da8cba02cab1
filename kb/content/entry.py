"""An entry, and reading one from its file."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from kb.content import plan, signature
from kb.content.address import Address
from kb.content.body import Block, Heading, read_body
from kb.content.faults import Faults
from kb.content.fields import Fields, Located
from kb.content.files import read_text
from kb.content.plan import Evidence, Plan
from kb.content.signature import Signature

_KEYS = (
    "title", "summary", "title_zh", "summary_zh", "keywords", "phrases", "signatures", "related",
    "sources", "verify",
)  # fmt: skip


@dataclass(frozen=True)
class Source:
    title: str
    url: str


@dataclass(frozen=True)
class Entry:
    address: Address
    title: str
    summary: str
    title_zh: str
    summary_zh: str
    keywords: tuple[str, ...]
    phrases: tuple[str, ...]
    signatures: tuple[Signature, ...]
    related: tuple[Located, ...]
    sources: tuple[Source, ...]
    plan: Plan | None
    body: tuple[Block, ...]

    @property
    def id(self) -> str:
        return self.address.id

    @property
    def area(self) -> str:
        return self.address.area

    @property
    def path(self) -> Path:
        return self.address.path

    @property
    def is_local(self) -> bool:
        return self.address.is_local

    @property
    def marked_title(self) -> str:
        return f"{self.title} [local]" if self.is_local else self.title

    @property
    def evidence(self) -> Evidence:
        return self.plan.evidence if self.plan else Evidence.NONE

    @property
    def script_path(self) -> Path:
        return self.address.script_path

    def as_json(self) -> dict[str, Any]:
        names = ("id", "area", "title", "summary", "title_zh", "summary_zh", "evidence")
        return {name: str(getattr(self, name)) for name in names} | {"local": self.is_local}


class Parts(NamedTuple):
    front_matter: str
    body: tuple[Block, ...]


def read_parts(faults: Faults) -> Parts | None:
    text = read_text(faults)
    if text is None:
        return None
    lines = text.split("\n")
    rules = [number for number, line in enumerate(lines) if line.rstrip() == "---"]
    if len(rules) < 2 or any(line.strip() for line in lines[: rules[0]]):
        faults.add(1, "an entry starts with front matter between two lines of ---")
        return None
    start, end = rules[:2]
    # Blank lines stand in for any that came before the opening rule, to keep line numbers true.
    front_matter = "\n" * start + "\n".join(lines[start + 1 : end])
    return Parts(front_matter, read_body(lines[end + 1 :], end + 2, faults))


def read_entry(address: Address, faults: Faults) -> Entry | None:
    """Read as much of the entry as there is, adding to `faults` whatever is wrong with it."""
    parts = read_parts(faults)
    if parts is None:
        return None
    fields = Fields.parse(parts.front_matter, _KEYS, faults)
    if fields is None:
        return None
    fields.require("title", "summary")
    verify = fields.child("verify", plan.KEYS)
    if address.is_local and not os.path.exists(address.script_path):  # noqa: PTH110 - never raises
        verify = None  # a page copied without its script has no evidence
    signatures = fields.children("signatures", signature.KEYS, short_for=("text", "sample"))
    sources = fields.children("sources", ("title", "url"), short_for=("title", "url"))
    title, body = fields.text("title"), parts.body
    if body and isinstance(body[0], Heading) and body[0].text.lower() == title.lower():
        body = body[1:]
    return Entry(
        address=address,
        title=title,
        summary=fields.text("summary"),
        title_zh=fields.text("title_zh"),
        summary_zh=fields.text("summary_zh"),
        keywords=fields.texts("keywords"),
        phrases=fields.texts("phrases"),
        signatures=tuple(map(signature.read_signature, signatures)),
        related=tuple(
            Located(name, line)
            for text, line in fields.located_texts("related")
            for name in text.replace(",", " ").split()
        ),
        sources=tuple(map(_read_source, sources)),
        plan=plan.read_plan(verify) if verify else None,
        body=body,
    )


def _read_source(fields: Fields) -> Source:
    fields.require("title", "url")
    return Source(fields.text("title"), fields.matching("url", r"https?://\S+", "https://..."))

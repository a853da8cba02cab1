"""`kb check`: every fault in the content that can be found without running a script."""

import re
from collections.abc import Iterator
from pathlib import Path

from kb.content import body
from kb.content.address import Address
from kb.content.body import Block, Heading, Prose, ScriptLink
from kb.content.entry import Entry
from kb.content.environments import environments_path, read_environments
from kb.content.evidence_checks import UNKNOWN_ENVIRONMENT, evidence_faults
from kb.content.faults import Fault, Faults, did_you_mean
from kb.content.files import read_text
from kb.content.library import Library
from kb.content.plan import Plan
from kb.content.reading.entries import read_parts

_LOCAL_LINK = re.compile(
    r"`[^`]*`|\[[^][]+\]\((?!https?://|mailto:|#)(?P<path>[^()]+)\)"
)  # not in code
_EXPECTED_FIELDS = ("title_zh", "summary_zh", "keywords", "phrases", "sources")


def check_library(library: Library) -> list[Fault]:
    environment_faults = Faults(environments_path(library.root))
    environments = read_environments(environment_faults)
    own = [each for each in library.addresses if not each.is_local]
    faults = [*library.faults, *environment_faults.found, *_orphans(library.root, own)]
    entries = [*library, *library.faulty_entries]
    faults += _shared_signatures([entry for entry in entries if not entry.is_local])
    for address in set(own) - {entry.address for entry in entries}:
        if parts := read_parts(Faults(address.path)):  # its front matter is beyond reading
            faults += _sections(address.path, parts.body)
    for entry in entries:
        if not entry.is_local:  # a team writes its pages as it likes
            faults += _completeness(entry)
            faults += _sections(entry.path, entry.body)
        if entry.plan or not entry.is_local:
            faults += _placeholders(entry)
        faults += _references(entry, library.addresses)
        if entry.plan:
            faults += _diagnosis(entry, entry.plan, library)
            faults += evidence_faults(entry, entry.plan, library, environments)
    if environment_faults.found:  # the fault is there, and not in each entry that names it
        faults = [each for each in faults if not each.message.startswith(UNKNOWN_ENVIRONMENT)]
    return sorted(set(faults))


def _orphans(root: Path, entries: list[Address]) -> Iterator[Fault]:
    scripts = {each.script_path for each in entries}
    for path in (root / "verify").glob("*/*.py"):
        if path not in scripts:
            yield Fault(path, 1, "no entry has this script")
    ids = {each.id for each in entries}
    for path in (root / "verify" / "records").glob("*.json"):
        if path.stem.removesuffix(".card") not in ids:
            yield Fault(path, 1, "no entry has this record")


def _shared_signatures(entries: list[Entry]) -> Iterator[Fault]:
    owners: dict[object, str] = {}
    for entry in entries:
        for each in entry.signatures:
            conditions = (each.unless, each.raised_in, each.raised_by, each.when)
            owner = owners.setdefault((each.pieces, conditions), entry.id)
            if owner != entry.id:
                yield Fault(entry.path, each.line, f"'{owner}' has the same signature")


def _completeness(entry: Entry) -> Iterator[Fault]:
    for name in _EXPECTED_FIELDS:
        if not getattr(entry, name):
            yield Fault(entry.path, 2, f"'{name}' is missing")
    if not all(each.url and each.title != each.url for each in entry.sources):
        yield Fault(entry.path, 2, "each source needs a 'title' and a 'url'")
    for each in entry.signatures:
        if not each.sample:
            yield Fault(entry.path, each.line, "'sample' is missing")
    if not entry.plan:
        yield Fault(entry.path, 2, "'verify' is missing: every entry has a script")
    if not entry.body or not isinstance(entry.body[0], Prose):
        line = entry.body[0].line if entry.body else 1
        yield Fault(entry.path, line, "the short answer, above the first heading, is missing")


def _placeholders(entry: Entry) -> Iterator[Fault]:
    for path in (entry.path, entry.script_path):
        for number, line in enumerate((read_text(Faults(path)) or "").split("\n"), start=1):
            if "TODO" in line:
                yield Fault(path, number, "a TODO is still to be filled in")


def _sections(path: Path, blocks: tuple[Block, ...]) -> Iterator[Fault]:
    headings = [block for block in blocks if isinstance(block, Heading) and block.level == 2]
    reached = -1
    for heading in headings:
        if heading.text not in body.SECTIONS:
            hint = did_you_mean(heading.text, body.SECTIONS)
            yield Fault(path, heading.line, f"unknown section '{heading.text}'{hint}")
        elif body.SECTIONS.index(heading.text) <= reached:
            order = ", ".join(body.SECTIONS)
            yield Fault(path, heading.line, f"sections come once each, in the order {order}")
        else:
            reached = body.SECTIONS.index(heading.text)
    for title in set(body.SECTIONS) - {body.MYTHS} - {heading.text for heading in headings}:
        line = blocks[-1].line if blocks else 1
        yield Fault(path, line, f"the section '{title}' is missing")


def _references(entry: Entry, addresses: list[Address]) -> Iterator[Fault]:
    others = [each.id for each in addresses if each != entry.address]
    for link in entry.related:
        if link.text not in others:
            hint = did_you_mean(link.text, others)
            yield Fault(entry.path, link.line, f"'{link.text}' is not another entry{hint}")
    for block in entry.body:
        if isinstance(block, Prose):
            for found in _LOCAL_LINK.finditer(block.markdown):
                if found["path"] and not _leads_to_an_entry(found[0], entry, addresses):
                    line = block.line + block.markdown.count("\n", 0, found.start())
                    yield Fault(entry.path, line, f"the link to {found['path']} is not to an entry")
        elif isinstance(block, ScriptLink) and entry.is_local and not entry.plan:
            where = entry.script_path.relative_to(entry.address.root).as_posix()
            yield Fault(entry.path, block.line, f"this needs 'verify', and a script at {where}")


def _leads_to_an_entry(text: str, entry: Entry, addresses: list[Address]) -> bool:
    """kb's own links must also work on a git host. A team has no path to kb's files."""
    if not (link := body.ENTRY_LINK.fullmatch(text)):
        return False
    if entry.is_local:
        return body.linked_id(link) in [each.id for each in addresses]
    return entry.address.resolve(link["path"]) in [each.path for each in addresses]


def _diagnosis(entry: Entry, plan: Plan, library: Library) -> Iterator[Fault]:
    general = plan.diagnosed_as
    if not general:
        if plan.has_message and not entry.signatures:
            yield Fault(entry.path, plan.line, "a message needs 'signatures' or 'diagnosed_as'")
    elif general not in [each.id for each in library.addresses]:
        yield Fault(entry.path, plan.line, f"'diagnosed_as' names no entry: {general}")

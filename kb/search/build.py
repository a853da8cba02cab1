"""Writing the index. Imported only when it has to be built, since reading entries is slow."""

import re
from collections import Counter, defaultdict
from typing import Any

from whoosh.codec.whoosh3 import W3Codec
from whoosh.filedb.filestore import RamStorage

from kb.content.body import Heading, Prose, TypedCode
from kb.content.entry import Entry
from kb.content.faults import Faults
from kb.content.library import Library
from kb.content.script import read_script
from kb.search.schema import AREA, IN_PASSING, PROMINENT, SPELLING, schema
from kb.search.tokens import entry_terms, word_pairs

_PART_WEIGHTS = {
    "title": 6.0, "keywords": 4.0, "phrases": 4.0, "summary": 2.0, "messages": 1.0, "body": 0.4,
}  # fmt: skip
_PAIRED_PARTS = ("title", "keywords", "phrases", "summary")
_LENGTH_EFFECT = 0.5  # BM25's b

_Parts = dict[str, Counter[str]]


class _Memory(RamStorage):  # type: ignore[misc]
    def temp_storage(self, name: str | None = None) -> Any:
        return RamStorage()  # Whoosh's own is a folder that every process shares, on a disk


def build_index(library: Library) -> dict[str, bytes]:
    """Whoosh's files, by name."""
    storage = _Memory()
    links = Counter(link.text for entry in library for link in entry.related)
    links.update(entry.plan.diagnosed_as for entry in library if entry.plan)
    counted = [_count_terms(entry) for entry in library]
    averages = {
        part: sum(each[part].total() for each in counted) / (len(counted) or 1) or 1
        for part in _PART_WEIGHTS
    }
    codec = W3Codec(compression=0)  # most terms have a posting or two, which it only slows down
    codec.length_stats = False  # lengths are in the weights; looking them up is a tenth of the work
    with storage.create_index(schema()).writer(codec=codec, compound=False) as writer:
        for entry, parts in zip(library, counted, strict=True):
            prominent = " ".join((entry.title, entry.summary, *entry.keywords, *entry.phrases))
            fields = _weighted_terms(parts, averages) | {
                SPELLING: dict.fromkeys(re.findall("[a-z]{4,60}", prominent.lower()), 1.0),
                AREA: {entry.area: 1.0},
            }
            writer.add_document(entry=entry.as_json(), links=links[entry.id], **fields)
    return dict(storage.files)


def _count_terms(entry: Entry) -> _Parts:
    texts = _texts(entry)
    parts = {part: entry_terms(text) for part, text in texts.items()}
    for part in _PAIRED_PARTS:
        parts[part].update(word_pairs(texts[part]))
    return parts


def _weighted_terms(parts: _Parts, averages: dict[str, float]) -> dict[str, dict[str, float]]:
    """BM25F's term frequency: counts add up over the parts, each by its weight and length."""
    weights: dict[str, float] = defaultdict(float)
    for part, counts in parts.items():
        length = counts.total() / averages[part]
        each_time = _PART_WEIGHTS[part] / (1 + _LENGTH_EFFECT * (length - 1))
        for term, count in counts.items():
            weights[term] += count * each_time
    prominent = {term for part, counts in parts.items() if part != "body" for term in counts}
    return {
        PROMINENT: {term: weight for term, weight in weights.items() if term in prominent},
        IN_PASSING: {term: weight for term, weight in weights.items() if term not in prominent},
    }


def _texts(entry: Entry) -> dict[str, str]:
    body = []
    for block in entry.body:
        match block:
            case Heading(text=text) | Prose(markdown=text) | TypedCode(code=text):
                body.append(text)
    if entry.plan and (script := read_script(Faults(entry.script_path))):
        body += [script.body_of(phase.name) for phase in entry.plan.phases(script.functions)]
    return {
        "title": f"{entry.id}\n{entry.title}\n{entry.title_zh}",
        "keywords": "\n".join(entry.keywords),
        "phrases": "\n".join(entry.phrases),
        "messages": " ".join(each.sample or each.text for each in entry.signatures),
        "summary": f"{entry.summary}\n{entry.summary_zh}",
        "body": " ".join(body),
    }

"""Writing the index. Imported only when it has to be built, since reading entries is slow."""

import re
from collections import Counter, defaultdict
from typing import Any

from whoosh.codec.whoosh3 import W3Codec

from kb.content.body import Heading, Prose, TypedCode
from kb.content.entry import Entry
from kb.content.faults import Faults
from kb.content.library import Library
from kb.content.script import read_script
from kb.search.reader import FAULTS_FILE
from kb.search.schema import AREA, IN_PASSING, PROMINENT, SPELLING, schema
from kb.search.tokens import entry_terms, word_pairs

_PART_WEIGHTS = {
    "title": 6.0, "keywords": 4.0, "phrases": 4.0, "summary": 2.0, "messages": 1.0, "body": 0.4,
}  # fmt: skip
_PAIRED_PARTS = ("title", "keywords", "phrases", "summary")
_LENGTH_EFFECT = 0.5  # BM25's b

_Parts = dict[str, Counter[str]]


def write_index(storage: Any, library: Library) -> None:
    links = Counter(link.text for entry in library for link in entry.related)
    links.update(entry.plan.diagnosed_as for entry in library if entry.plan)
    counted = [_count_terms(entry) for entry in library]
    averages = {
        part: sum(each[part].total() for each in counted) / (len(counted) or 1) or 1
        for part in _PART_WEIGHTS
    }
    # Most terms have a posting or two, which compression only slows down.
    with storage.create_index(schema()).writer(codec=W3Codec(compression=0)) as writer:
        for entry, parts in zip(library, counted, strict=True):
            prominent = " ".join((entry.title, entry.summary, *entry.keywords, *entry.phrases))
            fields = _weighted_terms(parts, averages) | {
                SPELLING: dict.fromkeys(re.findall("[a-z]{4,60}", prominent.lower()), 1.0),
                AREA: {entry.area: 1.0},
            }
            writer.add_document(entry=entry.as_json(), links=links[entry.id], **fields)
    with storage.create_file(FAULTS_FILE) as file:
        file.write_pickle(list(map(str, library.faults)))


def _count_terms(entry: Entry) -> _Parts:
    return {
        part: Counter([*entry_terms(text), *(word_pairs(text) if part in _PAIRED_PARTS else ())])
        for part, text in _texts(entry).items()
    }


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

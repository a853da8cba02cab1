"""Weighing every term of every entry. Imported only when the index has to be built."""

import re
from collections import Counter, defaultdict

from kb.content.body import Heading, Prose, TypedCode
from kb.content.entry import Entry
from kb.content.faults import Faults
from kb.content.library import Library
from kb.content.script import read_script
from kb.search.schema import AREA, IN_PASSING, PROMINENT, SPELLING
from kb.search.tokens import entry_terms, word_pairs
from kb.search.writer import Postings, write_index

_PART_WEIGHTS = {
    "title": 6.0, "keywords": 4.0, "phrases": 4.0, "summary": 2.0, "messages": 1.0, "body": 0.4,
}  # fmt: skip
_PAIRED_PARTS = ("title", "keywords", "phrases", "summary")
_LENGTH_EFFECT = 0.5  # BM25's b

_Parts = dict[str, Counter[str]]


def build_index(library: Library) -> dict[str, bytes]:
    """Whoosh's files, by name."""
    counted = [_count_terms(entry) for entry in library]
    averages = {
        part: sum(each[part].total() for each in counted) / (len(counted) or 1) or 1
        for part in _PART_WEIGHTS
    }
    postings: Postings = {
        name: defaultdict(list) for name in (PROMINENT, IN_PASSING, SPELLING, AREA)
    }
    for document, (entry, parts) in enumerate(zip(library, counted, strict=True)):
        prominent = {term for part, counts in parts.items() if part != "body" for term in counts}
        for term, weight in _weights(parts, averages).items():
            postings[PROMINENT if term in prominent else IN_PASSING][term].append(
                (document, weight)
            )
        written = " ".join((entry.title, entry.summary, *entry.keywords, *entry.phrases))
        for word in set(re.findall("[a-z]{4,60}", written.lower())):
            postings[SPELLING][word].append((document, 1))
        postings[AREA][entry.area].append((document, 1))

    links = Counter(link.text for entry in library for link in entry.related)
    links.update(entry.plan.diagnosed_as for entry in library if entry.plan)
    stored = [{"entry": entry.as_json(), "links": links[entry.id]} for entry in library]
    return write_index(postings, stored)


def _count_terms(entry: Entry) -> _Parts:
    texts = _texts(entry)
    parts = {part: entry_terms(text) for part, text in texts.items()}
    for part in _PAIRED_PARTS:
        parts[part].update(word_pairs(texts[part]))
    return parts


def _weights(parts: _Parts, averages: dict[str, float]) -> dict[str, float]:
    """BM25F's term frequency: counts add up over the parts, each by its weight and length."""
    weights: dict[str, float] = defaultdict(float)
    for part, counts in parts.items():
        length = counts.total() / averages[part]
        each_time = _PART_WEIGHTS[part] / (1 + _LENGTH_EFFECT * (length - 1))
        for term, count in counts.items():
            weights[term] += count * each_time
    return weights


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

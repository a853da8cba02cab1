"""Turning English, Chinese and identifiers into terms, the same way for entries and queries."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, pairwise

from whoosh.lang.porter import stem

from kb.search.vocabulary import mentions

_WORD = re.compile(r"[^\W\u3400-\u9fff]+|[\u3400-\u9fff]+")
_CHINESE = re.compile(r"[\u3400-\u9fff]")
_IDENTIFIER_PART = re.compile(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*|[0-9]+")
_NAME_AND_NUMBER = re.compile(r"([A-Za-z]{2,})([0-9]+)")
_MAX_WORD = 60
_stem = lru_cache(maxsize=20_000)(stem)  # it would be a third of the work of indexing

_STOP_WORDS = frozenset(
    """
    a about actually also although am an and any anyone are as at basically be because been but by
    can certain could did do does especially even for from get getting got had has have help how
    however i if in into is it its just me my of on or our please quite rather really s seem seems
    should so somehow t than that the their then there these this though to very was we what when
    where which while why will with would you your
    """.split()  # noqa: SIM905
)
# Chinese has no spaces, so a filler is cut out, which also keeps bigrams from spanning it.
_FILLERS = re.compile(
    "怎么办|怎么回事|怎么?样|怎么|为什么|为啥|如何|请问|求助|解决|(?:是|有)?什么(?:原因|办法)?"
    "|貌似|好像|似乎|明明|但是|可是|而且|然后|已经|这个|那个|时候|[的了吗呢啊吧我]"
)


def is_chinese(text: str) -> bool:
    return bool(_CHINESE.search(text))


def query_terms(text: str) -> Iterator[str]:
    return chain.from_iterable(map(_terms_of_word, words_of(text)))


def unknown_words(text: str, is_known: Callable[[str], bool]) -> Iterator[str]:
    """The words of a query that give no known term."""
    for word in dict.fromkeys(words_of(text)):
        if is_chinese(word[0]):
            yield from _unknown_stretches(word, is_known)
        elif (terms := list(query_terms(word))) and not any(map(is_known, terms)):
            yield word


def _unknown_stretches(run: str, is_known: Callable[[str], bool]) -> list[str]:
    """Chinese has no word breaks, so a word is what lies between the bigrams that are known.
    A single character there is usually grammar."""
    characters = list(run)
    for start, bigram in enumerate(_bigrams(run)):
        if is_known(bigram):
            characters[start : start + len(bigram)] = " " * len(bigram)
    return [each for each in "".join(characters).split() if len(each) > 1 or each == run]


def words_of(text: str) -> list[str]:
    if not text.isascii():
        text = _FILLERS.sub(" ", unicodedata.normalize("NFKC", text))
    return _WORD.findall(text)


def _bigrams(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]


def entry_terms(text: str) -> Counter[str]:
    """Also its concepts, and each Chinese character alone, for a query such as 卡."""
    terms = Counter(query_terms(text))
    terms.update(each.term for each in mentions(text))
    terms.update(_CHINESE.findall(text))
    return terms


def word_pairs(text: str) -> Iterator[str]:
    """Neighbours within a line, which tell "first card" from "the first time on this card"."""
    for line in text.lower().split("\n"):
        words = re.findall("[a-z0-9]+", line)
        kept = (_stem(w) for w in words if w not in _STOP_WORDS and len(w) <= _MAX_WORD)
        yield from map("+".join, pairwise(kept))


@lru_cache(maxsize=20_000)
def _terms_of_word(word: str) -> tuple[str, ...]:
    """`empty_cache` gives itself, "empty" and "cache"; `CUDAError` and `RTX5090` likewise."""
    if is_chinese(word[0]):
        return tuple(_bigrams(word))
    if len(word) > _MAX_WORD:
        return ()
    parts = _IDENTIFIER_PART.findall(word) if word.isascii() else []
    parts += [half for halves in _NAME_AND_NUMBER.findall(word) for half in halves]
    terms = dict.fromkeys(each.lower() for each in (word.strip("_"), *parts))
    return tuple(_stem(term) for term in terms if term and term not in _STOP_WORDS)

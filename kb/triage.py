"""Telling what someone has handed over: a question, an error, a report of a set-up, or code."""

import re
from io import BytesIO
from typing import NamedTuple

from kb.consult import Consultant, Consultation
from kb.diagnose.frames import EXCEPTION
from kb.diagnose.sharing import without_private_parts
from kb.diagnose.sieve import Stretch
from kb.errors import InputError
from kb.scan.limits import MAX_CODE_BYTES, Limits
from kb.scan.report import Report
from kb.scan.scanner import scan_text
from kb.scan.source import is_notebook
from kb.text import decode, gettext_noop

SHORT_LINE = 120  # characters
_LONGEST_QUESTION, _MOST_LINES = 2000, 12
_START_BYTES = 2**16  # enough to tell code from a log
_SHARE_OF_CODE = 0.35  # the rest of a script is continuations and docstrings
_CODE = re.compile(
    r"\s*+(?:import [\w.]+(?: as \w+|(?:, ?[\w.]+)*)\s*(?:#|$)|from [\w.]+ import |return\b|@\w"
    r"|(?:def|class|for|while|if|elif|with|else|try|except)\b.*:\s*(?:#|$)"
    r"|[a-z_][\w.]*+(?:\[[^]]*+\]|(?:, ?[\w.]++)*+) ?[-+*/]?= ?[^=\s]|[a-z_][\w.]*+\(.*[(),]\s*$)",
    re.IGNORECASE | re.ASCII,
)
# How a program reports a failure, and people do not.
_PRINTED = re.compile(
    r"(?i:error|exception|fatal|failed|错误) ?[:：#\]]|\b(?:ERROR|FATAL)\b|\d\d:\d\d:\d\d"
    r"|\w: [^:\n]{1,200}\S: |\.\w+(?:Error|Exception)\b ?\W"
)
_TRACEBACK = re.compile(r'^[^#\n]{0,200}(?:Traceback \(most recent|File "[^"\n]*", line \d)', re.M)


class Question(NamedTuple):
    text: str

    @property
    def fits_a_url(self) -> bool:
        """A URL ends up in histories and logs, so it gets no path, address or token."""
        is_plain = without_private_parts(self.text) == " ".join(self.text.split())
        return is_short_line(self.text) and is_plain


class Consulted(NamedTuple):
    paste: list[Stretch]
    answer: Consultation


def is_short_line(text: str) -> bool:
    return len(text) <= SHORT_LINE and len(text.splitlines()) == 1


def triage(
    data: bytes, consultant: Consultant, log_limit: int, code_limits: Limits
) -> Question | Consulted | Report:
    """Sure signs decide first: code that parses, then a known error. Looks decide the rest."""
    paste = consultant.read(BytesIO(data), log_limit)
    if not any(each.text.strip("\ufeff \t\r\n") for each in paste):
        raise InputError(gettext_noop("the box is empty; type a question, or paste an error"))
    start = decode(data[:_START_BYTES]).strip()
    lines = [each[:300] for each in start.split("\n") if each.strip()[:1] not in ("", "#")]
    code_share = sum(bool(_CODE.match(line)) for line in lines) / (len(lines) or 1)

    report = None
    if code_share and len(data) <= MAX_CODE_BYTES and not _TRACEBACK.search(start):
        report = _scanned(decode(data), code_limits, is_code=code_share >= _SHARE_OF_CODE)
    if report and (report.findings or (report.is_clean and _is_a_program(lines))):
        return report

    consulted = Consulted(paste, answer := consultant.consult(paste))
    if is_notebook(start):
        has_failed = answer.diagnosis.matches and re.search(rb'"output_type": *"error"', data)
        return consulted if has_failed else scan_text(decode(data), limits=code_limits)
    if is_short_line(start) and ":" not in start and not _reads_its_figures(answer):
        return Question(start)  # it may only quote a message, and a search leads with that too
    if answer.has_answer or not answer.has_error:
        return consulted
    if report and code_share >= _SHARE_OF_CODE and _is_a_program(lines):
        return report  # with its syntax error
    if _PRINTED.search(start[:_LONGEST_QUESTION]) or answer.diagnosis.unknown_frame:
        return consulted  # a search would pass its guesses off as answers
    is_brief = len(data) < _START_BYTES and len(start) <= _LONGEST_QUESTION
    is_text = start == decode(paste[0].text.encode()).strip()  # and not gzip
    return Question(start) if is_brief and is_text and len(lines) <= _MOST_LINES else consulted


def _reads_its_figures(answer: Consultation) -> bool:
    has_faults = bool(answer.checkup and answer.checkup.faults)
    return has_faults or any(each.reading for each in answer.diagnosis.matches)


def _scanned(text: str, limits: Limits, *, is_code: bool) -> Report | None:
    try:
        return scan_text(text, limits=limits)
    except InputError:
        if is_code:
            raise
        return None  # a long log, with a line or two that look like code


def _is_a_program(lines: list[str]) -> bool:
    """As opposed to a few words, or an error's one line, that happen to be valid Python."""
    return len(lines) > 1 and not any(EXCEPTION.match(line) for line in lines if line[0] != " ")

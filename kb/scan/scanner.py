"""Running the rules over files, or over a paste."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from kb.errors import InputError
from kb.scan import source as sources
from kb.scan.analysis.training import Code
from kb.scan.analysis.tree import start
from kb.scan.files import files_in
from kb.scan.limits import MAX_CODE_BYTES, MAX_NOTEBOOK_BYTES, USUAL, Limits
from kb.scan.report import Finding, Place, Report, Trouble
from kb.scan.rules import rules
from kb.scan.settings import SettingsFinder
from kb.scan.source import Source
from kb.scan.suppressions import Suppressions
from kb.text import gettext_noop, one_line

_SIGNS = ("torch", "nn", "F", "tf", "cuda", "device", "optimizer", "criterion", "eval")
# These have backward(), step() and .cuda too, with other rules.
_LOOKALIKES = {
    "paddle",
    "mxnet",
    "mindspore",
    "tinygrad",
    "oneflow",
    "jittor",
    "megengine",
    "chainer",
    "mlx",
}


def scan_paths(
    paths: Iterable[str], select: frozenset[str] | None = None, ignore: frozenset[str] = frozenset()
) -> Iterator[Report]:
    """A report for each file, as it is done."""
    finder, seen = SettingsFinder(), set()
    unreadable: list[OSError] = []
    for root in [_existing(each) for each in paths]:
        for path in files_in(root, finder, unreadable.append) if root.is_dir() else [root]:
            absolute = path.parent.resolve() / path.name
            settings = finder.for_folder(absolute.parent)
            if absolute not in seen and not settings.excludes(absolute):
                seen.add(absolute)
                yield _scan_file(path, settings.rules(select, ignore))
    for error in unreadable:
        yield Report(
            troubles=[Trouble(Place(str(error.filename)), f"cannot be read: {error.strerror}")]
        )


def _existing(path: str) -> Path:
    try:
        os.stat(path)  # noqa: PTH116 - Path("") would be the working folder
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot read '{one_line(path)}': {getattr(error, 'strerror', error)}"
        ) from None
    return Path(path)


def _scan_file(path: Path, chosen: list[str]) -> Report:
    name = os.fsencode(path).decode(errors="replace")
    is_notebook = path.suffix.lower() == ".ipynb"
    limit = MAX_NOTEBOOK_BYTES if is_notebook else MAX_CODE_BYTES
    try:
        if path.exists() and not path.is_file():  # reading a pipe would wait for ever
            raise InputError("is not a regular file")
        with path.open("rb") as file:
            data = file.read(limit + 1)
        source = (sources.read_notebook if is_notebook else sources.read_script)(name, data)
    except (OSError, InputError) as error:
        reason = f"cannot be read: {error.strerror}" if isinstance(error, OSError) else str(error)
        return Report(troubles=[Trouble(Place(name), reason)], files=1)
    return _scan(source, chosen, USUAL)


def scan_text(text: str, chosen: Iterable[str] | None = None, limits: Limits = USUAL) -> Report:
    """A script, part of one, a cell, or a notebook's JSON."""
    if not text.strip():
        raise InputError(gettext_noop("there is nothing to scan; give Python code or a notebook"))
    try:
        source = sources.read_paste("<stdin>", text, limits)
    except InputError as error:
        raise type(error)(f"this {error}") from None
    return _scan(source, rules() if chosen is None else chosen, limits)


def _scan(source: Source, chosen: Iterable[str], limits: Limits) -> Report:
    code = Code(source.tree, limits.seconds)
    try:
        findings = _findings(source, code, chosen) if _is_for_us(code) else []
    except (RecursionError, ValueError):  # the second from a number too long to write out
        reason = sources.TOO_DEEP
    except TimeoutError:
        reason = f"took over {limits.seconds:g} s to follow"
    else:
        return Report(findings, source.troubles, files=1)
    return Report(troubles=[*source.troubles, Trouble(Place(source.path), reason)], files=1)


def _is_for_us(code: Code) -> bool:
    """A file may use torch without importing it, on what its caller hands it."""
    if not code.packages or not code.packages.isdisjoint({"torch", "tensorflow"}):
        return True
    return code.packages.isdisjoint(_LOOKALIKES) and bool(code.named(*_SIGNS))


def _findings(source: Source, code: Code, chosen: Iterable[str]) -> list[Finding]:
    hits = {(start(hit.node), rule): hit for rule in chosen for hit in rules()[rule](code)}
    if not hits:
        return []
    suppressions = Suppressions(source.lines, code)
    return [
        Finding(rule, source.place(node), one_line(source.lines[line - 1], 200), message, fix)
        for ((line, _), rule), (node, message, fix) in sorted(hits.items())
        if not suppressions.cover(node, rule)
    ]

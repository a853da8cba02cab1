"""A script, a notebook or a paste as one syntax tree, with the way back to its lines."""

import ast
import json
import re
import sys
import warnings
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from kb.encoding import decode, encoding_of, unify_line_ends, wide_encoding_of
from kb.errors import InputError, TooLargeError
from kb.scan.limits import MAX_CODE_BYTES, MAX_NOTEBOOK_BYTES, USUAL, Limits, check_size
from kb.scan.report import Place, Trouble
from kb.text import one_line

TOO_DEEP = "nested too deeply to read"

# The parser is that of the Python that kb runs on, which may be older than the code.
_SYNTAX_ERROR = f"syntax error in Python {sys.version_info.major}.{sys.version_info.minor}"
_CODING = re.compile(rb"(?:[^\n]*\n)??[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")  # PEP 263
_TOKEN = re.compile(r"\w+|[^\w\s]")
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_PRINTED_TEXT = re.compile(
    rb'"(?:text|(?:text|image)/[\w+]++)":\s*+(?:%b|\[(?:[\s,]++|%b)*+\])' % (_STRING, _STRING)
)
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)  # around code that was copied from a chat
_CELL_OF_PYTHON = ("time", "timeit", "capture", "prun", "debug")
_STRING_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|#.*""")
_TIMER = re.compile(r"^([ \t]*)%(time|timeit|prun) +(?![-\s])")  # a statement follows
_MAGIC = re.compile(
    r"([ \t]*)(?:(?:[^=#]{1,80}= ?)?(?:% ?[%a-zA-Z]|!(?!=))|\?|[\w.*]+\?\??[ \t]*$"
    r"|(?:pip3?|conda|cd|ls|mkdir|cat|rm|cp|mv|env) +(?![=(\[,]| ))"
)


@dataclass
class Source:
    path: str
    lines: list[str] = field(default_factory=list)
    tree: ast.Module = field(default_factory=lambda: ast.Module([], []))
    troubles: list[Trouble] = field(default_factory=list)
    _cells: list[tuple[int, int | None]] = field(default_factory=list)  # lines before, and number

    def add(self, text: str, cell: int | None = None, *, has_magics: bool = False) -> None:
        """Cells join into one module, since a name from one is used in the next."""
        try:
            tree = _parse_cell(text) if has_magics else _parse(text)
        except SyntaxError as error:
            place = Place(self.path, error.lineno or 1, error.offset or 1, cell)
            self.troubles.append(Trouble(place, f"{_SYNTAX_ERROR}: {one_line(error.msg)}"))
        except (RecursionError, MemoryError):  # the parser's stack overflows as either
            self.troubles.append(Trouble(Place(self.path, cell=cell), TOO_DEEP))
        else:
            self._cells.append((len(self.lines), cell))
            self.tree.body += (
                ast.increment_lineno(tree, len(self.lines)) if self.lines else tree
            ).body
            self.lines += text.split("\n")

    def place(self, node: ast.expr | ast.stmt) -> Place:
        before, cell = self._cells[
            bisect_right(self._cells, node.lineno - 1, key=lambda each: each[0]) - 1
        ]
        ahead = self.lines[node.lineno - 1].encode()[: node.col_offset]  # the tree counts bytes
        return Place(self.path, node.lineno - before, len(ahead.decode(errors="ignore")) + 1, cell)


def _parse(text: str) -> ast.Module:
    if "\0" in text:
        raise SyntaxError("it has NUL bytes, as a binary file does")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about escapes in the user's strings
        return ast.parse(text)


def _parse_cell(text: str) -> ast.Module:
    """Magics are replaced only if need be, since a line of Python may begin with % too."""
    if (magic := re.match(r"\s*%%(\w+)", text)) and magic[1] not in _CELL_OF_PYTHON:
        return _parse("")
    try:
        return _parse(text)
    except SyntaxError:
        plain = "\n".join(_without_magics(text.split("\n")))
    if not re.match(r"(?:[ \t]*(?:#.*)?\n)*[ \t]+[^\s#]", plain):
        return _parse(plain)
    # Indented as a whole, as a method is when it is copied. This keeps its columns.
    try:
        block = _parse(f"if 1:\n{plain}")
    except SyntaxError as error:
        error.lineno = max(1, (error.lineno or 1) - 1)
        raise
    return ast.increment_lineno(ast.Module(getattr(block.body[0], "body", []), []), -1)


def _without_magics(lines: list[str]) -> Iterator[str]:
    """As many lines, and with their columns kept."""
    brackets, is_continued = 0, False
    for line in lines:
        line = _TIMER.sub(lambda found: f"{found[1]}0;".ljust(len(found[0])), line)
        magic = None if brackets > 0 else _MAGIC.match(line)
        if is_continued or magic:
            yield f"{magic[1]}pass" if magic and not is_continued else ""
            is_continued = line.endswith("\\")
        else:
            yield line
            code = _STRING_OR_COMMENT.sub("", line)
            brackets += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))


def read_script(path: str, data: bytes) -> Source:
    check_size(len(data), MAX_CODE_BYTES)
    source = Source(path)
    declared = _CODING.match(data)
    try:
        text = unify_line_ends(data.decode(declared[1].decode() if declared else "utf-8-sig"))
    except (UnicodeError, LookupError):
        text = ""
    if not text or wide_encoding_of(data):
        text = decode(data)
        message = "is not UTF-8 and names no other encoding, so Python would refuse to run it"
        source.troubles += [Trouble(Place(path), message, is_skipped=False)] * bool(text)
    _check_code([text], USUAL)
    source.add(_encodable(text))
    return source


def is_notebook(text: str) -> bool:
    return bool(re.match(r'\s*\{\s*"(?:cells|metadata|nbformat)"', text))


def read_paste(path: str, text: str, limits: Limits = USUAL) -> Source:
    if is_notebook(text):
        return read_notebook(path, text.encode(errors="replace"), limits)
    _check_code([text], limits)
    source = Source(path)
    text = _FENCE.sub("", unify_line_ends(text.removeprefix("\ufeff")))
    source.add(_encodable(text), has_magics=True)
    return source


def read_notebook(path: str, data: bytes, limits: Limits = USUAL) -> Source:
    check_size(len(data), MAX_NOTEBOOK_BYTES)
    try:
        cells = _code_cells(json.loads(_without_printed_text(data), object_hook=_without_outputs))
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        raise InputError("is not a notebook of format 4, or is damaged") from None
    _check_code(cells.values(), limits)
    source = Source(path)
    for number, text in cells.items():
        source.add(_encodable(unify_line_ends(text)), number, has_magics=True)
    return source


def _check_code(cells: Collection[str], limits: Limits) -> None:
    """The cells count together, since all their trees are held at once."""
    check_size(size := sum(map(len, cells)), MAX_CODE_BYTES)
    room = limits.tokens - 3 * sum(max(map(each.count, "\r\n")) + 1 for each in cells)
    if size > room and sum(1 for each in cells for _ in _TOKEN.finditer(each)) > room:
        raise TooLargeError(f"is over the limit of {limits.tokens:,} words and signs")


def _without_printed_text(data: bytes) -> str:
    """Cut out before decoding: one emoji makes Python spend four bytes on every character."""
    if not (encoding := encoding_of(data)).startswith("utf-8"):
        data = data.decode(encoding, errors="replace").encode()
    return _PRINTED_TEXT.sub(b'"text": 0', data).decode("utf-8-sig", errors="replace")


def _without_outputs(item: dict[str, Any]) -> dict[str, Any]:
    """Dropped as each is read, since all of them together may not fit in memory."""
    return {} if "output_type" in item else item


def _code_cells(notebook: Any) -> dict[int, str]:
    kernel = (notebook.get("metadata") or {}).get("kernelspec") or {}
    language = kernel.get("language") or "python"
    return {
        number: "".join(cell["source"])
        for number, cell in enumerate(notebook["cells"], 1)
        if cell["cell_type"] == "code" and "python" in language.lower()
    }


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which the parser cannot take."""
    return text.encode(errors="replace").decode()

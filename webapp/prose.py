"""An entry's prose as HTML, with nothing in it that could run or load."""

import re
from collections.abc import Iterator
from functools import lru_cache

import markdown
import nh3
from django.urls import reverse
from django.utils.html import escape

from kb.content.body import ENTRY_LINK, linked_id

_ITEM = re.compile(r"( *)(?:[-*+]|(\d{1,9})[.)]) +(?=\S)")
_TABLE_RULE = re.compile(r"[ :-]*\|[ |:-]*-[ |:-]*")
_CODE_OR = r"(?P<code>``.{0,999}?``|`[^`]*`)|"  # so that a pattern leaves code as it is
_UNSHOWN = re.compile(_CODE_OR + r"<!--(?s:.{0,9999}?)-->|!(?=\[[^][]*\]\()|\[TOC\]")
_BARE_ADDRESS = re.compile(_CODE_OR + r"(?<![^\s：，])https?://[!#-;=?-~]*[A-Za-z0-9/]")


@lru_cache(maxsize=2048)
def prose_html(text: str, *, links: bool = True) -> str:
    converter = markdown.Markdown(extensions=["tables", "sane_lists"])
    # Raw HTML is shown as text. Left to nh3, a traceback's <module> would be deleted.
    converter.preprocessors.deregister("html_block")
    converter.inlinePatterns.deregister("html")
    # A picture would load from another host, so it loses its "!" and becomes a link.
    text = _UNSHOWN.sub(lambda found: found["code"] or "", text)
    text = _BARE_ADDRESS.sub(lambda found: found["code"] or f"<{found[0]}>", text)
    try:
        html = converter.convert("\n".join(_as_editors_read(ENTRY_LINK.sub(_entry_link, text))))
    except RecursionError:
        html = f"<p>{escape(text)}</p>"
    return nh3.clean(
        html,
        tags=nh3.ALLOWED_TAGS - ({"img", "h1"} if links else {"img", "h1", "a"}),
        url_schemes={"http", "https", "mailto"},
        # So that the keyboard can scroll a wide one.
        set_tag_attribute_values={"table": {"tabindex": "0"}, "pre": {"tabindex": "0"}},
    )


def _entry_link(link: re.Match[str]) -> str:
    path = reverse("entry", args=[linked_id(link) or "-"])
    return f"[{link['text']}]({path}{link['anchor'] or ''})"


def _as_editors_read(text: str) -> Iterator[str]:
    """Python-Markdown is stricter than the CommonMark of editors and git hosts. It wants a blank
    line above a list or a table, four spaces for each level of a list, and no #tag."""
    lines = text.expandtabs(4).split("\n")
    levels: list[int] = []  # the indentation of each open list
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        item, indent = _ITEM.match(line), len(line) - len(line.lstrip())
        if item and (levels or indent < 4):
            if not levels and item[2] in (None, "1"):  # a wrapped "2020." starts no list
                yield ""
            levels = [*(each for each in levels if each < indent - 1), indent]
            line = "    " * (len(levels) - 1) + line.lstrip()
        elif line and not indent:
            levels = []
        if _TABLE_RULE.fullmatch(following):
            yield ""
        yield re.sub(r"^#(?=[^#\s])", r"\\#", line)

"""An error's words without what is private in them, for a search link or a public reply."""

import re
from urllib.parse import quote_plus

_SEARCH = "https://www.bing.com/search?q="  # unlike most, it can be reached from mainland China
_MAX_QUERY = 200

_WITH_A_SLASH = r"[^\s/\\@]*+[/\\@]\S*+"
_PRIVATE = (
    r"""(?<!\w)'[^']*[/\\][^']*'|"[^"]*[/\\][^"]*\"""",  # a quoted path, spaces and all
    r"""^\.\.\.[^'"]*['"]""",  # the end of one, where a long line was cut
    # Any other path or address. With spaces, it goes on to a later slash, or in capitals.
    rf"(?<!\S){_WITH_A_SLASH}(?:(?: [^\s/\\]+){{0,3}} {_WITH_A_SLASH})*"
    r"(?-i:(?: [A-Z]\S*)*)",
    r"\b\d+(?:\.\d+){3}(?::\d+)?",
    r"(?<![\w.-])[\w-]++(?:\.[\w-]++)*?\.(?:com|org|cn|edu|internal)\b(?!\.\w)\S*",
    r"\b(?:hf_|sk-|gh[pous]_)[\w-]{8,}",
    r"""['"]?\b\w*(?:token|secret|password|api_?key)['"]? ?[=:] ?\S+""",
    r"\b0x[0-9a-f]{9,}|\b(?=[a-z]*\d)[a-z0-9]{24,}\b",  # a pointer, key or hash
    r"\b(?-i:(?=[A-Z]*\d)[A-Z0-9]{20,})\b",  # a cloud account's key
)


def without_private_parts(text: str, mark: str = "") -> str:
    return " ".join(re.sub("|".join(_PRIVATE), mark, text, flags=re.IGNORECASE).split())


def search_url(error: str) -> str | None:
    """A link for the user to follow, or not. Nothing is sent from here."""
    words = without_private_parts(error)[:_MAX_QUERY]
    return _SEARCH + quote_plus(words) if words else None

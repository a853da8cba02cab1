"""Printing Markdown: drawn by rich in a terminal, and left as it is in a pipe."""

import sys

from kb.cli import output
from kb.text import printable


def print_markdown(markdown: str) -> None:
    """Only for the entries' own text: a paste is never read as Markdown."""
    markdown = printable(markdown)
    if output.is_terminal(sys.stdout):
        from kb.cli.terminal import draw_markdown

        draw_markdown(markdown)
    else:
        print(markdown)

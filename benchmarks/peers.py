"""The same entries in a plain Whoosh index and in SQLite's FTS5, as their manuals set them up."""

import sqlite3
from pathlib import Path
from typing import Any

from whoosh import fields, index

from kb.content.library import Library

# Programs for `python -c`, which take the index's folder.
WHOOSH_SEARCH = """
import sys
from whoosh import index, qparser
found = index.open_dir(sys.argv[1])
query = qparser.MultifieldParser(["title", "body"], found.schema).parse("oom")
print([hit["title"] for hit in found.searcher().search(query, limit=5)])
"""
WHOOSH_POSTINGS = """
import sys
from whoosh import index
reader = index.open_dir(sys.argv[1]).reader()
counts = dict(reader.postings("body", "oom").items_as("frequency"))
print([reader.stored_fields(each)["title"] for each in sorted(counts, key=counts.get)[-5:]])
"""


def _rows() -> list[tuple[str, str]]:
    return [(entry.title, entry.path.read_text(encoding="utf-8")) for entry in Library()]


def whoosh_index(folder: Path) -> Any:
    folder.mkdir()
    schema = fields.Schema(title=fields.TEXT(stored=True), body=fields.TEXT(phrase=False))
    made = index.create_in(folder, schema)
    with made.writer() as writer:
        for title, body in _rows():
            writer.add_document(title=title, body=body)
    return made


def fts5_index() -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    database.execute("create virtual table entries using fts5(title, body, tokenize=porter)")
    database.executemany("insert into entries values (?, ?)", _rows())
    return database

"""Writing finished postings in Whoosh's format.

This goes to the codec, and not through an IndexWriter, whose sorting, lengths and temporary files
take as long again.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from whoosh.codec.whoosh3 import W3Codec
from whoosh.fields import ID, STORED, Schema
from whoosh.filedb.filestore import RamStorage
from whoosh.index import TOC

# For each field and term, the numbers of its documents in order, with its weight in each.
Postings = dict[str, dict[str, list[tuple[int, float]]]]
_NAME = "MAIN"  # what Whoosh opens by default


class _Memory(RamStorage):  # type: ignore[misc]
    def temp_storage(self, name: str | None = None) -> Any:
        return RamStorage()  # Whoosh's own is on a disk, in a folder that every process shares


def write_index(postings: Postings, stored: Sequence[Mapping[str, object]]) -> dict[str, bytes]:
    storage = _Memory()
    schema = Schema(**dict.fromkeys(postings, ID()), fields=STORED)
    codec = W3Codec(compression=0)  # most terms have a posting or two, which it only slows down
    segment = codec.new_segment(storage, _NAME)

    documents = codec.per_document_writer(storage, segment)
    for number, fields in enumerate(stored):
        documents.start_doc(number)
        documents.add_field("fields", schema["fields"], fields, 0)
        documents.finish_doc()
    documents.close()
    segment.set_doc_count(len(stored))

    terms = codec.field_writer(storage, segment)
    for field in sorted(postings):
        terms.start_field(field, schema[field])
        for term in sorted(postings[field]):
            terms.start_term(term.encode())
            for number, weight in postings[field][term]:
                terms.add(number, weight, b"", 0)
            terms.finish_term()
        terms.finish_field()
    terms.close()

    TOC(schema, [segment], generation=1).write(storage, _NAME)
    return dict(storage.files)

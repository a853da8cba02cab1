"""A query of five words in a process that is already running, beside Whoosh's searcher and FTS5.

The queries are the entries' own phrases, cut to five words. Each is timed the first time that it is
asked. It exits with 1 if the target is missed.
"""

import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from whoosh import qparser

from benchmarks import peers
from benchmarks.timing import report
from kb import api
from kb.content.library import Library

MOST_MS = 2


def main() -> int:
    phrases = [re.findall("[a-z]+", each.lower()) for entry in Library() for each in entry.phrases]
    queries = list(dict.fromkeys(" ".join(words[:5]) for words in phrases if len(words) >= 5))
    database = peers.fts5_index()
    sql = "select title from entries where entries match ? order by rank limit 5"
    with tempfile.TemporaryDirectory() as folder:
        index = peers.whoosh_index(Path(folder, "whoosh"))
        parser = qparser.MultifieldParser(["title", "body"], index.schema, group=qparser.OrGroup)
        with index.searcher() as searcher:
            engines: dict[str, Callable[[str], object]] = {
                "Whoosh's own searcher": lambda q: [
                    h["title"] for h in searcher.search(parser.parse(q), limit=5)
                ],
                "SQLite FTS5": lambda q: database.execute(sql, [q.replace(" ", " OR ")]).fetchall(),
                "kb.api.search": api.search,
            }
            times: dict[str, list[float]] = {name: [] for name in engines}
            for query in ["warm up", *queries]:
                for name, ask in engines.items():
                    started = time.perf_counter()
                    ask(query)
                    times[name].append((time.perf_counter() - started) * 1000)
    print(f"{len(queries)} queries")
    is_missed = False
    for name, (_, *taken) in times.items():
        median, p95 = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
        is_met = median < MOST_MS if name.startswith("kb") else None
        is_missed |= report(name, f"{median:.2f} ms, p95 {p95:.1f}", is_met, f"{MOST_MS} ms")
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())

"""Searches a second that two gunicorn workers answer on loopback, beside /healthz. Needs wrk.

The queries are the entries' own phrases, in turn: some thousands, so that few of them repeat.
It exits with 1 if a target is missed.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

from kb.content.library import Library

SECONDS, CONNECTIONS, WORKERS = 15, 16, 2
FEWEST_A_SECOND, MOST_P95_MS, MOST_MB = 400, 80, 150
SCRIPT = """
local paths, at = {%s}, 0
request = function() at = at %% #paths + 1; return wrk.format("GET", paths[at]) end
done = function(all, latency)
    local e = all.errors
    io.write(all.requests / all.duration * 1e6, " ", latency:percentile(95) / 1000, " ",
             e.connect + e.read + e.write + e.status + e.timeout)
end
"""


def load(port: int, paths: list[str]) -> tuple[float, float, float]:
    """Requests a second, the 95th percentile in ms, and errors."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(SCRIPT % ",".join(map(json.dumps, paths)))
        script.flush()
        options = ["-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}", "-s", script.name]
        report = subprocess.check_output(["wrk", *options, f"http://127.0.0.1:{port}"], text=True)
    rate, p95, errors = map(float, report.splitlines()[-1].split())
    return rate, p95, errors


def peak_megabytes(parent: int) -> float:
    workers = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    statuses = (Path(f"/proc/{each}/status").read_text() for each in workers)
    return max(int(each.partition("VmHWM:")[2].split()[0]) for each in statuses) / 1000


def main() -> int:
    library = Library()
    queries = [quote(phrase) for entry in library for phrase in entry.phrases]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = [f"--workers={WORKERS}", f"--bind=127.0.0.1:{port}", "--log-level=warning"]
    is_missed = False
    command = [sys.executable, "-m", "gunicorn", *options, "webapp.wsgi"]
    with subprocess.Popen(command, cwd=library.root) as server:
        try:
            time.sleep(10)  # long enough to build the index
            print(f"{len(queries)} queries")
            for route in ("/healthz?q=", "/search/?q=", "/api/v1/search?q="):
                rate, p95, errors = load(port, [route + each for each in queries])
                size = peak_megabytes(server.pid)
                print(
                    f"{route:18}{rate:5.0f}/s, p95 {p95:.0f} ms, {errors:.0f} errors, {size:.0f} MB"
                )
                is_missed |= rate < FEWEST_A_SECOND or p95 > MOST_P95_MS
                is_missed |= errors > 0 or size > MOST_MB
        finally:
            server.terminate()
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())

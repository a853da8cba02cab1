"""Timing whole processes."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

Command = Sequence[str | Path]
KB = Path(sys.executable).with_name("kb")


def seconds(command: Command, variables: Mapping[str, str] | None = None) -> float:
    started = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, env=variables, check=True)
    return time.perf_counter() - started


def medians(rounds: int, jobs: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """The jobs take turns, which exposes them to the same load."""
    times = [[job() for job in jobs.values()] for _ in range(rounds)]
    return dict(zip(jobs, map(statistics.median, zip(*times, strict=True)), strict=True))


def report(name: str, figure: str, is_met: bool | None = None, target: str = "") -> bool:
    """Prints a row, and says whether its target was missed."""
    verdict = "" if is_met is None else f"{'met' if is_met else 'MISSED'}: {target}"
    print(f"{name:44}{figure:24}{verdict}")
    return is_met is False


def measure(command: Command) -> tuple[float, float, bytes]:
    """Seconds, peak megabytes and output, whatever its exit status."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
        process.returncode = 0
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 10**6, output

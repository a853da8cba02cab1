"""`kb scan` beside pyflakes on one tree: by default, the installed sources of torch.

    python -m benchmarks.scan_speed [FOLDER]

It exits with 1 if kb is the slower, or takes more memory than its budget.
"""

import statistics
import sys
import sysconfig
from pathlib import Path

from benchmarks.timing import measure

BUDGET_MB = 200
ROUNDS = 3


def main() -> int:
    folder = sys.argv[1] if len(sys.argv) > 1 else f"{sysconfig.get_path('purelib')}/torch"
    programs = Path(sys.executable).parent
    commands = {
        "kb scan": [str(programs / "kb"), "scan", folder],
        "pyflakes": [str(programs / "pyflakes"), folder],
    }
    # Taking turns exposes both commands to the same load.
    rounds = [[measure(command)[:2] for command in commands.values()] for _ in range(ROUNDS)]
    results = {}
    for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        seconds, megabytes = results[name] = tuple(map(statistics.median, zip(*runs, strict=True)))
        print(f"{name:9} {seconds:5.1f} s  {megabytes:4.0f} MB")
    seconds, megabytes = results["kb scan"]
    return int(seconds > results["pyflakes"][0] or megabytes > BUDGET_MB)


if __name__ == "__main__":
    sys.exit(main())

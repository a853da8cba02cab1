"""`kb run`."""

from __future__ import annotations

import argparse
import contextlib
import signal
import sys
from typing import TYPE_CHECKING

from kb.cli.inputs import open_knowledge
from kb.errors import InputError
from kb.text import one_line

if TYPE_CHECKING:
    from kb.diagnose.diagnosis import Diagnoser, Diagnosis
    from kb.diagnose.sieve import Stretch

SUMMARY = "run a command, and diagnose it if it fails"
DETAILS = """\
Run a command as if kb were not there: input, output, signals and the exit status pass through.
If it fails, is killed or crashes, the diagnosis follows on standard error. Nothing is stored.

  kb run -- python train.py --epochs 3
  kb run -- torchrun --nproc-per-node 2 train.py"""

# Someone asked for these, so there is nothing to explain.
_DELIBERATE = ("SIGINT", "SIGTERM", "SIGHUP", "SIGPIPE", "SIGQUIT")
_SHELL_OFFSET = 128  # a shell reports signal N as status 128 + N


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND...")
    parser.add_argument("--markdown", action="store_true", help="diagnose as a reply to post")


def run(arguments: argparse.Namespace) -> int:
    from kb.cli import relay

    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not command:
        raise InputError("give a command, as in: kb run -- python train.py")
    if sys.stderr is None:
        raise InputError("standard error is closed, so there is nowhere to put a diagnosis")
    try:
        child = relay.Child(command)
    except OSError as error:
        print(f"kb: cannot run '{one_line(command[0])}': {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126  # as a shell does

    diagnoser = open_knowledge().diagnoser
    status, output = child.watch(diagnoser.anchors)
    ending = _signal_of(status)
    if status and not (ending and ending.name in _DELIBERATE):
        with contextlib.suppress(OSError), contextlib.redirect_stdout(sys.stderr):
            _report(arguments, diagnoser, _diagnose(diagnoser, output, status), status)
    if fault := child.write_fault:
        with contextlib.suppress(OSError):
            print(f"kb: some of the command's output was lost: {fault.strerror}", file=sys.stderr)
        return relay.exit_like(status or 1)  # as the command would have, writing there itself
    return relay.exit_like(status)


def _signal_of(status: int) -> signal.Signals | None:
    number = -status if status < 0 else status - _SHELL_OFFSET
    return next((each for each in signal.Signals if each == number), None)


def _ending(status: int) -> str:
    """What a shell would say, which for a kill or a crash may be all that there is to go on."""
    ending = _signal_of(status)
    return (signal.strsignal(ending) or "").partition(":")[0] if ending else f"exit status {status}"


def _diagnose(diagnoser: Diagnoser, output: list[Stretch], status: int) -> Diagnosis:
    from kb.diagnose.sieve import Stretch

    ending = Stretch(0, _ending(status))
    diagnosis = diagnoser.of_stretches([*output, ending])
    if diagnosis.matches:
        return diagnosis
    alone = diagnoser.of_stretches([ending])
    return alone if alone.matches else diagnosis


def _report(
    arguments: argparse.Namespace, diagnoser: Diagnoser, diagnosis: Diagnosis, status: int
) -> None:
    from kb.cli.output import print_json, styled
    from kb.cli.report import print_report
    from kb.replies import diagnosis_markdown

    if arguments.json:
        print_json(diagnosis.as_json())
        return
    print(styled(f"\nkb: the command failed ({_ending(status)})\n", "dim"))
    if arguments.markdown:
        print(diagnosis_markdown(diagnosis, diagnoser.library))
    else:
        print_report(diagnosis, diagnoser.library, numbered=False)

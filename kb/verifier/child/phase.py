"""Running one phase of a verify script, and its check.

This only observes; the judging is done by kb. The report is rewritten at each stage, so that it
tells how far a process got before it crashed or hung.
"""

from __future__ import annotations

import ctypes
import dis
import faulthandler
import json
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any


class Report:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._facts: dict[str, Any] = {}

    def add(self, **facts: Any) -> None:
        self._facts.update(facts)
        draft = self._path.with_suffix(".draft")
        draft.write_text(json.dumps(self._facts), encoding="utf-8")
        draft.replace(self._path)


def load(script: Path) -> ModuleType:
    module = sys.modules[script.stem] = ModuleType(script.stem)
    module.__file__ = str(script)
    sys.path[0], sys.argv = str(script.parent), [str(script)]
    vars(sys.modules["__main__"]).pop("__file__", None)  # or a spawned worker would run the runner
    # optimize=0 keeps the asserts, whatever PYTHONOPTIMIZE says.
    code = compile(script.read_bytes(), str(script), "exec", dont_inherit=True, optimize=0)
    exec(code, module.__dict__)
    return module


def describe(error: BaseException, script: Path) -> dict[str, Any]:
    frames = error.__traceback__.tb_next if error.__traceback__ else None  # without this file's
    innermost = frames
    while innermost and innermost.tb_next:
        innermost = innermost.tb_next
    is_staged = False
    if innermost:
        code = innermost.tb_frame.f_code
        is_library = code.co_filename != str(script) and Path(code.co_filename).is_file()
        is_raise = dis.opname[code.co_code[innermost.tb_lasti]] == "RAISE_VARARGS"
        is_staged = is_raise and not is_library
    return {
        "kind": type(error).__name__,
        "message": str(error),
        "traceback": "".join(traceback.format_exception(type(error), error, frames)),
        "is_staged": is_staged,
    }


def peak_gpu_mib() -> int | None:
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        return int(torch.cuda.max_memory_allocated()) >> 20
    return taken_from_card_mib() if "tensorflow" in sys.modules else None


def taken_from_card_mib() -> int | None:
    """TensorFlow never gives memory back, so what the driver counts now is its peak."""
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    try:
        failed = ctypes.CDLL("libcuda.so.1").cuMemGetInfo_v2(*map(ctypes.byref, (free, total)))
    except OSError:
        return None
    return None if failed else (total.value - free.value) >> 20


def accepts_none(check: Callable[[Any], object]) -> bool:
    try:
        check(None)
    except Exception:
        return False
    return True


def observe(report: Report, script: Path, function: str, start_clock: Callable[[], None]) -> None:
    try:
        report.add(stage="load")
        module = load(script)

        report.add(stage="run")
        start_clock()
        started = time.process_time()
        result = getattr(module, function)()
        cpu_seconds = time.process_time() - started

        report.add(stage="check", cpu_seconds=cpu_seconds, peak_gpu_mib=peak_gpu_mib())
        module.check(result)
        report.add(stage="done", check_accepts_none=accepts_none(module.check))
    except BaseException as error:
        report.add(error=describe(error, script))
        if type(error).__name__ == "OutOfMemoryError":  # how far it got is the figure to beat
            report.add(peak_gpu_mib=peak_gpu_mib())


def run(report: Path, script: Path, function: str, seconds: float) -> None:
    # faulthandler's watchdog works while the GIL is held, and shows where the wait was.
    with report.with_suffix(".hang").open("w") as stacks:
        observe(
            Report(report),
            script,
            function,
            lambda: faulthandler.dump_traceback_later(seconds, exit=True, file=stacks),
        )
        faulthandler.cancel_dump_traceback_later()

"""Running a command while reading its output, without its being able to tell.

It shares kb's standard input, process group and terminal, so job control works as it would alone.
"""

import contextlib
import math
import os
import signal
import stat
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Sequence

from kb.diagnose.sieve import Sieve, Stretch

_STDOUT, _STDERR = 1, 2
_PASSED_ON = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM")
_RESIZED = ("SIGWINCH", "SIGCONT")  # a stopped job is not told of a resize
# A daemon that the command left behind may hold its output open for ever.
_QUIET_TICKS, _TICK_SECONDS = 20, 0.05
_MAX_BYTES_UNDER_WAY = 2**21  # more than any pipe holds


class _Channel:
    """Carries output to one destination: through a terminal of its own, if that is a terminal."""

    def __init__(self, destination: int) -> None:
        self._destination = destination
        self._is_waiting = False
        self._bytes = 0
        self._feeding = threading.Lock()
        self.fault: OSError | None = None
        self.is_terminal = sys.platform != "win32" and os.isatty(destination)
        if sys.platform != "win32" and self.is_terminal:
            import tty

            self._source, self.inlet = os.openpty()
            tty.setraw(self.inlet)  # the real terminal translates line ends; this one must not
            self.match_size()
            # A pager that cannot open this one for its keys turns to the real terminal.
            os.fchmod(self.inlet, stat.S_IWUSR)
        else:
            self._source, self.inlet = os.pipe()

    def match_size(self) -> None:
        if sys.platform != "win32" and self.is_terminal:
            import termios

            with contextlib.suppress(OSError, termios.error):
                termios.tcsetwinsize(self._source, termios.tcgetwinsize(self._destination))

    def start(self, sieve: Sieve) -> None:
        self._thread = threading.Thread(target=self._carry, args=[sieve], daemon=True)
        self._thread.start()

    def _carry(self, sieve: Sieve) -> None:
        # A terminal's end is an error. If the reader has gone, the command gets the broken pipe.
        with contextlib.suppress(OSError):
            while data := self._read():
                self._write(data)
                with self._feeding:
                    sieve.feed(data)
                self._bytes += len(data)
        os.close(self._source)

    def _read(self) -> bytes:
        self._is_waiting = True
        data = os.read(self._source, 65536)
        self._is_waiting = False
        return data

    def _write(self, data: bytes) -> None:
        while data:
            try:
                data = data[os.write(self._destination, data) :]
            except BlockingIOError:  # another program has made the shared descriptor non-blocking
                time.sleep(_TICK_SECONDS)
            except BrokenPipeError:
                raise
            except OSError as error:  # a full disk, of which the command cannot be told
                self.fault = error
                return

    def finish(self) -> None:
        quiet, last_byte = 0, self._bytes + _MAX_BYTES_UNDER_WAY
        while self._thread.is_alive() and quiet < _QUIET_TICKS and self._bytes < last_byte:
            self._thread.join(_TICK_SECONDS)
            quiet += self._is_waiting
        self._feeding.acquire()  # for good: Python aborts if it exits while a thread is in Rust


class Child:
    def __init__(self, command: Sequence[str]) -> None:
        # One channel for both keeps their order where they end up in one place.
        is_shared = sys.platform != "win32" and os.path.sameopenfile(_STDOUT, _STDERR)
        self._channels = [_Channel(each) for each in (_STDOUT, _STDERR)[is_shared:]]
        stdout, stderr = self._channels[0].inlet, self._channels[-1].inlet
        try:
            self._process = subprocess.Popen(command, stdout=stdout, stderr=stderr, close_fds=False)
        finally:
            for channel in self._channels:
                os.close(channel.inlet)
        self._ended_at = math.inf
        self._pass_signals_on()

    @property
    def write_fault(self) -> OSError | None:
        return next((channel.fault for channel in self._channels if channel.fault), None)

    def watch(self, anchors: Iterable[str]) -> tuple[int, list[Stretch]]:
        """Its exit status, negative for a signal, and what is worth diagnosing of its output."""
        sieves = [Sieve(anchors) for _ in self._channels]
        for channel, sieve in zip(self._channels, sieves, strict=True):
            channel.start(sieve)
        status = self._process.wait()
        self._ended_at = time.monotonic()
        for channel in self._channels:
            channel.finish()
        return status, [stretch for sieve in sieves for stretch in sieve.stretches()]

    def _pass_signals_on(self) -> None:
        """Those from the keyboard reach the command by themselves, and must not come twice."""
        numbers = {
            getattr(signal, name) for name in (*_PASSED_ON, *_RESIZED) if hasattr(signal, name)
        }
        if sys.platform == "linux":
            signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
            threading.Thread(target=self._await_signals, args=[numbers], daemon=True).start()
        else:  # with no way to learn the sender, Ctrl-C is the likely one
            for number in numbers:
                signal.signal(number, lambda each, _: self._pass_on(each, each == signal.SIGINT))

    def _await_signals(self, numbers: set[int]) -> None:
        if sys.platform != "linux":
            raise NotImplementedError
        while True:
            received = signal.sigwaitinfo(numbers)
            # A terminal that hangs up tells only the leader of its session, which kb may be.
            is_hang_up = received.si_signo == signal.SIGHUP and os.getsid(0) == os.getpid()
            self._pass_on(received.si_signo, received.si_code > 0 and not is_hang_up)

    def _pass_on(self, number: int, has_it_already: bool) -> None:
        if signal.Signals(number).name in _RESIZED:
            for channel in self._channels:
                channel.match_size()
            if sys.platform != "win32" and any(channel.is_terminal for channel in self._channels):
                self._process.send_signal(signal.SIGWINCH)
        elif time.monotonic() > self._ended_at + _TICK_SECONDS * _QUIET_TICKS:
            os._exit(128 + number)  # only kb is left to stop, perhaps behind a slow reader
        elif not has_it_already:
            self._process.send_signal(number)


def exit_like(status: int) -> int:
    """The status to exit with. After a signal, kb dies of it too, so that its caller can tell."""
    if status < 0 and sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # its core would overwrite the command's
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [-status])
        signal.raise_signal(-status)
    return status

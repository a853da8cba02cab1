"""Real servers on loopback, and the programs that only some machines have."""

import contextlib
import os
import shutil
import socket
import subprocess
import time

import pytest


def require(found, reason):
    """CI installs everything, so there a skip would hide a fault."""
    if not found:
        (pytest.fail if os.environ.get("KB_TEST_ALL") else pytest.skip)(reason)
    return found


def program(*names):
    path = f"{os.environ['PATH']}{os.pathsep}/usr/sbin"
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return require(found, f"{names[0]} is not installed; scripts/set-up-tools installs it")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextlib.contextmanager
def running(command, port, **options):
    with subprocess.Popen(list(map(str, command)), **options) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, f"{command} has stopped"
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield server
        finally:
            server.terminate()

"""Logging a failure without anything that was pasted."""

import logging
import traceback
from typing import Any


class DiscreetFormatter(logging.Formatter):
    """Leaves out the exception's message, which may quote the paste."""

    def formatException(self, ei: Any) -> str:
        kind, _, frames = ei
        return "".join(traceback.format_tb(frames)) + f"{kind.__module__}.{kind.__qualname__}"

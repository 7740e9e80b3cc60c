"""On these standard streams, a full disk or a closed pipe stops nothing."""

import io
import sys
from typing import Any, Literal


class LossyFile(io.FileIO):
    """This file drops what cannot be written."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.error = error
            return len(data)


def make_lossy(name: Literal["stdout", "stderr"]) -> LossyFile | None:
    """Without this any `print` may raise, and Python's last flush exits with 120."""
    stream = getattr(sys, name)
    if stream is None:
        return None
    file = LossyFile(stream.fileno(), "w", closefd=False)
    text = io.TextIOWrapper(
        io.BufferedWriter(file),
        encoding=stream.encoding,
        errors="backslashreplace",
        line_buffering=stream.line_buffering or stream.write_through,
    )
    setattr(sys, name, text)
    return file

"""This module words an exception as the doubt that it leaves."""

import traceback
from pathlib import Path

from chaos.cluster.base import ClusterError


def explain(error: BaseException) -> str:
    if isinstance(error, ClusterError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    path = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return f"internal error: {type(error).__name__}: {error} ({path})"

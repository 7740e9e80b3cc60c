"""This module makes the ledger's folder, and reads it only while it can be trusted."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path

from chaos.cluster.base import ClusterError

_OPENING = b"\n"
"""This empty first line shows whether the ledger was emptied before any read."""
_REMEMBERED = 256
_TROUBLES = {
    "removed": "its file was removed",
    "no-script": "its job script was removed, or cannot be run",
    "unwritten": "a job could not write to it; check for a full disk and for the job's permissions",
    "truncated": "its file was truncated or replaced",
}


def ledger_script(folder: str, speed: int = 1) -> str:
    """The script names its folder, because some schedulers run a copy of it from their spool."""
    text = Path(__file__).with_name("ledger-job.sh").read_text()
    return text.replace("${0%/*}", shlex.quote(folder)).replace("speed=1", f"speed={speed}")


def setup_script(folder: str, speed: int = 1) -> str:
    """Returns shell text that fills an empty folder, for jobs that run as any user."""
    return (
        f"cd {shlex.quote(folder)} && printf %s {shlex.quote(ledger_script(folder, speed))} >job"
        " && echo >ledger && mkdir writes && : >writes/all-succeeded"
        " && chmod 755 . job && chmod 666 ledger && chmod 777 writes"
    )


def fetch_by_shell(run: Callable[[str], str], folder: str, position: int) -> bytes:
    trouble, _, text = run(
        f"cd {shlex.quote(folder)}; if [ ! -f ledger ]; then echo removed;"
        " elif [ ! -x job ]; then echo no-script;"
        " elif [ ! -e writes/all-succeeded ]; then echo unwritten;"
        f" else echo; tail -c +{position + 1} ledger; fi"
    ).partition("\n")
    if trouble:
        raise _untrusted(trouble)
    return text.encode(errors="surrogateescape")


def fetch_from_disk(folder: Path, position: int) -> bytes:
    try:
        with (folder / "ledger").open("rb") as ledger:
            if not os.access(folder / "job", os.X_OK):
                raise _untrusted("no-script")
            if not (folder / "writes/all-succeeded").exists():
                raise _untrusted("unwritten")
            ledger.seek(position)
            return ledger.read()
    except FileNotFoundError:
        raise _untrusted("removed") from None
    except OSError as error:
        raise ClusterError(f"the ledger cannot be read: {error.strerror}") from None


class LedgerReader:
    def __init__(self, fetch: Callable[[int], bytes]) -> None:
        self._fetch = fetch
        self._last_read = 0, _OPENING
        """This says where the last bytes that we saw begin, and what they were."""

    def read(self, offset: int) -> bytes:
        wanted = len(_OPENING) + offset
        position, known = self._last_read
        start = min(wanted, position)
        data = self._fetch(start)
        if not data.startswith(known, position - start):
            raise _untrusted("truncated")
        tail = data[-_REMEMBERED:]
        self._last_read = start + len(data) - len(tail), tail
        return data[wanted - start :]


def _untrusted(trouble: str) -> ClusterError:
    return ClusterError(f"the ledger cannot be trusted: {_TROUBLES[trouble]}")

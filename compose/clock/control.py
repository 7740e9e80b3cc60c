"""Sets a node's time, and says which of its processes that reaches. It runs beside the nodes.

control.py create SPEED ANCHOR FOLDER...   makes the settings that the library reads
control.py shift SECONDS FOLDER            moves the wall clock in them
control.py reach SECONDS PID...            moves that of Go programs, and describes each process

A description is a line of JSON: the pid, the program, how it is reached, and any error.
"""

import json
import os
import struct
import sys
import time

from go_clock import is_go, mappings, shift_go

LIBRARY = "libschedchaos-time.so"


def create(speed: str, anchor: str, *folders: str) -> None:
    """The layout is that of `struct settings` in library/clocks.c."""
    settings = struct.pack("4q", int(speed), round(float(anchor) * 1e9), time.monotonic_ns(), 0)
    for folder in folders:
        with open(f"{folder}/settings", "wb") as file:
            file.write(settings)
        os.chmod(file.name, 0o644)


def shift(seconds: str, folder: str) -> None:
    """It writes in place, since the processes have the file mapped."""
    with open(f"{folder}/settings", "r+b", buffering=0) as file:
        os.pwrite(file.fileno(), struct.pack("q", int(seconds)), 24)


def reach(seconds: str, *pids: str) -> None:
    for pid in pids:
        how, program, trouble = "nothing", "", ""
        try:
            program = os.path.basename(os.readlink(f"/proc/{pid}/exe"))
            how = _how_reached(pid, int(seconds))
        except (FileNotFoundError, ProcessLookupError):
            continue  # It has ended.
        except (OSError, struct.error, StopIteration) as error:
            trouble = str(error)
        print(json.dumps([int(pid), program, how, trouble]))


def _how_reached(pid: str, seconds: int) -> str:
    if not (maps := mappings(pid)):
        raise ProcessLookupError
    if is_go(pid, maps):
        return "go" if shift_go(pid, seconds) else "nothing"
    mapped = {os.path.basename(each.path): each.path for each in maps}
    if not {LIBRARY, "settings"} <= mapped.keys():
        return "library" if _asks_for_true_time(pid) else "nothing"
    is_old_java = "libjvm.so" in mapped and _finds_its_own_clock(pid, mapped["libjvm.so"])
    return "old-java" if is_old_java else "library"


def _asks_for_true_time(pid: str) -> bool:
    """The ledger's script does, for its own sleeps."""
    with open(f"/proc/{pid}/environ", "rb") as file:
        return b"SCHEDCHAOS_CLOCK=" in file.read().split(b"\0")


def _finds_its_own_clock(pid: str, machine: str) -> bool:
    """An old Java opens librt by this name, and takes the monotonic clock from there."""
    with open(f"/proc/{pid}/root{machine}", "rb") as file:
        return b"librt.so\0" in file.read()


if __name__ == "__main__":
    _, command, *arguments = sys.argv
    globals()[command](*arguments)

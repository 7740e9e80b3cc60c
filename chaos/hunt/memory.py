"""A memory is what one hunt leaves for the next. It is stored, so only add fields, with defaults.

Each line of the file is a whole memory, and reading merges them. So `cat` joins those of shards.
"""

import fcntl
import os
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import replace

from chaos.hunt.knowledge import MOST_MOMENTS, Knowledge, KnownMoment, Timer, Tried
from chaos.hunt.memory_limits import flaws
from chaos.hunt.terms import Moment
from chaos.spec.problems import BadInput
from chaos.spec.text import one_line
from chaos.store.folder import write_whole
from chaos.store.hunt import Cause

FORMAT = 1
_KEPT = timedelta(days=30)
"""What no hunt has seen for this long belongs to an older version of the system."""
_MOST_BYTES = 256 << 20


class _Header(msgspec.Struct):
    format: Annotated[int, msgspec.Meta(ge=1)]


class Memory(msgspec.Struct):
    format: int
    target: str
    moments: list[KnownMoment] = []
    timers: list[Timer] = []
    causes: list[Cause] = []


def recall(file: Path | None, target: str) -> Memory:
    """Returns an empty memory if there is no file."""
    if file is None:
        return Memory(FORMAT, target)
    try:
        if not stat.S_ISREG((status := file.stat()).st_mode):
            raise BadInput.saying(f"{file} cannot be a hunt's memory: it is not a regular file")
        if status.st_size > _MOST_BYTES:
            raise BadInput.saying(f"{file} is over the limit of {_MOST_BYTES >> 20} MiB")
        lines = file.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    except FileNotFoundError:
        lines = []
    except OSError as error:
        raise BadInput.saying(f"cannot read {file}: {error.strerror}") from None
    memories = [_read(file, number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if others := [one_line(each.target, 60) for each in memories if each.target != target]:
        raise BadInput.saying(f"{file} is a memory of the target {others[0]}, not of {target}")
    return merged(target, memories)


def _read(file: Path, number: int, line: bytes) -> Memory:
    try:
        if (found := msgspec.json.decode(line, type=_Header).format) > FORMAT:
            raise BadInput.saying(f"{file} has format {found}; upgrade schedchaos")
        memory = msgspec.json.decode(line, type=Memory)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        why = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise BadInput.saying(f"{file}:{number}: this is not a hunt's memory: {why}") from None
    if flaw := next(flaws(memory), None):
        advice = "Correct that, or remove the file to start with no memory"
        raise BadInput.saying(f"{file}:{number}: this memory is damaged: {flaw}. {advice}")
    return memory


def keep(file: Path, memory: Memory, dropped: Collection[tuple[str, str]] = ()) -> None:
    """Merges the memory into the file, but for the `dropped` causes. Raises OSError."""
    # Shards that reach one file through different links must take the same lock.
    home = Path(os.path.realpath(file)).parent
    home.mkdir(parents=True, exist_ok=True)
    folder = os.open(home, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(folder, fcntl.LOCK_EX)
        there = recall(file, memory.target)
        there.causes = [cause for cause in there.causes if cause.key not in dropped]
        whole = merged(memory.target, [there, memory])
        write_whole(file, msgspec.json.encode(whole) + b"\n")
    finally:
        os.close(folder)


def merged(target: str, memories: Iterable[Memory]) -> Memory:
    """Keeps the newest word on each thing. Merging a memory with itself changes nothing."""
    moments: dict[Moment, KnownMoment] = {}
    timers: dict[tuple[str, str], Timer] = {}
    causes: dict[tuple[str, str], Cause] = {}
    for memory in memories:
        for known in memory.moments:
            moments[known.moment] = _joined(moments.get(known.moment, known), known)
        timers |= {(timer.effect, timer.role): timer for timer in memory.timers}
        for cause in memory.causes:
            pair = cause, causes.get(cause.key, cause)
            causes[cause.key] = max(pair, key=lambda each: each.checked)
    newest = sorted(moments.values(), key=lambda each: each.last_seen, reverse=True)[:MOST_MOMENTS]
    oldest = _oldest_kept(newest[0].last_seen) if newest else ""
    recent = [each for each in newest if each.last_seen >= oldest]
    checked = [each for each in causes.values() if (each.checked or oldest) >= oldest]
    return Memory(FORMAT, target, recent, list(timers.values()), checked)


def _oldest_kept(newest: str) -> str:
    """One hunt on a machine whose clock is ahead must not make all the others look old."""
    if not newest:
        return ""
    return (datetime.fromisoformat(min(newest, datetime.now(UTC).isoformat())) - _KEPT).isoformat()


def _joined(one: KnownMoment, other: KnownMoment) -> KnownMoment:
    """Shards try different faults, and each counts on from one memory, so the most is right."""
    tries = one.tries()
    for choice, times in other.tries().items():
        tries[choice] = max(tries.get(choice, 0), times)
    newer = max(other, one, key=lambda each: each.last_seen)
    return replace(newer, tried=[Tried(*each) for each in tries.items()])


def restore(memory: Memory, knowledge: Knowledge) -> None:
    """Old evidence is made light, so that a new version of the system soon outweighs it."""
    for known in memory.moments:
        share = min(1, max(60, 2 / known.rate if known.rate else 0) / max(known.calm_seconds, 1))
        ways = [
            replace(way, seen=way.seen * 2 / way.taken, taken=2) if way.taken > 2 else replace(way)
            for way in known.ways
        ]
        knowledge.moments[known.moment] = replace(
            known,
            in_calm=known.in_calm * share,
            calm_seconds=known.calm_seconds * share,
            ways=ways,
            misses=min(known.misses, 2),
        )
    knowledge.timers = {(timer.effect, timer.role): timer for timer in memory.timers}

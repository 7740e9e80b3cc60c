"""This module reads the stack dumps of Go and Python programs as tasks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from chaos.observe.answer import Unreadable


class DumpedTask(NamedTuple):
    entry: str
    creator: str = ""
    frame: str = ""
    """The task waits in this frame, the innermost one that is the program's own."""
    stack: str = ""
    copies: int = 1

    @property
    def group(self) -> str:
        return f"{self.entry} created by {self.creator}" if self.creator else self.entry


_GO_HEADER = re.compile(r"goroutine \d+ .*\]( \{.*\})?:")
"""Go 1.27 puts a goroutine's labels after its state."""
_GO_BLOCK_END = re.compile(r"\n\n+|\n(?=goroutine \d)")
_GO_TRACE = re.compile(r"goroutine \d|created by |\.go:\d")
_GO_POOL = re.compile(
    r"(sync\.\(\*WaitGroup\)\.Go|.*/errgroup\.\(\*Group\)\.\w+)\.func\d+|runtime/pprof\.Do"
)
"""These wrappers only call the function that they were given, which is the real entry."""
_GO_PROFILE = re.compile(r"goroutine profile: total (\d+)")
_GO_LIBRARY = re.compile(
    r"(runtime|internal|sync|time|syscall|os|io|bufio|net|context|crypto|reflect)[./]"
)
_GO_OUR_POLL = re.compile(r"runtime/pprof\.write(Goroutine|RuntimeProfile)|^runtime\.Stack\(", re.M)
_GO_SHADOW = re.compile(r"net/http\.\(\*connReader\)\.(startB|b)ackgroundRead")
"""This goroutine runs beside each HTTP handler, our poll's too. A leaked handler shows anyway."""


def read_go(text: str) -> list[DumpedTask]:
    text = text.replace("\r\n", "\n")
    if not text.endswith("\n"):
        raise Unreadable("the goroutine dump is cut off, or is not one")
    if total := _GO_PROFILE.match(text):
        tasks = list(_go_profile(text[total.end() :]))
        if sum(task.copies for task in tasks) != int(total[1]):
            raise Unreadable("the goroutine profile is cut off")
    else:
        tasks = list(_goroutines(text))
    if not tasks:
        raise Unreadable(f"this is not a goroutine dump: {text[:2000]}")
    return [task for task in tasks if _counts(task)]


def _counts(task: DumpedTask) -> bool:
    """Rules out our own poll, a handler's reader, and a goroutine with no stack as yet."""
    return bool(task.stack) and not (
        _GO_OUR_POLL.search(task.stack) or _GO_SHADOW.search(task.group)
    )


def _goroutines(text: str) -> Iterator[DumpedTask]:
    """Skips titles, but raises Unreadable for a stack that it cannot read: that may be the leak."""
    for block in _GO_BLOCK_END.split(text.strip("\n")):
        if _GO_HEADER.match(block):
            yield _goroutine(block)
        elif _GO_TRACE.search(block):
            raise Unreadable(f"this part of the goroutine dump cannot be read: {block[:2000]}")


def _goroutine(block: str) -> DumpedTask:
    own = block.partition("\n[originating from ")[0]
    functions, creator = [], ""
    for line in own.split("\n")[1:]:
        if line.startswith("created by "):
            creator = line.removeprefix("created by ").partition(" in goroutine ")[0]
        elif line.endswith(")") and not line.startswith("\t"):
            functions.append(line.rpartition("(")[0])
    if not own.rpartition("\n")[2].startswith("\t"):
        raise Unreadable("the goroutine dump is cut off")
    return _go_task(functions, creator, own)


def _go_profile(text: str) -> Iterator[DumpedTask]:
    for block in text.strip("\n").split("\n\n"):
        if count := re.match(r"(\d{1,9}) @", block):
            functions = re.findall(r"^#\t0x\w+\t(\S+)\+0x", block, re.M)
            yield _go_task(functions, "", block.partition("\n")[2])._replace(copies=int(count[1]))


def _go_task(functions: list[str], creator: str, stack: str) -> DumpedTask:
    wrappers = ("runtime.goexit", "runtime.main")
    functions = [each for each in functions if each not in wrappers and ".gowrap" not in each]
    while len(functions) > 1 and _GO_POOL.fullmatch(functions[-1]):
        functions.pop()
    frame = next((each for each in functions if not _GO_LIBRARY.match(each)), "")
    entry = functions[-1] if functions else "unknown"
    return DumpedTask(_short(entry), _short(creator), _short(frame), stack)


def _short(function: str) -> str:
    """Drops the module's path from a function's name, as the path changes with major versions."""
    if _GO_LIBRARY.match(function):
        return function
    return re.sub(r"/v\d+\.", ".", function).rpartition("/")[2]


_PY_HEADER = re.compile(
    r"^(?:(Current thread|Thread) 0x\w+.*\(most recent call first\):"
    r"|(?:Stack|Traceback) for (<Task.*) \(most recent call last\):|No stack for <Task.*)$",
    re.M,
)
_PY_FRAME = re.compile(r'^  File "(.*)", line \S+?,? in (\S+)', re.M)
_PY_LIBRARY = re.compile(r"[/\\]python[\d.]*t?[/\\](?!(site|dist)-packages)|^<frozen", re.I)


def read_python(text: str) -> list[DumpedTask]:
    """Reads threads as faulthandler prints them, and asyncio tasks as Task.print_stack does."""
    text = text.replace("\r\n", "\n")
    headers = list(_PY_HEADER.finditer(text))
    if not headers:
        raise Unreadable(f"this is not a dump of Python threads or tasks: {text[:2000]}")
    if text.rstrip().endswith("\n..."):
        raise Unreadable("faulthandler stops at 100 threads, so the dump is cut off")
    tasks = []
    for header, end in zip(headers, [*(each.start() for each in headers[1:]), None], strict=True):
        block = text[header.start() : end].strip()
        frames = _PY_FRAME.findall(block)[:: -1 if header[2] else 1]
        if frames and header[1] != "Current thread":
            tasks.append(_python_task(frames, block))
    return tasks


def _python_task(innermost_first: list[tuple[str, str]], stack: str) -> DumpedTask:
    own = [frame for frame in innermost_first if not _PY_LIBRARY.search(frame[0])]
    started = [frame for frame in innermost_first if not frame[0].endswith("threading.py")]
    entry = (own or started or innermost_first)[-1]
    return DumpedTask(_python_name(*entry), "", _python_name(*own[0]) if own else "", stack)


def _python_name(file: str, function: str) -> str:
    return f"{file.rpartition('/')[2].removesuffix('.py')}.{function}"

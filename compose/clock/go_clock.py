"""Shifts the wall clock of Go programs on x86-64.

Go does not use the C library, so ours cannot reach it. It keeps the address of the kernel's
`clock_gettime`, which is in the vDSO, in a variable, and calls through that. We put a few
instructions in the unused end of the process's own copy of the vDSO, and point the variable at
them. That takes one write, so no thread has to be stopped, and C code in the same process is left
to our library. Go's timers use the monotonic clock, which stays true.
"""

import os
import struct
from collections import namedtuple

Mapping = namedtuple("Mapping", "start end rights offset path")
PTRACE_SEIZE = 0x4206
GO_MAGIC = b"\xff Go buildinf:"
ROOM = 64
"""The vDSO ends in its section headers and padding, which nothing reads at run time."""
SYMBOL_TABLE = 11


def stub(real: int) -> bytes:
    """clock_gettime(clock in edi, result at rsi). The seconds to add come right after it."""
    return b"".join(
        [
            b"\x48\xb8" + word(real),  # mov rax, real
            b"\x85\xff\x74\x02",  # test edi, edi; jz wall
            b"\xff\xe0",  # jmp rax
            b"\x56\xff\xd0\x5e",  # wall: push rsi; call rax; pop rsi
            b"\x48\x8b\x15\x05\x00\x00\x00",  # mov rdx, [seconds]
            b"\x48\x01\x16",  # add [rsi], rdx
            b"\xc3\x90",  # ret; nop
        ]
    )


def word(value: int) -> bytes:
    return struct.pack("<q", value)


def mappings(pid: str) -> list[Mapping]:
    found = []
    with open(f"/proc/{pid}/maps", errors="surrogateescape") as lines:
        for line in lines:
            span, rights, offset, _, _, *path = line.rstrip("\n").split(maxsplit=5)
            start, end = (int(each, 16) for each in span.split("-"))
            found.append(Mapping(start, end, rights, int(offset, 16), "".join(path)))
    return found


def variables(maps: list[Mapping], program: str) -> list[Mapping]:
    """The program's writable segment, with the nameless rest that follows it."""
    found: list[Mapping] = []
    for each in maps:
        follows = found and found[-1].end == each.start and not each.path
        if each.rights[:2] == "rw" and (each.path == program or follows):
            found.append(each)
    return found


def find_clock_gettime(vdso: bytes) -> int:
    (table,), (count,) = struct.unpack_from("<Q", vdso, 40), struct.unpack_from("<H", vdso, 60)
    sections = [struct.unpack_from("<4xI16xQQI", vdso, table + 64 * n) for n in range(count)]
    _, start, size, names = next(each for each in sections if each[0] == SYMBOL_TABLE)
    return next(
        int(address)
        for name, address in struct.iter_unpack("<I4xQ8x", vdso[start : start + size])
        if vdso.startswith(b"__vdso_clock_gettime\0", sections[names][1] + name)
    )


def is_go(pid: str, maps: list[Mapping]) -> bool:
    data = [each for each in variables(maps, os.readlink(f"/proc/{pid}/exe")) if each.path]
    with open(f"/proc/{pid}/exe", "rb", buffering=0) as file:
        return any(GO_MAGIC in os.pread(file.fileno(), x.end - x.start, x.offset) for x in data)


def shift_go(pid: str, seconds: int) -> bool:
    """Whether it now has the shift."""
    try:
        # Opened first: should the process call exec now, our writes go nowhere.
        with open(f"/proc/{pid}/mem", "r+b", buffering=0) as file:
            return patch(pid, file.fileno(), seconds)
    except PermissionError:
        if seconds:
            raise
        return True


def patch(pid: str, memory: int, seconds: int) -> bool:
    maps = mappings(pid)
    vdso = next(each for each in maps if each.path == "[vdso]")
    image = os.pread(memory, vdso.end - vdso.start, vdso.start)
    real, ours = vdso.start + find_clock_gettime(image), vdso.end - ROOM
    code, done_at = stub(real), vdso.end - 8
    is_patched = image[-ROOM:].startswith(code) and image[-8:] == word(real)
    if image[-ROOM:].startswith(code + word(seconds)) if is_patched else not seconds:
        return True
    if os.uname().machine != "x86_64":
        raise OSError("a Go program's clock can be shifted only on x86-64")
    attach(pid)
    if is_patched:
        os.pwrite(memory, word(seconds), ours + len(code))
        return True
    os.pwrite(memory, code + word(seconds), ours)
    for each in variables(maps, os.readlink(f"/proc/{pid}/exe")):
        content, at = os.pread(memory, each.end - each.start, each.start), -1
        while (at := content.find(word(real), at + 1)) >= 0:
            os.pwrite(memory, word(ours), each.start + at)
            is_patched = True
    # A process that has only just begun has yet to set the variable.
    if is_patched:
        os.pwrite(memory, word(real), done_at)
    return is_patched


def attach(pid: str) -> None:
    """Some kernels let only a tracer write to the vDSO. This stops no thread, and ends with us."""
    import ctypes

    ctypes.CDLL(None).ptrace(*map(ctypes.c_long, (PTRACE_SEIZE, int(pid), 0, 0)))

"""history.jsonl.gz holds one event a line, and is readable up to its last flush after a crash."""

import zlib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from chaos.history.events import FORMAT, AnyEvent, Began, Doubted, Event
from chaos.spec.problems import BadInput

_GZIP = 31
_LONGEST_LINE = 512 << 20
_CHUNK = 1 << 20
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(AnyEvent).decode


class HistoryWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("wb")
        self._compressor = zlib.compressobj(4, wbits=_GZIP)

    def append(self, event: Event) -> None:
        self._file.write(self._compressor.compress(_encode(event) + b"\n"))

    def flush(self) -> None:
        self._file.write(self._compressor.flush(zlib.Z_SYNC_FLUSH))
        self._file.flush()

    def close(self) -> None:
        with self._file:
            self._file.write(self._compressor.flush())


def read_history(path: Path) -> Iterator[Event]:
    """Yields the events. A torn last line is dropped; other damage ends them with a doubt."""
    now, number = 0.0, 0
    try:
        for line in _lines(_chunks(path)):
            number += 1
            event = _decode(line)
            if isinstance(event, Began) and event.format > FORMAT:
                raise BadInput.saying(f"{path} has format {event.format}; upgrade schedchaos")
            now = event.t
            yield event
    except (zlib.error, msgspec.DecodeError, ValueError, RecursionError) as error:
        yield Doubted(f"the history is damaged near line {number}: {error}", "internal", t=now)


def _chunks(path: Path) -> Iterator[bytes]:
    inflater = zlib.decompressobj(_GZIP) if path.suffix == ".gz" else None
    with path.open("rb") as file:
        while chunk := file.read(1 << 14):
            if inflater is None:
                yield chunk
                continue
            while piece := inflater.decompress(chunk, _CHUNK):
                yield piece
                chunk = inflater.unconsumed_tail


def _lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    partial = bytearray()
    for chunk in chunks:
        first, *others = chunk.split(b"\n")
        partial += first
        if others:
            yield from filter(bytes.strip, [bytes(partial), *others[:-1]])
            partial = bytearray(others[-1])
        elif len(partial) > _LONGEST_LINE:
            raise ValueError(f"a line is over the limit of {_LONGEST_LINE >> 20} MiB")

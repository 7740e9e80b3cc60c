"""This module reads and writes scalars with units: durations, counts, rates and shares."""

import re
from random import Random
from typing import ClassVar, Self, TypeVar

import msgspec

_NUMBER = r"(?:\d{1,12}(?:\.\d{0,12})?|\.\d{1,12})"
_SECONDS = {
    name: size
    for size, names in {
        0.001: "ms msec msecs millisecond milliseconds",
        1.0: "s sec secs second seconds",
        60.0: "m min mins minute minutes",
        3600.0: "h hr hrs hour hours",
        86400.0: "d day days",
    }.items()
    for name in names.split()
}
_LONGEST = 3650 * 86400
_LARGEST = 1e12


class Scalar:
    """A scalar is written as one piece of text. `str` gives text that `parse` reads back."""

    __slots__ = ()
    EXPECTED: ClassVar[str]

    @classmethod
    def parse(cls, text: str) -> Self:
        raise NotImplementedError

    @classmethod
    def refuse(cls, text: str) -> ValueError:
        return ValueError(f"'{text[:80]}' is not {cls.EXPECTED}")


def whole_number(text: str) -> int:
    if not re.fullmatch(r"\d{1,18}", text := text.strip(), re.ASCII):
        raise ValueError(f"'{text[:80]}' is not a whole number")
    return int(_without_leading_zero(text))


def number(text: str) -> float:
    if not re.fullmatch(_NUMBER, text := text.strip(), re.ASCII):
        raise ValueError(f"'{text[:80]}' is not a number such as 2 or 0.5")
    return float(_without_leading_zero(text))


def _without_leading_zero(text: str) -> str:
    if re.match(r"0\d", text):
        raise ValueError(f"'{text}' could be octal or decimal; write it without the leading zero")
    return text


def _digits(value: float) -> str:
    return f"{value:.9f}".rstrip("0").rstrip(".")


def parse_seconds(text: str) -> float:
    typed, text = text, text.strip().lower()
    part = rf"({_NUMBER})\s*([a-z]+)\s*"
    if re.fullmatch(_NUMBER, text, re.ASCII):
        total = number(text)
    else:
        parts = re.findall(part, text) if len(text) < 80 else []
        sizes = [_SECONDS.get(unit, 0.0) for _, unit in parts]
        in_order = sizes == sorted(set(sizes), reverse=True)
        if not parts or re.sub(part, "", text) or not all(sizes) or not in_order:
            if re.fullmatch(r"\d+:[\d:]+", text):
                raise ValueError(f"'{typed}' is ambiguous; write units, as in 1m30s or 1h30m")
            raise Duration.refuse(typed)
        total = sum(float(amount) * size for (amount, _), size in zip(parts, sizes, strict=True))
    if total > _LONGEST:
        raise ValueError(f"'{typed}' is longer than the limit of ten years")
    return round(total, 6)


def show_seconds(seconds: float) -> str:
    if 0 < seconds < 1:
        return f"{_digits(round(seconds * 1000, 3))}ms"
    hours, rest = divmod(round(seconds, 6), 3600)
    minutes, rest = divmod(rest, 60)
    parts = ((hours, "h"), (minutes, "m"), (round(rest, 6), "s"))
    return "".join(f"{_digits(amount)}{unit}" for amount, unit in parts if amount) or "0s"


def _ends(text: str) -> tuple[str, str]:
    if "..." in text:
        raise ValueError(f"'{text[:80]}' has three dots; a range has two, as in 2s..6s")
    low, dots, high = text.partition("..")
    return low, high if dots else low


class Seconds(float, Scalar):
    EXPECTED = "a duration such as 250ms, 8s or 1h30m"

    @classmethod
    def parse(cls, text: str) -> Self:
        if ".." in text:
            raise ValueError("a setting takes one duration; ranges are for steps and workloads")
        return cls(parse_seconds(text))

    def __str__(self) -> str:
        return show_seconds(self)


class Offset(int, Scalar):
    """An offset is a whole number of seconds, ahead or behind."""

    EXPECTED = "an offset in whole seconds, such as +2m or -30s"

    @classmethod
    def parse(cls, text: str) -> Self:
        # Word processors and web pages write a minus in other ways.
        match = re.fullmatch(r"\s*(?:\+|([-\u2212\u2013]))?\s*([\d.].*)", text, re.ASCII)
        if not match or ".." in text or (seconds := parse_seconds(match[2])) % 1:
            raise cls.refuse(text)
        return cls(-seconds if match[1] else seconds)

    def __str__(self) -> str:
        return ("-" if self < 0 else "+") + show_seconds(abs(self))


class Duration(msgspec.Struct, Scalar, frozen=True):
    """Holds a duration, or a range to draw one from."""

    EXPECTED = "a duration such as 250ms, 8s or 1h30m, or a range such as 2s..6s"
    low: float
    high: float

    @classmethod
    def of(cls, seconds: float) -> Self:
        return cls(round(seconds, 3), round(seconds, 3))

    @classmethod
    def parse(cls, text: str) -> Self:
        low, high = _ends(text)
        unit = re.fullmatch(rf"\s*{_NUMBER}\s*([A-Za-z]+)\s*", high)
        if unit and re.fullmatch(_NUMBER, low.strip()):
            low += unit[1]
        return _ascending(cls(parse_seconds(low), parse_seconds(high)), text)

    def draw(self, random: Random) -> Self:
        return self if self.low == self.high else self.of(random.uniform(self.low, self.high))

    def __str__(self) -> str:
        return "..".join(map(show_seconds, dict.fromkeys((self.low, self.high))))


class Count(msgspec.Struct, Scalar, frozen=True):
    """Holds a whole number, or a range to draw one from."""

    EXPECTED = "a whole number, or a range such as 2..5"
    low: int
    high: int

    @classmethod
    def of(cls, count: int) -> Self:
        return cls(count, count)

    @classmethod
    def parse(cls, text: str) -> Self:
        return _ascending(cls(*map(whole_number, _ends(text))), text)

    def draw(self, random: Random) -> Self:
        return self.of(random.randint(self.low, self.high))

    def __str__(self) -> str:
        return "..".join(map(str, dict.fromkeys((self.low, self.high))))


_Range = TypeVar("_Range", bound=Duration | Count)


def _ascending(span: _Range, text: str) -> _Range:
    if span.low > span.high:
        raise ValueError(f"the range '{text}' runs backwards")
    return span


def _per_second(text: str) -> tuple[str, float]:
    """Splits `4/s`, `30 per minute` or `1/5s` into the amount and the seconds."""
    amount, *period = re.split(r"/|\bper\b", text, maxsplit=1, flags=re.IGNORECASE)
    unit = period[0].strip() if period else "s"
    seconds = parse_seconds(unit if unit[:1].isdigit() else f"1{unit}")
    if not (unit and seconds):
        raise ValueError(text)
    return amount.strip(), seconds


class Rate(float, Scalar):
    """A rate is a number of jobs a second."""

    EXPECTED = "a rate such as 4/s or 30/min"

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            amount, seconds = _per_second(text)
            rate = round(number(amount) / seconds, 9)
        except ValueError:
            raise cls.refuse(text) from None
        if rate >= _LARGEST:
            raise cls.refuse(text)
        return cls(rate)

    def __str__(self) -> str:
        return f"{_digits(self)}/s"


class ByteRate(int, Scalar):
    """A byte rate is in kilobytes (1,000 bytes) a second, the finest unit that Toxiproxy takes."""

    EXPECTED = "a rate of at least 1KB/s, such as 64KB/s, 2MB/s or 512kbit/s"
    _BYTES: ClassVar[dict[str, float]] = {
        "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 2**10, "mib": 2**20, "gib": 2**30,
        "kbit": 125, "mbit": 125e3, "gbit": 125e6, "kbps": 125, "mbps": 125e3, "gbps": 125e6,
    }  # fmt: skip

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            amount, seconds = _per_second(text)
        except ValueError:
            raise cls.refuse(text) from None
        match = re.fullmatch(rf"({_NUMBER})\s*([A-Za-z]+)", amount)
        if match and match[2] in ("Kb", "Mb", "Gb", "KBps", "kBps", "MBps", "GBps"):
            raise ValueError(f"'{text}' could be bits or bytes; write KB/s or kbit/s")
        size = float(match[1]) * cls._BYTES.get(match[2].lower(), 0) / seconds if match else 0
        if not 1000 <= size < _LARGEST:
            raise cls.refuse(text)
        return cls(round(size / 1000))

    def __str__(self) -> str:
        return f"{int(self)}KB/s"


class Share(float, Scalar):
    EXPECTED = "a percentage from 0% to 100%"

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(rf"\s*({_NUMBER})\s*%\s*|(0)", text)
        if not match or float(match[1] or 0) > 100:
            raise cls.refuse(text)
        return cls(round(float(match[1] or 0) / 100, 9))

    def __str__(self) -> str:
        return f"{_digits(self * 100)}%"

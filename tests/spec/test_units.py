import pytest

from chaos.spec.units import ByteRate, Count, Duration, Offset, Rate, Seconds, Share


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        *((Offset, text, 120) for text in ("+2m", "2m", "+ 2 min", "+120", "120s")),
        *((Offset, text, -90) for text in ("-1m30s", "-90", "\u221290s")),
        *((Seconds, text, 8) for text in ("8", "8s", "8 s", "8sec", "8S", "8 Seconds", "8000MS")),
        (Seconds, "8\u00a0s", 8),
        (Seconds, "2 minutes", 120),
        (Seconds, "1h30m", 5400),
        (Seconds, "1 hour 30 min", 5400),
        (Seconds, ".5d", 43200),
        (Duration, "250ms", Duration(0.25, 0.25)),
        (Duration, "500ms .. 2s", Duration(0.5, 2)),
        (Duration, "2..6m", Duration(120, 360)),
        (Duration, "0.5..1.5", Duration(0.5, 1.5)),
        (Count, "0", Count(0, 0)),
        (Count, "2 .. 5", Count(2, 5)),
        *((Rate, text, 0.5) for text in ("0.5", "0.5/s", "30/MIN", "30 per minute", "1/2s")),
        (ByteRate, "64KB/s", 64),
        (ByteRate, "2 MB/s", 2000),
        (ByteRate, "512kbit/s", 64),
        (ByteRate, "8Mbps", 1000),
        (ByteRate, "1MiB/s", 1049),
        (Share, "5%", 0.05),
        (Share, "12.5 %", 0.125),
        (Share, "0", 0),
    ],
)
def test_value_is_read_and_written_back(kind, text, value):
    parsed = kind.parse(text)
    assert parsed == value
    assert kind.parse(str(parsed)) == value


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        (Duration, ["", "s", "-1s", "1,5s", "1e3", "nan", "inf", "8 ss", "30m1h", "1s1s", "1h30"]),
        (Duration, ["1:30", "010", "2s-6s", "2s...6s", "2s..", "..2s", "1..2..3", "6s..2s"]),
        (Count, ["-1", "1.5", "1_000", "1,000", "0x10", "010", "٣", "5..2"]),
        (Rate, ["fast", "4/", "/s", "4/0s", "-4/s", "4/parsec"]),
        (ByteRate, ["64", "10B/s", "64Kb/s", "64KBps", "KB/s"]),
        (Share, ["5", "0.05", "101%", "-5%", "%"]),
    ],
)
def test_unclear_value_is_refused(kind, texts):
    for text in texts:
        with pytest.raises(ValueError, match="'"):
            kind.parse(text)

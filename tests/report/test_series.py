from hypothesis import given
from hypothesis import strategies as st

from chaos.report.pages.series import Series, Spans


@given(st.lists(st.none() | st.integers(0, 50), min_size=1, max_size=300))
def test_a_thinned_series_keeps_its_peak_and_its_last_value(values):
    series = Series(10, [(20, 30)])
    for t, value in enumerate(values):
        series.add(t, value)
    kept = [None, *(value for _, value in series.points)]
    assert len(series.points) <= 12
    assert kept[-1] == values[-1]
    assert max(value or 0 for value in kept) == max(value or 0 for value in values)


def test_a_close_up_keeps_every_point():
    series = Series(500, [(5000, 5020)])
    for t in range(10_000):
        series.add(t, t % 7)
    assert len(series.points) <= 500
    assert {(t, t % 7) for t in range(5000, 5021)} <= set(series.points)


@given(st.lists(st.tuples(st.integers(0, 1000), st.integers(0, 20)), max_size=200))
def test_merged_spans_still_cover_every_span(added):
    spans = Spans(8)
    for start, length in sorted(added):
        spans.add(start, start + length, "fault")
    assert len(spans.spans) <= 8
    for start, length in added:
        assert any(low <= start and start + length <= high for low, high, _ in spans.spans)

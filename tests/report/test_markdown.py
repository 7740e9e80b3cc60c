import msgspec
from markdown_it import MarkdownIt

from chaos.report.ci.markdown import markdown_summary
from tests.report import stored_runs as runs


def test_failures_come_first_with_their_story(tmp_path):
    results = [make(tmp_path)[1] for make in (runs.passing, runs.inconclusive, runs.failing)]
    text = markdown_summary(results)
    assert text.startswith("## ❌ schedchaos: 1 failed, 1 inconclusive, 1 passed\n")
    assert text.index("| fail |") < text.index("| inconclusive |") < text.index("| pass |")
    assert "refused to drop job 17" in text
    assert "doubt: a wait timed out" in text


def test_an_expected_failure_passes_and_says_so(tmp_path):
    experiment = runs.EXPERIMENT + "expect: {fail: [stuck-running]}\n"
    text = markdown_summary([runs.failing(tmp_path, experiment=experiment)[1]])
    assert "1 passed" in text
    assert "fail, as expected" in text


def test_no_results_is_no_pass():
    assert "no experiment ran" in markdown_summary([])


def test_hostile_text_stays_text(tmp_path):
    result = runs.hostile(tmp_path)[1]
    result.findings[0].summary = "```"
    tokens = MarkdownIt().enable("table").parse(markdown_summary([result]).encode().decode())
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert "html_block" not in {token.type for token in tokens}
    cells = [tokens[n + 1].children for n, token in enumerate(tokens) if token.type == "td_open"]
    assert "[bold]a|b[/bold] [link](x)" in cells[1][0].content
    assert cells[-1][0].content == "7"


def test_it_stays_under_the_limit_and_keeps_the_failures(tmp_path):
    passed, failed = runs.passing(tmp_path)[1], runs.failing(tmp_path)[1]
    failed = msgspec.structs.replace(failed, path="", doubts=["é" * 500] * 50)
    text = markdown_summary([passed] * 10_000 + [failed] * 100)
    assert len(text.encode()) < 1 << 20
    assert text.count("| fail |") == 100
    assert "left out" in text

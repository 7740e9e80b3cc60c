"""YAML as people save it."""

import codecs
import unicodedata

import pytest

from chaos.spec.dump import to_data, to_yaml

CLEAN = """\
version: 1
name: café
target: target.yaml
steps:
  - kill: {nodes: worker, for: 8s}
  - pause: {nodes: worker, for: 8s}
"""
MERGED = CLEAN.replace("kill: {", "kill: &hit {").replace(
    "pause: {nodes: worker,", "pause: {<<: *hit,"
)
SAVED = {
    "BOM": codecs.BOM_UTF8 + CLEAN.encode(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-16 LE": codecs.BOM_UTF16_LE + CLEAN.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "UTF-32": CLEAN.encode("utf-32"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "document markers": f"%YAML 1.1\n---\n{CLEAN}...\n",
    "a trailing separator": f"---\n{CLEAN}---\n",
    "no last newline": CLEAN.rstrip(),
    "DOS end of file": CLEAN + "\x1a",
    "comments and trailing blanks": CLEAN.replace("\n", " \t# note\n\n"),
    "quotes": CLEAN.replace("1", '"1"').replace("8s", "'8s'"),
    "version 1.0": CLEAN.replace("1", "1.0"),
    "a list that is not indented": CLEAN.replace("  -", "-"),
    "anchors and merges": MERGED,
    "an x- key for anchors": "x-time: &time 8s\n" + CLEAN.replace("8s", "*time"),
    "spaced units": CLEAN.replace("8s", "8 Seconds"),
    "JSON": '{"version": 1, "name": "caf\\u00e9", "target": "target.yaml", "steps": ['
    '{"kill": {"nodes": "worker", "for": 8}}, {"pause": {"nodes": "worker", "for": 8.0}}]}',
}


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


@pytest.mark.parametrize("form", SAVED)
def test_saved_form_reads_as_the_clean_file(files, form):
    assert files.load(as_bytes(SAVED[form])).experiment == files.load(CLEAN.encode()).experiment


def test_own_key_beats_a_merge_and_the_first_merge_the_second(files):
    (step,) = files.load("""\
        x-a: &a {nodes: worker, for: 1s}
        x-b: &b {nodes: backup, for: 2s, as: b}
        steps: [{kill: {for: 3s, <<: [*a, *b]}}]
        """).experiment.steps
    assert to_data(step) == {"kill": {"nodes": "worker", "as": "b", "for": "3s"}}


@pytest.mark.parametrize(
    ("content", "start"),
    [
        (CLEAN.replace("  - kill", "\t- kill"), "5:1: error: this line is indented with a tab"),
        (CLEAN.replace("  - pause", "  \t- pause"), "6:3: error: this line is indented with a tab"),
        (CLEAN.encode("cp1252"), "2:10: error: this is not UTF-8"),
        (CLEAN.replace("  - kill", "\u00a0 - kill"), "5:1: error: a no-break space"),
        (CLEAN.replace("name: ", "name:\u00a0"), "2:6: error: a no-break space"),
        (CLEAN.replace("café", "\u201ccafé\u201d"), "2:7: error: curly quotes"),
        (CLEAN.replace("café", "caf\x00"), "2:10: error: the control character"),
        (CLEAN.replace("café", "*café*"), "2:11: error: not valid YAML"),
        (CLEAN.replace("café", "*cafe"), "2:7: error: no anchor &cafe"),
        (CLEAN.replace("café", "&a [*a]"), "2:11: error: no anchor &a"),
        (CLEAN.replace("café", "!!python/name:os.system x"), "2:7: error: YAML reads a leading !"),
        (f"```yaml\n{CLEAN}```", "1:1: error: this is a Markdown code fence"),
        (CLEAN + "---\n" + CLEAN, "8:1: error: a second YAML document"),
        (CLEAN.replace("8s}", "8s", 1), "6:10: error: not valid YAML"),
    ],
)
def test_what_cannot_be_read_is_refused_at_its_place(files, content, start):
    assert files.report(as_bytes(content)).startswith(f"test.yaml:{start}")


def test_places_are_the_same_in_utf16_with_crlf(files):
    broken = CLEAN.replace("worker", "wörker")
    saved = broken.replace("\n", "\r\n").encode("utf-16")
    assert files.report(saved) == files.report(broken.encode())


SURPRISES = [
    "NO",
    "ON",
    "y",
    "010",
    "0644",
    "0x1F",
    "1:30",
    "1.10",
    "1e3",
    "1_000",
    "~",
    "2030-01-02",
]


@pytest.mark.parametrize("text", SURPRISES)
def test_scalar_stays_as_typed_in_commands_states_params_and_bodies(files, text):
    files.edit_target("[shop, cancel,", f"[{text}, cancel,")
    assert files.load().target.operations["cancel"].exec[0] == text
    files.edit_target("PEND:", f"{text} :")
    assert files.load().target.observe.jobs.states[text] == "pending"
    files.edit_target("json: {", f"json: {{extra: {text}, ")
    scenario = files.load(f"steps: [settle]\nparams:\n  mode: {text}")
    assert scenario.target.operations["submit"].http.json["extra"] == text
    assert scenario.params == {"mode": text}
    assert files.load(to_yaml(scenario.experiment).encode()).params == {"mode": text}


def test_json_scalars_keep_their_types_unless_quoted(files):
    files.edit_target("json: {", "json: {all: [1, -2.5, true, null, '1', 'true'], ")
    body = files.load().target.operations["submit"].http.json
    assert repr(body["all"]) == "[1, -2.5, True, None, '1', 'true']"


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("submit: 010", "could be octal or decimal"),
        ("sleep: 010", "could be octal or decimal"),
        ("sleep: 1:30", "is ambiguous"),
        ("submit: NO", "not a whole number"),
    ],
)
def test_ambiguous_number_is_refused(files, step, said):
    (error,) = files.errors(f"steps:\n  - {step}")
    assert said in error


def test_text_that_starts_with_a_curly_quote_survives_being_stored(files):
    experiment = files.load("steps: [settle]\ndescription: '\u201cStuck\u201d jobs'").experiment
    assert files.load(to_yaml(experiment).encode()).experiment == experiment

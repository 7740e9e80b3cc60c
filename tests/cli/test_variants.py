"""Comparing sets of params."""

import re
from pathlib import Path

import pytest

from chaos.report.pages.index import write_index
from chaos.spec.load import load_scenario
from chaos.spec.problems import BadInput
from chaos.spec.variants import parse_varied, scenarios_of
from tests.systems.toys import toy

VARIANTS = {"sound": {}, "<b>|broken": {"mode": "stuck"}}


def varying(schedchaos, variants=VARIANTS):
    """The toy goes into the mode that its param names, once it is ready."""
    target = {"params": {"mode": "well", "colour": "red"}, "linger": 0}
    file = toy(schedchaos, [{"do": "switch"}, {"submit": 1}], target=target, variants=variants)
    path = schedchaos.folder / "target.yaml"
    switch = '  switch: {http: {port: api, method: POST, path: "/mode/${params.mode}"}}'
    path.write_text(path.read_text().replace("operations:\n", f"operations:\n{switch}\n"))
    return file


def test_each_variant_runs_with_the_same_seed_and_every_output_names_it(schedchaos):
    options = ("--jobs=2", "--markdown=out.md", "--junit=out.xml")
    ended = schedchaos.run(varying(schedchaos), *options)
    results = {each["variant"]: each for each in ended.results}
    sound, broken = results["sound"], results["<b>|broken"]
    assert (ended.status, sound["verdict"], broken["verdict"]) == (1, "pass", "fail")
    assert (sound["seed"], broken["params"]["mode"]) == (broken["seed"], "stuck")
    assert re.search(r"<b>\|broken +sound *\n.*\n *toy +fail +pass", ended.stderr)
    markdown = (schedchaos.folder / "out.md").read_text()
    assert re.search(
        r"\| toy \|.* \*\*pass\*\*: 0 lost, repeats not seen, 0 shown wrongly", markdown
    )
    assert 'name="toy [sound]"' in (schedchaos.folder / "out.xml").read_text()
    (page,) = schedchaos.folder.glob("results/*-variants.html")
    for text in (page.read_text(), write_index(page.parent).read_text()):
        link = re.search(r'<a href="(.*?)" class="tag fail">', text)[1]
        assert (page.parent / link).samefile(Path(schedchaos.folder, broken["path"], "report.html"))
        assert "<th>&lt;b&gt;|broken</th>" in text
    assert schedchaos("check", sound["path"], "--json").result["variant"] == "sound"


def test_shards_share_out_the_variants_and_pytest_has_a_test_for_each(schedchaos):
    file = varying(schedchaos, {})
    shard = schedchaos.run(file, "--vary=colour=red,blue", "--shard=2/2").result
    assert (shard["variant"], shard["params"]["colour"]) == ("colour=blue", "blue")
    options = "--schedchaos-vary=colour=red,blue", "--schedchaos-runtime=local", "-k=blue", "-v"
    ended = schedchaos.finish(schedchaos.start(file, *options, module="pytest"))
    assert "toy[colour=blue] PASSED" in ended.stdout
    assert "1 deselected" in ended.stdout


def test_vary_multiplies_the_variants_of_the_file(schedchaos):
    scenario = load_scenario(schedchaos.folder / varying(schedchaos))
    found = scenarios_of(scenario, parse_varied(["colour=red, blue"]), {})
    assert [(each.variant, *each.params.values()) for each in found[2:]] == [
        ("sound, colour=red", "red", "well"),
        ("sound, colour=blue", "blue", "well"),
    ]


@pytest.mark.parametrize(
    ("varied", "settings", "error"),
    [
        (["color=a,b"], {}, "did you mean 'colour'"),
        (["mode=a,b"], {}, "'mode' is given in more than one of"),
        ([], {"mode": "well"}, "'mode' is given in more than one of"),
        ([f"colour={','.join(map(str, range(60)))}"], {}, "over 100 variants"),
    ],
)
def test_what_would_mislabel_a_run_is_refused(schedchaos, varied, settings, error):
    scenario = load_scenario(schedchaos.folder / varying(schedchaos), settings)
    with pytest.raises(BadInput, match=error):
        scenarios_of(scenario, parse_varied(varied), settings)


def test_a_variant_may_set_only_the_targets_params(schedchaos):
    with pytest.raises(BadInput, match="did you mean 'mode'"):
        load_scenario(schedchaos.folder / varying(schedchaos, {"a": {"mod": 1}}))

"""A waived defect passes, and is still shown."""

from chaos.spec import bundled


def waiving(schedchaos, experiment, checks):
    text = bundled.experiments()[experiment].read_text()
    waivers = "".join(f"  - {{check: {check}, match: '*', reason: Known}}\n" for check in checks)
    return schedchaos.write("waived.yaml", f"{text}waivers:\n{waivers}")


def test_a_waived_defect_passes_and_still_shows(schedchaos):
    experiment = "lost-allocation-lineage"
    file = waiving(schedchaos, experiment, ["lineage"])
    ended = schedchaos.run(file, "--seed", 1, "--set", "bugs=dropped-tracker")
    assert (ended.status, ended.result["verdict"]) == (0, "pass")
    assert {finding["check"] for finding in ended.result["findings"]} == {"lineage"}
    assert "waived: Known" in ended.stderr
    assert schedchaos("check", ended.result["path"], "--with", experiment).status == 1

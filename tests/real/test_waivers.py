"""A waived defect passes, and is still shown."""

import pytest

from chaos.spec import bundled
from tests.real.test_defects import FOUNDING

# What a defect does to its jobs besides, and other checks see.
ALSO = {"stale-resync": ["progress"], "wrong-scheduler": ["continuity"]}


@pytest.mark.parametrize("defect", FOUNDING)
def test_a_waived_defect_passes_and_still_shows(schedchaos, defect):
    experiment, *checks = FOUNDING[defect]
    waived = {*checks, *ALSO.get(defect, ())}
    text = bundled.experiments()[experiment].read_text()
    waivers = "".join(f"  - {{check: {check}, match: '*', reason: Known}}\n" for check in waived)
    file = schedchaos.write("waived.yaml", f"{text}waivers:\n{waivers}")
    ended = schedchaos.run(file, "--seed", 1, "--set", f"bugs={defect}")
    assert (ended.status, ended.result["verdict"]) == (0, "pass")
    assert set(checks) <= {finding["check"] for finding in ended.result["findings"]} <= waived
    assert "waived: Known" in ended.stderr
    assert schedchaos("check", ended.result["path"], "--with", experiment).status == 1

"""One pair of the real bugs: real RQ on real Redis, installed by name."""

import pytest

from benchmarks.real_bugs import manifest, servers, table


@pytest.mark.long
def test_a_real_bug_fails_on_its_release_and_passes_on_the_fix(tmp_path):
    [(system, bug)] = manifest.bugs("rq-1467")
    try:
        servers.environment(system.manifest.servers)
    except servers.Unavailable as error:
        pytest.skip(str(error))
    row = table.try_both(system, bug, tmp_path)
    assert row.caught, str(row)

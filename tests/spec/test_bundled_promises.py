"""Without these promises a bundled target's faults would end in doubts, or pass unjudged."""

import pytest

from chaos.spec import bundled
from chaos.spec.load import load_target
from chaos.spec.problems import Problems


@pytest.mark.parametrize("name", bundled.targets())
def test_target_states_its_delivery_and_the_retries_of_every_kind_or_of_none(name):
    target = load_target(bundled.targets()[name], Problems())
    kinds = [target.kind(None), *(kind for kind in target.kinds.values() if not kind.service)]
    assert target.delivery
    assert len({(kind.tries is None, kind.backoff is None) for kind in kinds}) == 1

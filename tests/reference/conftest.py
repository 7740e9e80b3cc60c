import sys
from pathlib import Path

import pytest

# minisched is data of the reference target, not an installed package.
sys.path.insert(0, str(Path(__file__).parents[2] / "targets" / "reference"))

from minisched import bugs


@pytest.fixture(autouse=True)
def no_defects():
    yield
    bugs.enable([])

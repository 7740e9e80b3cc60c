"""A process whose descriptors cannot be listed is never counted as having one."""

import pytest

from tests.cluster.pair import running_pair
from tests.command import eventually
from tests.systems.images import PYTHON

pytestmark = pytest.mark.docker
# Like a file capability, this gives the process's folder in /proc to root.
HIDDEN = """
import ctypes, os, signal, sys
if user := int(sys.argv[1]):
    os.setuid(user)
SET_DUMPABLE = 4
ctypes.CDLL(None).prctl(SET_DUMPABLE, 0)
files = [open(os.devnull) for _ in range(40)]
open("/tmp/hidden", "w").close()
signal.pause()
"""


def test_descriptors_that_only_root_may_list_are_counted(tmp_path):
    service = PYTHON | {"command": ["-c", HIDDEN, "0"], "user": "65534", "init": False}
    others = {"c": service, "d": service | {"cap_drop": ["ALL"]}}
    with running_pair("compose", tmp_path, [], others) as pair:
        for node in others:
            is_hidden = ["test", "-e", "/tmp/hidden"]
            eventually(lambda x=node, argv=is_hidden: pair.cluster.exec(x, argv, 10).status == 0)
            assert pair.cluster.usage(node)["descriptors"] >= 43


def test_descriptors_that_nobody_may_list_are_not_reported(tmp_path):
    # Without DAC_OVERRIDE, root cannot list the folder of another user's process.
    command = ["-c", HIDDEN.replace("SET_DUMPABLE, 0", "SET_DUMPABLE, 1"), "65534"]
    service = PYTHON | {"command": command, "cap_drop": ["DAC_OVERRIDE"], "init": False}
    with running_pair("compose", tmp_path, [], {"c": service}) as pair:
        eventually(lambda: pair.cluster.exec("c", ["test", "-e", "/tmp/hidden"], 10).status == 0)
        assert pair.cluster.usage("c").keys() == {"memory"}

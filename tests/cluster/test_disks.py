"""`disk-full` is refused where a part of its path would keep its room."""

import pytest

from chaos.cluster.base import ClusterError
from chaos.cluster.compose.disks import check_disk
from tests.cluster.pair import running_pair
from tests.systems.images import PYTHON


def container(*mounts, writable=True, tmpfs=None):
    listed = [{"Destination": each, "RW": writable} for each in mounts]
    return {
        "Mounts": [{"Destination": "/srv", "RW": True}, *listed],
        "HostConfig": {"Tmpfs": tmpfs},
    }


@pytest.mark.parametrize(
    "inspected",
    [
        container("/srv/db/main/wal"),
        container("/srv/db/main"),
        container("/srv/db"),
        container(tmpfs={"/srv/db/main/tmp": ""}),
    ],
)
def test_a_mount_that_hides_some_of_the_path_is_refused(inspected):
    with pytest.raises(ClusterError, match="is a mount of its own"):
        check_disk("db", inspected, "/srv/db/main", "/srv")


def test_other_mounts_do_not_matter():
    check_disk("db", container("/", "/srv/db/main2", "/data"), "/srv/db/main", "/srv")
    check_disk("db", container("/srv/db/conf", writable=False), "/srv/db", "/srv")


@pytest.mark.docker
@pytest.mark.long
def test_a_volume_of_the_image_is_named_before_the_nodes_start(tmp_path):
    (folder := tmp_path / "db").mkdir()
    (folder / "Dockerfile").write_text("ARG BASE\nFROM ${BASE}\nVOLUME /srv/db/data\n")
    db = {"build": PYTHON["build"] | {"context": str(folder)}, "command": ["sleep", "60"]}
    faults = [{"disk-full": {"nodes": "db", "path": "/srv/db"}}]
    with (
        pytest.raises(ClusterError, match="/srv/db/data is a mount of its own"),
        running_pair("compose", tmp_path, faults, {"db": db}),
    ):
        pass

"""Running Compose, with a shell script in its place."""

import os
import threading

import pytest

from chaos.cluster.base import ClusterError
from chaos.cluster.compose.command import ComposeCommand


@pytest.fixture
def compose(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def run(script, **settings):
        (tmp_path / "docker").write_text(f"#!/bin/sh\n{script}")
        (tmp_path / "docker").chmod(0o755)
        return ComposeCommand().compose([], **settings)

    return run


@pytest.mark.parametrize("stream", [1, 2])
def test_a_line_is_heard_while_compose_is_still_at_work(compose, stream):
    stopping = threading.Event()
    script = f"echo step >&{stream}; exec tail -f /dev/null"
    with pytest.raises(ClusterError, match="stopped while"):
        compose(script, stopping=stopping, heard=lambda line: stopping.set())


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("#5 no gcc\n\nfailed to solve\nView build details: x", "failed to solve\n  | #5 no gcc"),
        (" Container a-1  Creating\nno such image\n Network a  Created", "no such image"),
        (
            "a warning\nyaml: errors:\n  line 3: twice",
            "yaml: errors:\n  line 3: twice\n  | a warning",
        ),
        ("", "docker compose exited with status 1"),
    ],
)
def test_its_error_comes_before_what_led_to_it(compose, output, message):
    with pytest.raises(ClusterError) as raised:
        compose(f"echo '{output}' >&2; exit 1", stdin="unread" * 100_000)
    assert str(raised.value) == message

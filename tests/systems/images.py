"""A Compose service that has Python, for the systems in this folder."""

from pathlib import Path

from tests.command import ROOT

HERE = Path(__file__).parent
PYTHON = {
    "build": {
        "context": str(ROOT / "examples/renderfarm"),
        "network": "host",
        "args": {"BASE": "${SCHEDCHAOS_BOOKWORM_IMAGE:-debian:bookworm-slim}"},
    },
    "entrypoint": ["python3", "-S"],
    "init": True,
    "volumes": [f"{HERE}:/systems:ro"],
}

from textwrap import dedent

import pytest

from chaos.spec.load import load_scenario
from chaos.spec.problems import BadInput

TARGET = """\
version: 1
name: shop
compose: compose.yml
params: {mode: fast}
nodes:
  controller: {groups: [controllers], ports: {api: 8080}}
  backup: {groups: [controllers], ports: {api: 8080}}
  worker: {ports: {api: 8080}}
observe:
  leader: {nodes: controllers, http: {port: api, path: /status}, when: role == 'primary'}
  jobs:
    http: {port: api, path: /jobs}
    states: {PEND: pending, RUN: running}
operations:
  submit: {http: {port: api, method: POST, json: {name: "${job.name}"}}, id: id}
  cancel: {exec: [shop, cancel, "${job.id}"]}
checks: {stuck-running: {grace: 5s}}
"""
HEAD = "version: 1\ntarget: target.yaml\n"


class Files:
    """A folder with a target, in which a test writes an experiment."""

    def __init__(self, folder):
        self.folder = folder
        self.write("compose.yml", "services: {}")
        self.write("target.yaml", TARGET)

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return path

    def edit_target(self, old, new):
        assert old in TARGET
        self.write("target.yaml", TARGET.replace(old, new, 1))

    def load(self, body="steps: [settle]", *arguments):
        """`body` follows the two lines that every experiment has, unless it is bytes."""
        content = body if isinstance(body, bytes) else HEAD + dedent(body)
        return load_scenario(self.write("test.yaml", content), *arguments)

    def report(self, *arguments):
        with pytest.raises(BadInput) as refusal:
            self.load(*arguments)
        return str(refusal.value).replace(f"{self.folder}/", "")

    def errors(self, *arguments):
        """The report's messages, without their places and quoted lines."""
        lines = self.report(*arguments).split("\n")
        return [line.partition("error: ")[2] for line in lines if "error: " in line]


@pytest.fixture
def files(tmp_path):
    (folder := tmp_path / "mes expériences").mkdir()
    return Files(folder)

"""Feeding literal answers to an observer, with no cluster."""

import json

from chaos.observe.answer import Answer
from chaos.observe.observer import Observer
from chaos.spec.bind import build
from chaos.spec.calls import Observation


class Script:
    """Stands in for a caller, and gives the answers that it is handed."""

    def __init__(self):
        self.answers = []

    def ask(self, name, call, node):
        return self.answers.pop(0)

    def safe(self, text):
        return text

    def excerpt(self, answer):
        return answer.text


def reader(topic, *entries):
    """A function from one answer for each entry to the poll."""
    script, built = Script(), [build(Observation, entry) for entry in entries or [{}]]
    observer = Observer(script, "node", topic)

    def read(*answers):
        script.answers = list(map(as_answer, answers))
        return observer.poll(built)

    return read


def as_answer(value):
    if isinstance(value, Answer):
        return value
    text = value if isinstance(value, str | bytes) else json.dumps(value)
    return Answer("ok", [text.encode() if isinstance(text, str) else text])

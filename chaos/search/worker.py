"""This process makes one run for a pool."""

from chaos.search.child import Parent, serve
from chaos.search.trial import run_trial
from chaos.spec.problems import BadInput


def work(parent: Parent) -> None:
    if trial := parent.receive():
        try:
            parent.send(run_trial(trial, parent.caught))
        except BadInput as error:
            parent.send(error)


if __name__ == "__main__":
    serve(work)

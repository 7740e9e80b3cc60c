"""Makes one run for a pool. The trial comes on standard input, whose end means: stop."""

import os
import pickle
import signal
import sys
import threading
import traceback
from contextlib import suppress

from chaos.run.supervise import catching_signals, keep_time_well
from chaos.search.exiting import exit_despite_threads
from chaos.search.streams import make_lossy
from chaos.search.trial import run_trial
from chaos.spec.problems import BadInput


def main() -> None:
    # An adapter may print, and must not garble the answer.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    make_lossy("stdout")
    make_lossy("stderr")
    keep_time_well()
    with catching_signals() as caught:
        try:
            trial = pickle.load(sys.stdin.buffer)
        except (EOFError, pickle.UnpicklingError):
            return

        def await_end() -> None:
            os.read(0, 1)
            caught.number = caught.number or signal.SIGTERM

        threading.Thread(target=await_end, daemon=True).start()
        outcome: object
        try:
            outcome = run_trial(trial, caught)
        except BadInput as error:
            outcome = error
        with suppress(BrokenPipeError), answers:
            pickle.dump(outcome, answers)


if __name__ == "__main__":
    try:
        main()
    except Exception:
        traceback.print_exc()
        exit_despite_threads(1)
    exit_despite_threads(0)

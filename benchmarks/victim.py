"""A node that times the faults that hit it, by its own clock: victim.py FILE

It notes when each SIGUSR1 arrives. Shortly after a SIGUSR2 it logs a line, and then keeps writing
to FILE how long it has lived on since. It logs that figure once resumed, or started again.
"""

import os
import signal
import sys
import time


def live_on(record: int) -> None:
    time.sleep(0.2)
    print("the moment has come", flush=True)
    began = last = time.monotonic()
    while (now := time.monotonic()) - last < 0.2 and now - began < 5:
        os.pwrite(record, f"{now - began:<20.6f}".encode(), 0)
        last = now
        time.sleep(0.0005)


def main() -> None:
    record = os.open(sys.argv[1], os.O_RDWR | os.O_CREAT)
    awaited = {signal.SIGUSR1, signal.SIGUSR2}
    signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    while True:
        if lived := os.pread(record, 20, 0):
            print("lived on for", float(lived), flush=True)
            os.ftruncate(record, 0)
        print("waiting", flush=True)
        while signal.sigwait(awaited) == signal.SIGUSR1:
            print("signalled at", time.monotonic(), flush=True)
        live_on(record)


if __name__ == "__main__":
    main()

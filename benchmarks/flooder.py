"""A node that logs 20 MB a second: flooder.py FILE

Each second it adds to FILE how much it has written, and its longest wait in a write.
"""

import os
import sys
import time

_RATE, _LINES = 20e6, 100


def main() -> None:
    began = time.monotonic()
    written, seconds, longest = 0, 0, 0.0
    with open(sys.argv[1], "a", buffering=1) as record:
        while True:
            line = f"request {written} for job {written % 997} took 3 ms {'of many words ' * 10}\n"
            before = time.monotonic()
            written += os.write(1, line.encode() * _LINES)
            now = time.monotonic()
            longest = max(longest, now - before)
            if now - began > seconds + 1:
                seconds += 1
                print(written / (now - began) / 1e6, longest, file=record)
            time.sleep(max(0, began + written / _RATE - now))


main()

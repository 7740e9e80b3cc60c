/* Rust, C++, Erlang and Node.js make some calls by number, since the C library has no function. */
#include "node_time.h"

#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

/* These are from linux/futex.h, which not every machine with a compiler has. */
enum { WAIT = 0, LOCK_PI = 6, WAIT_BITSET = 9, WAIT_REQUEUE_PI = 11, LOCK_PI2 = 13, COMMAND = 127 };

EXPORTED long syscall(long number, ...) {
    long given[6];
    va_list arguments;
    va_start(arguments, number);
    for (int n = 0; n < 6; n++) given[n] = va_arg(arguments, long);
    va_end(arguments);

    if (number == SYS_clock_gettime) return clock_gettime(given[0], (struct timespec *)given[1]);
    if (number == SYS_statx && given[4])
        return statx(given[0], (char *)given[1], given[2], given[3], (struct statx *)given[4]);
    if (number == SYS_utimensat)
        return given[1] ? utimensat(given[0], (char *)given[1], (void *)given[2], given[3])
                        : futimens(given[0], (void *)given[2]);

    struct timespec time, *timeout = (struct timespec *)given[3];
    if (number == SYS_futex && timeout) {
        switch (given[1] & COMMAND) {
            case WAIT:
                time = true_span(*timeout);
                given[3] = (long)&time;
                break;
            case LOCK_PI:
            case LOCK_PI2:
            case WAIT_BITSET:
            case WAIT_REQUEUE_PI:
                time = true_deadline(*timeout);
                given[3] = (long)&time;
        }
    }
    long result = kernel(number, given[0], given[1], given[2], given[3], given[4], given[5]);
    return result < 0 && result > -4096 ? errno = -result, -1 : result;
}

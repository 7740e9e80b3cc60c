/* Rust, C++, Erlang and Node.js make some calls by number, since the C library has no function. */
#include "node_time.h"

#include <stdarg.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* These are from linux/futex.h, which not every machine with a compiler has. */
enum { WAIT = 0, LOCK_PI = 6, WAIT_BITSET = 9, WAIT_REQUEUE_PI = 11, LOCK_PI2 = 13, COMMAND = 127 };

/* Older headers lack this number, which is the same on every architecture. */
enum { EPOLL_PWAIT2 = 441 };

/* Returns which argument is the call's timeout, or 0. */
static int place_of_span(long number) {
    if (number == SYS_ppoll || number == SYS_rt_sigtimedwait) return 2;
    return number == EPOLL_PWAIT2 ? 3 : number == SYS_pselect6 ? 4 : 0;
}

EXPORTED long syscall(long number, ...) {
    long given[6];
    va_list arguments;
    va_start(arguments, number);
    for (int n = 0; n < 6; n++) given[n] = va_arg(arguments, long);
    va_end(arguments);

    if (number == SYS_clock_gettime) return clock_gettime(given[0], (struct timespec *)given[1]);
    if (number == SYS_gettimeofday) return gettimeofday((void *)given[0], (void *)given[1]);
    if (number == SYS_nanosleep) return nanosleep((void *)given[0], (void *)given[1]);
    if (number == SYS_clock_nanosleep) {
        int error = clock_nanosleep(given[0], given[1], (void *)given[2], (void *)given[3]);
        return error ? errno = error, -1 : 0;
    }
    if (number == SYS_timerfd_settime)
        return timerfd_settime(given[0], given[1], (void *)given[2], (void *)given[3]);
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
    int place = place_of_span(number);
    if (place && given[place]) {
        time = true_span(*(struct timespec *)given[place]);
        given[place] = (long)&time;
    }
    long result = kernel(number, given[0], given[1], given[2], given[3], given[4], given[5]);
    return result < 0 && result > -4096 ? errno = -result, -1 : result;
}

/* The functions that wait, and timers. */
#include "node_time.h"

#include <mqueue.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <unistd.h>

typedef const struct timespec *Time;
typedef const sigset_t *Mask;

/* Defines a function that only passes its arguments on, with the time converted. */
#define PASSED_ON(result, name, parameters, ...) \
    EXPORTED result name parameters { return NEXT(name)(__VA_ARGS__); }

/* Sleeps */

EXPORTED int clock_nanosleep(clockid_t clock, int flags, Time time, struct timespec *left) {
    if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID)
        return NEXT(clock_nanosleep)(clock, flags, time, left);
    if (flags & TIMER_ABSTIME) return NEXT(clock_nanosleep)(clock, flags, DEADLINE(time), left);
    int error = NEXT(clock_nanosleep)(clock, flags, SPAN(time), left);
    if (error == EINTR && left) *left = node_span(*left);
    return error;
}

EXPORTED int nanosleep(Time span, struct timespec *left) {
    int error = clock_nanosleep(CLOCK_REALTIME, 0, span, left);
    return error ? errno = error, -1 : 0;
}

EXPORTED int thrd_sleep(Time span, struct timespec *left) {
    int error = clock_nanosleep(CLOCK_REALTIME, 0, span, left);
    return !error ? 0 : error == EINTR ? -1 : -2;
}

EXPORTED int usleep(useconds_t span) {
    return nanosleep(&(struct timespec){span / 1000000, span % 1000000 * 1000L}, 0);
}

EXPORTED unsigned sleep(unsigned seconds) {
    struct timespec span = {seconds, 0};
    return nanosleep(&span, &span) ? span.tv_sec : 0;
}

/* Waits for descriptors, signals and messages */

PASSED_ON(int, poll, (struct pollfd *files, nfds_t n, int ms), files, n, true_span_ms(ms))
PASSED_ON(int, __poll_chk, (struct pollfd *files, nfds_t n, int ms, size_t size),
          files, n, true_span_ms(ms), size)
PASSED_ON(int, ppoll, (struct pollfd *files, nfds_t n, Time span, Mask mask),
          files, n, SPAN(span), mask)
PASSED_ON(int, __ppoll_chk, (struct pollfd *files, nfds_t n, Time span, Mask mask, size_t size),
          files, n, SPAN(span), mask, size)
PASSED_ON(int, pselect, (int n, fd_set *in, fd_set *out, fd_set *odd, Time span, Mask mask),
          n, in, out, odd, SPAN(span), mask)
PASSED_ON(int, epoll_wait, (int set, struct epoll_event *events, int n, int ms),
          set, events, n, true_span_ms(ms))
PASSED_ON(int, epoll_pwait, (int set, struct epoll_event *events, int n, int ms, Mask mask),
          set, events, n, true_span_ms(ms), mask)
PASSED_ON(int, epoll_pwait2, (int set, struct epoll_event *events, int n, Time span, Mask mask),
          set, events, n, SPAN(span), mask)
PASSED_ON(int, sigtimedwait, (Mask set, siginfo_t *info, Time span), set, info, SPAN(span))
PASSED_ON(int, semtimedop, (int set, struct sembuf *steps, size_t n, Time span),
          set, steps, n, SPAN(span))
PASSED_ON(int, mq_timedsend, (mqd_t queue, const char *text, size_t n, unsigned rank, Time end),
          queue, text, n, rank, DEADLINE(end))
PASSED_ON(ssize_t, mq_timedreceive, (mqd_t queue, char *text, size_t n, unsigned *rank, Time end),
          queue, text, n, rank, DEADLINE(end))

EXPORTED int select(int n, fd_set *in, fd_set *out, fd_set *odd, struct timeval *span) {
    if (!span) return NEXT(select)(n, in, out, odd, 0);
    struct timeval left = true_span_us(*span);
    int ready = NEXT(select)(n, in, out, odd, &left);
    /* What was rounded up must not come back as more time than was given. */
    left = node_span_us(left);
    if (timercmp(&left, span, <)) *span = left;
    return ready;
}

static int is_timeout(int level, int option, socklen_t size) {
    return level == SOL_SOCKET && (option == SO_RCVTIMEO || option == SO_SNDTIMEO) &&
           size == sizeof(struct timeval);
}

EXPORTED int setsockopt(int file, int level, int option, const void *value, socklen_t size) {
    struct timeval span;
    if (value && is_timeout(level, option, size)) {
        span = true_span_us(*(const struct timeval *)value);
        value = &span;
    }
    return NEXT(setsockopt)(file, level, option, value, size);
}

EXPORTED int getsockopt(int file, int level, int option, void *value, socklen_t *size) {
    int failed = NEXT(getsockopt)(file, level, option, value, size);
    if (!failed && is_timeout(level, option, *size))
        *(struct timeval *)value = node_span_us(*(struct timeval *)value);
    return failed;
}

/* Waits for other threads */

#define TIMED(name, Lock) PASSED_ON(int, name, (Lock *lock, Time end), lock, DEADLINE(end))
#define CLOCKED(name, Lock) \
    PASSED_ON(int, name, (Lock *lock, clockid_t clock, Time end), lock, clock, DEADLINE(end))

TIMED(pthread_mutex_timedlock, pthread_mutex_t)
TIMED(pthread_rwlock_timedrdlock, pthread_rwlock_t)
TIMED(pthread_rwlock_timedwrlock, pthread_rwlock_t)
TIMED(sem_timedwait, sem_t)
TIMED(mtx_timedlock, mtx_t)
CLOCKED(pthread_mutex_clocklock, pthread_mutex_t)
CLOCKED(pthread_rwlock_clockrdlock, pthread_rwlock_t)
CLOCKED(pthread_rwlock_clockwrlock, pthread_rwlock_t)
CLOCKED(sem_clockwait, sem_t)
PASSED_ON(int, cnd_timedwait, (cnd_t *change, mtx_t *lock, Time end), change, lock, DEADLINE(end))
PASSED_ON(int, pthread_cond_timedwait, (pthread_cond_t *change, pthread_mutex_t *lock, Time end),
          change, lock, DEADLINE(end))
PASSED_ON(int, pthread_cond_clockwait,
          (pthread_cond_t *change, pthread_mutex_t *lock, clockid_t clock, Time end),
          change, lock, clock, DEADLINE(end))
PASSED_ON(int, pthread_timedjoin_np, (pthread_t thread, void **result, Time end),
          thread, result, DEADLINE(end))
PASSED_ON(int, pthread_clockjoin_np, (pthread_t thread, void **result, clockid_t clock, Time end),
          thread, result, clock, DEADLINE(end))

/* Timers */

static struct itimerspec true_timer(const struct itimerspec *timer, int flags) {
    struct timespec first = timer->it_value;
    return (struct itimerspec){true_span(timer->it_interval),
                               flags & TIMER_ABSTIME ? true_deadline(first) : true_span(first)};
}

static int with_node_timer(int failed, struct itimerspec *timer) {
    if (!failed && timer)
        *timer = (struct itimerspec){node_span(timer->it_interval), node_span(timer->it_value)};
    return failed;
}

#define TIMERS(set, get, Id)                                                                    \
    EXPORTED int set(Id id, int flags, const struct itimerspec *new, struct itimerspec *old) {  \
        struct itimerspec timer = true_timer(new, flags);                                       \
        return with_node_timer(NEXT(set)(id, flags, &timer, old), old);                         \
    }                                                                                           \
    EXPORTED int get(Id id, struct itimerspec *timer) {                                         \
        return with_node_timer(NEXT(get)(id, timer), timer);                                    \
    }

TIMERS(timer_settime, timer_gettime, timer_t)
TIMERS(timerfd_settime, timerfd_gettime, int)

/* The other two kinds count processor time. */
static int with_node_itimer(int failed, int kind, struct itimerval *timer) {
    if (!failed && timer && kind == ITIMER_REAL)
        *timer = (struct itimerval){node_span_us(timer->it_interval), node_span_us(timer->it_value)};
    return failed;
}

EXPORTED int setitimer(__itimer_which_t kind, const struct itimerval *new, struct itimerval *old) {
    struct itimerval timer;
    if (new && kind == ITIMER_REAL) {
        timer = (struct itimerval){true_span_us(new->it_interval), true_span_us(new->it_value)};
        new = &timer;
    }
    return with_node_itimer(NEXT(setitimer)(kind, new, old), kind, old);
}

EXPORTED int getitimer(__itimer_which_t kind, struct itimerval *timer) {
    return with_node_itimer(NEXT(getitimer)(kind, timer), kind, timer);
}

EXPORTED unsigned alarm(unsigned seconds) {
    struct itimerval new = {.it_value = {seconds, 0}}, old;
    setitimer(ITIMER_REAL, &new, &old);
    return old.it_value.tv_sec + (old.it_value.tv_usec >= (old.it_value.tv_sec ? 500000 : 1));
}

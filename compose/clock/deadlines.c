/* Absolute deadlines that libfaketime leaves alone or gets wrong. This is linked into it.
 *
 * The kernel judges a deadline by true time, so one on the shifted wall clock must be shifted back.
 * One on the monotonic clock must stay as it is. Their size tells them apart: no machine has been
 * up for as long as the wall clock has run.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#define LEAST_WALL_TIME 1000000000
#define REAL(name) ((__typeof__(name) *)dlvsym(RTLD_NEXT, #name, "GLIBC_2.34"))

static struct timespec unshifted(struct timespec deadline) {
    struct timespec shifted, real;
    if (deadline.tv_sec >= LEAST_WALL_TIME) {
        clock_gettime(CLOCK_REALTIME, &shifted);
        syscall(SYS_clock_gettime, CLOCK_REALTIME, &real);
        /* Offsets are whole seconds, and a second may have ended between the two readings. */
        deadline.tv_sec -= shifted.tv_sec - real.tv_sec + (real.tv_nsec < shifted.tv_nsec);
    }
    return deadline;
}

#define TIMED(name, Lock)                                       \
    int name(Lock *lock, const struct timespec *deadline) {     \
        struct timespec real = unshifted(*deadline);            \
        return REAL(name)(lock, &real);                         \
    }
#define CLOCKED(name, Lock)                                                      \
    int name(Lock *lock, clockid_t clock, const struct timespec *deadline) {     \
        struct timespec real = unshifted(*deadline);                             \
        return REAL(name)(lock, clock, &real);                                   \
    }

TIMED(pthread_mutex_timedlock, pthread_mutex_t)
TIMED(pthread_rwlock_timedrdlock, pthread_rwlock_t)
TIMED(pthread_rwlock_timedwrlock, pthread_rwlock_t)
CLOCKED(pthread_mutex_clocklock, pthread_mutex_t)
CLOCKED(pthread_rwlock_clockrdlock, pthread_rwlock_t)
CLOCKED(pthread_rwlock_clockwrlock, pthread_rwlock_t)

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                           const struct timespec *deadline) {
    struct timespec real = unshifted(*deadline);
    return REAL(pthread_cond_clockwait)(condition, mutex, clock, &real);
}

int timer_settime(timer_t timer, int flags, const struct itimerspec *new, struct itimerspec *old) {
    struct itimerspec real = *new;
    if (flags & TIMER_ABSTIME) real.it_value = unshifted(real.it_value);
    return REAL(timer_settime)(timer, flags, &real, old);
}

int timerfd_settime(int timer, int flags, const struct itimerspec *new, struct itimerspec *old) {
    struct itimerspec real = *new;
    if (flags & TFD_TIMER_ABSTIME) real.it_value = unshifted(real.it_value);
    return syscall(SYS_timerfd_settime, timer, flags, &real, old);
}

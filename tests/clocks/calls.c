/* Waits for a span in each way that the C library offers, and prints what passed on both clocks. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

enum { SECONDS = 20, MS = SECONDS * 1000, FUTEX_WAIT = 0, FUTEX_WAIT_BITSET = 9 };
static struct timespec span = {SECONDS, 0};
static struct timeval span_us = {SECONDS, 0};
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER, own = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static mtx_t held_too;
static sem_t empty, holding;
static sigset_t alarms;

static double seconds(struct timespec time) { return time.tv_sec + time.tv_nsec / 1e9; }
static double now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return seconds(time);
}
static struct timespec *later(clockid_t clock) {
    static struct timespec time;
    clock_gettime(clock, &time);
    time.tv_sec += SECONDS;
    return &time;
}
static void *hold(void *nothing) {
    pthread_mutex_lock(&held);
    pthread_rwlock_wrlock(&written);
    mtx_lock(&held_too);
    sem_post(&holding);
    for (;;) pause();
}
static void await_timer(clockid_t clock, int flags) {
    timer_t timer;
    timer_create(clock, 0, &timer);
    timer_settime(timer, flags, &(struct itimerspec){.it_value = flags ? *later(clock) : span}, 0);
    sigwaitinfo(&alarms, 0);
}
static void await_timerfd(clockid_t clock, int flags) {
    long ticks, file = timerfd_create(clock, 0);
    timerfd_settime(file, flags, &(struct itimerspec){.it_value = flags ? *later(clock) : span}, 0);
    if (read(file, &ticks, 8) != 8) abort();
}

#define WALL CLOCK_REALTIME
#define MONO CLOCK_MONOTONIC
#define WAITS(name, ...)                                  \
    if (!fork()) {                                        \
        pthread_t other;                                  \
        pthread_create(&other, 0, hold, 0);               \
        sem_wait(&holding);                               \
        double began = now(MONO);                         \
        __VA_ARGS__;                                      \
        printf("%s %f\n", name, now(MONO) - began);       \
        exit(0);                                          \
    }

static void wait_in_every_way(void) {
    int word = 0, pair[2];
    struct epoll_event event;
    WAITS("sleep", sleep(SECONDS))
    WAITS("usleep", usleep(MS * 1000))
    WAITS("nanosleep", nanosleep(&span, 0))
    WAITS("thrd_sleep", thrd_sleep(&span, 0))
    WAITS("clock_nanosleep", clock_nanosleep(MONO, 0, &span, 0))
    WAITS("clock_nanosleep/wall", clock_nanosleep(WALL, TIMER_ABSTIME, later(WALL), 0))
    WAITS("clock_nanosleep/monotonic", clock_nanosleep(MONO, TIMER_ABSTIME, later(MONO), 0))
    WAITS("poll", poll(0, 0, MS))
    WAITS("ppoll", ppoll(0, 0, &span, 0))
    WAITS("select", select(0, 0, 0, 0, &span_us))
    WAITS("pselect", pselect(0, 0, 0, 0, &span, 0))
    WAITS("epoll_wait", epoll_wait(epoll_create1(0), &event, 1, MS))
    WAITS("epoll_pwait", epoll_pwait(epoll_create1(0), &event, 1, MS, 0))
    WAITS("sigtimedwait", sigtimedwait(&alarms, 0, &span))
    WAITS("semtimedop", int set = semget(IPC_PRIVATE, 1, 0600);
          semtimedop(set, &(struct sembuf){0, -1, 0}, 1, &span); semctl(set, 0, IPC_RMID))
    WAITS("setsockopt", socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
          setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &span_us, sizeof span_us);
          recv(pair[0], &word, 1, 0))
    WAITS("pthread_mutex_timedlock", pthread_mutex_timedlock(&held, later(WALL)))
    WAITS("pthread_rwlock_timedrdlock", pthread_rwlock_timedrdlock(&written, later(WALL)))
    WAITS("pthread_rwlock_timedwrlock", pthread_rwlock_timedwrlock(&written, later(WALL)))
    WAITS("pthread_timedjoin_np", pthread_timedjoin_np(other, 0, later(WALL)))
    WAITS("pthread_cond_timedwait/wall", pthread_mutex_lock(&own);
          pthread_cond_timedwait(&never, &own, later(WALL)))
    WAITS("pthread_cond_timedwait/monotonic", pthread_condattr_t how; pthread_condattr_init(&how);
          pthread_condattr_setclock(&how, MONO); pthread_cond_init(&never, &how);
          pthread_mutex_lock(&own); pthread_cond_timedwait(&never, &own, later(MONO)))
    WAITS("sem_timedwait", sem_timedwait(&empty, later(WALL)))
    WAITS("mtx_timedlock", mtx_timedlock(&held_too, later(WALL)))
    WAITS("cnd_timedwait", cnd_t change; mtx_t lock; cnd_init(&change); mtx_init(&lock, mtx_plain);
          mtx_lock(&lock); cnd_timedwait(&change, &lock, later(WALL)))
    WAITS("alarm", alarm(SECONDS); sigwaitinfo(&alarms, 0))
    WAITS("setitimer", setitimer(ITIMER_REAL, &(struct itimerval){.it_value = span_us}, 0);
          sigwaitinfo(&alarms, 0))
    WAITS("timer_settime", await_timer(MONO, 0))
    WAITS("timer_settime/wall", await_timer(WALL, TIMER_ABSTIME))
    WAITS("timerfd_settime", await_timerfd(MONO, 0))
    WAITS("timerfd_settime/wall", await_timerfd(WALL, TFD_TIMER_ABSTIME))
    WAITS("timerfd_settime/monotonic", await_timerfd(MONO, TFD_TIMER_ABSTIME))
    WAITS("syscall/span", syscall(SYS_futex, &word, FUTEX_WAIT, 0, &span))
    WAITS("syscall/nanosleep", syscall(SYS_nanosleep, &span, 0))
    WAITS("syscall/clock_nanosleep", syscall(SYS_clock_nanosleep, MONO, TIMER_ABSTIME, later(MONO), 0))
    WAITS("syscall/ppoll", syscall(SYS_ppoll, 0, 0, (struct timespec[]){span}, 0, 0))
    WAITS("syscall/pselect6", syscall(SYS_pselect6, 0, 0, 0, 0, (struct timespec[]){span}, 0))
    WAITS("syscall/deadline", syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 0, later(MONO), 0, -1))
#ifdef __GLIBC__
    WAITS("pthread_mutex_clocklock", pthread_mutex_clocklock(&held, MONO, later(MONO)))
    WAITS("pthread_rwlock_clockrdlock", pthread_rwlock_clockrdlock(&written, MONO, later(MONO)))
    WAITS("pthread_rwlock_clockwrlock", pthread_rwlock_clockwrlock(&written, WALL, later(WALL)))
    WAITS("pthread_clockjoin_np", pthread_clockjoin_np(other, 0, MONO, later(MONO)))
    WAITS("pthread_cond_clockwait", pthread_mutex_lock(&own);
          pthread_cond_clockwait(&never, &own, MONO, later(MONO)))
    WAITS("sem_clockwait", sem_clockwait(&empty, MONO, later(MONO)))
#endif
}

/* Each prints the span that is left just after it was set. */
static void read_back_spans(void) {
    struct itimerspec timer = {.it_value = span};
    struct itimerval interval = {.it_value = span_us};
    struct timeval timeout;
    socklen_t size = sizeof timeout;
    int file = timerfd_create(MONO, 0), end = socket(AF_UNIX, SOCK_STREAM, 0);
    timerfd_settime(file, 0, &timer, 0);
    timerfd_gettime(file, &timer);
    printf("timerfd_gettime %f\n", seconds(timer.it_value));
    setitimer(ITIMER_REAL, &interval, 0);
    getitimer(ITIMER_REAL, &interval);
    printf("getitimer %ld\nalarm %u\n", (long)interval.it_value.tv_sec, alarm(0));
    setsockopt(end, SOL_SOCKET, SO_SNDTIMEO, &span_us, size);
    getsockopt(end, SOL_SOCKET, SO_SNDTIMEO, &timeout, &size);
    printf("getsockopt %ld\n", (long)timeout.tv_sec);
}

static void read_wall_clocks(void) {
    struct timespec exact;
    struct timeval coarse;
    printf("clock_gettime %f\ntime %ld\n", now(WALL), (long)time(0));
    printf("clock_gettime/coarse %f\n", now(CLOCK_REALTIME_COARSE));
    gettimeofday(&coarse, 0);
    printf("gettimeofday %ld\n", (long)coarse.tv_sec);
    timespec_get(&exact, TIME_UTC);
    printf("timespec_get %f\n", seconds(exact));
    syscall(SYS_clock_gettime, WALL, &exact);
    printf("syscall %f\n", seconds(exact));
}

/* Each prints the time of a file that was made just now, or that was set to now. */
static void read_file_times(const char *path) {
    struct stat status;
    int file = open(path, O_CREAT | O_WRONLY, 0600);
    struct timespec exact[2] = {*later(WALL), *later(WALL)};
    exact[1].tv_sec -= SECONDS;
    struct timeval coarse[2] = {{exact[1].tv_sec, 0}, {exact[1].tv_sec, 0}};
#define SHOWS(name, call) printf("%s %f\n", name, call ? -1 : seconds(status.st_mtim));
#define SETS(name, call) \
    utime(path, &(struct utimbuf){1, 1}); \
    SHOWS(name, call || stat(path, &status))
    SHOWS("stat", stat(path, &status))
    SHOWS("lstat", lstat(path, &status))
    SHOWS("fstat", fstat(file, &status))
    SHOWS("fstatat", fstatat(AT_FDCWD, path, &status, 0))
    SETS("utimensat", utimensat(AT_FDCWD, path, exact, 0))
    SETS("futimens", futimens(file, exact))
    SETS("futimens/now", futimens(file, 0))
    SETS("utimes", utimes(path, coarse))
    SETS("lutimes", lutimes(path, coarse))
    SETS("futimes", futimes(file, coarse))
    SETS("utime", utime(path, &(struct utimbuf){coarse[0].tv_sec, coarse[0].tv_sec}))
#ifdef __GLIBC__
    struct statx more;
    syscall(SYS_statx, AT_FDCWD, path, 0, STATX_MTIME, &more);
    printf("statx %lld\n", more.stx_mtime.tv_sec);
#endif
}

int main(int count, char **arguments) {
    setlinebuf(stdout);
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarms, 0);
    sem_init(&empty, 0, 0);
    sem_init(&holding, 0, 0);
    mtx_init(&held_too, mtx_timed);
    if (!strcmp(arguments[1], "waits")) wait_in_every_way();
    if (!strcmp(arguments[1], "spans")) read_back_spans();
    if (!strcmp(arguments[1], "clocks")) read_wall_clocks();
    if (!strcmp(arguments[1], "files")) read_file_times(arguments[2]);
}

/* The arithmetic, and the functions that read a clock. */
#include "node_time.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define BILLION 1000000000LL
/* No machine has been up for as long as the wall clock has run, so a moment's size tells its clock. */
#define LEAST_WALL_SECONDS BILLION
/* Programs write "never" as a huge number, which we pass on as it is. */
#define MOST_SECONDS (8 * BILLION)

/* control.py writes these. The anchors are in nanoseconds, and the offset is in seconds. */
struct settings {
    int64_t speed, wall_anchor, monotonic_anchor, offset;
};

static const volatile struct settings *settings(void) {
    static const struct settings true_time = {.speed = 1};
    static const struct settings *shared;
    if (!shared) {
        const char *path = getenv("SCHEDCHAOS_CLOCK") ?: "/schedchaos-clock/settings";
        long file = kernel(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC, 0, 0, 0);
        long at = kernel(SYS_mmap, 0, sizeof *shared, PROT_READ, MAP_SHARED, file, 0);
        kernel(SYS_close, file, 0, 0, 0, 0, 0);
        shared = at < 0 ? &true_time : (const struct settings *)at;
    }
    return shared;
}

long kernel(long number, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#else
#error "only x86-64 and arm64 are supported"
#endif
}

#pragma weak dlvsym
void *next_function(const char *name) {
    /* On x86-64 these have an obsolete version too, which is the one that older glibcs find. */
    const char *version = !strcmp(name, "pthread_cond_timedwait") ? "GLIBC_2.3.2"
                          : !strncmp(name, "timer_", 6)           ? "GLIBC_2.3.3"
                                                                  : 0;
    int before = errno;
    void *found = version && dlvsym ? dlvsym(RTLD_NEXT, name, version) : 0;
    found = found ?: dlsym(RTLD_NEXT, name);
    errno = before;
    return found;
}

/* What is out of range is left for the kernel to refuse, or to wait for without end. */
static int is_ordinary(struct timespec time) {
    return time.tv_sec >= 0 && time.tv_sec < MOST_SECONDS && time.tv_nsec >= 0 &&
           time.tv_nsec < BILLION;
}

static int64_t nanoseconds(struct timespec time) { return time.tv_sec * BILLION + time.tv_nsec; }
static struct timespec timespec_of(int64_t time) {
    return (struct timespec){time / BILLION, time % BILLION};
}

static int64_t slowed(int64_t span) { return (span + settings()->speed - 1) / settings()->speed; }

static struct timespec sped_since(int64_t anchor, struct timespec time) {
    int64_t speed = settings()->speed, span = is_ordinary(time) ? nanoseconds(time) - anchor : 0;
    if (span <= 0 || span > (MOST_SECONDS * BILLION - anchor) / speed) return time;
    return timespec_of(anchor + span * speed);
}

static struct timespec slowed_since(int64_t anchor, struct timespec time) {
    int64_t span = is_ordinary(time) ? nanoseconds(time) - anchor : 0;
    return span <= 0 ? time : timespec_of(anchor + slowed(span));
}

struct timespec true_span(struct timespec span) { return slowed_since(0, span); }
struct timespec node_span(struct timespec span) { return sped_since(0, span); }
int true_span_ms(int span) { return span <= 0 ? span : slowed(span); }

struct timeval true_span_us(struct timeval span) {
    if (span.tv_sec < 0 || span.tv_sec >= MOST_SECONDS || span.tv_usec < 0) return span;
    int64_t micros = slowed(span.tv_sec * 1000000 + span.tv_usec);
    return (struct timeval){micros / 1000000, micros % 1000000};
}

struct timeval node_span_us(struct timeval span) {
    struct timespec sped = node_span((struct timespec){span.tv_sec, span.tv_usec * 1000});
    return (struct timeval){sped.tv_sec, sped.tv_nsec / 1000};
}

struct timespec node_file_time(struct timespec moment) {
    return sped_since(settings()->wall_anchor, moment);
}

struct timespec true_file_time(struct timespec moment) {
    return slowed_since(settings()->wall_anchor, moment);
}

struct timespec true_deadline(struct timespec moment) {
    if (moment.tv_sec < LEAST_WALL_SECONDS) return slowed_since(settings()->monotonic_anchor, moment);
    if (is_ordinary(moment)) moment.tv_sec -= settings()->offset;
    return true_file_time(moment);
}

const struct timespec *converted(struct timespec (*convert)(struct timespec),
                                 const struct timespec *time, struct timespec *room) {
    return time ? *room = convert(*time), room : 0;
}

/* Until this has run, the time comes from the kernel, which is slower but needs no look-up. */
static __typeof__(clock_gettime) *quick_clock_gettime;
__attribute__((constructor)) static void start(void) {
    settings();
    quick_clock_gettime = NEXT(clock_gettime);
}

EXPORTED int clock_gettime(clockid_t clock, struct timespec *now) {
    if (quick_clock_gettime) {
        if (quick_clock_gettime(clock, now)) return -1;
    } else {
        long error = -kernel(SYS_clock_gettime, clock, (long)now, 0, 0, 0, 0);
        if (error) return errno = error, -1;
    }
    switch (clock) {
        case CLOCK_REALTIME:
        case CLOCK_REALTIME_COARSE:
        case CLOCK_REALTIME_ALARM:
        case CLOCK_TAI:
            *now = node_file_time(*now);
            now->tv_sec += settings()->offset;
            break;
        case CLOCK_MONOTONIC:
        case CLOCK_MONOTONIC_COARSE:
        case CLOCK_MONOTONIC_RAW:
        case CLOCK_BOOTTIME:
        case CLOCK_BOOTTIME_ALARM:
            *now = sped_since(settings()->monotonic_anchor, *now);
    }
    return 0;
}

EXPORTED time_t time(time_t *copy) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return copy ? *copy = now.tv_sec : now.tv_sec;
}

EXPORTED int timespec_get(struct timespec *now, int base) {
    return base == TIME_UTC && !clock_gettime(CLOCK_REALTIME, now) ? base : 0;
}

/* It has another name here, since the header promises the compiler that `now` is never null. */
EXPORTED int time_of_day(struct timeval *now, void *zone) __asm__("gettimeofday");
int time_of_day(struct timeval *now, void *zone) {
    struct timespec exact;
    if (zone) kernel(SYS_gettimeofday, 0, (long)zone, 0, 0, 0, 0);
    clock_gettime(CLOCK_REALTIME, &exact);
    if (now) *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
    return 0;
}

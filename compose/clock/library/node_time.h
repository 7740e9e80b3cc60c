/* A node's time, for `--speed` and the `clock` fault. This library is loaded into its processes.
 *
 * Every process of a cluster works out the same time from one small file:
 *
 *     node time = anchor + speed * (true time - anchor)      plus `offset` on the wall clock
 *
 * So one that starts late agrees with the others. The kernel keeps the true time, and we convert
 * each time that crosses the C library: readings on the way out, waits on the way in.
 *
 * It is linked against no version of the C library, so that any glibc or musl can load it. It never
 * allocates, since an allocator such as jemalloc reads the time while it sets itself up.
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))

/* The function that ours stands in for. */
#define NEXT(name)                                      \
    ({                                                  \
        static void *found;                             \
        if (!found) found = next_function(#name);       \
        (__typeof__(name) *)found;                      \
    })
void *next_function(const char *name);

/* A system call that passes by our own `syscall`. It returns a negative errno. */
long kernel(long number, long a, long b, long c, long d, long e, long f);

/* Between a node's spans and true ones. A wait is rounded up, so that it never ends early. */
struct timespec true_span(struct timespec span);
struct timespec node_span(struct timespec span);
struct timeval true_span_us(struct timeval span);
struct timeval node_span_us(struct timeval span);
int true_span_ms(int span);

/* The moment may be on any clock. */
struct timespec true_deadline(struct timespec moment);

/* The times of files follow the speed, but not the offset, as if they came from a file server. */
struct timespec node_file_time(struct timespec moment);
struct timespec true_file_time(struct timespec moment);

/* These convert a timeout that may be absent, into a value that lives as long as the caller. */
const struct timespec *converted(struct timespec (*convert)(struct timespec),
                                 const struct timespec *time, struct timespec *room);
#define SPAN(time) converted(true_span, time, &(struct timespec){0})
#define DEADLINE(time) converted(true_deadline, time, &(struct timespec){0})

/* The times of files. A daemon that compares one with its clock must see them agree. */
#include "node_time.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <utime.h>

/* On 64-bit machines `struct stat64` is `struct stat`. */
static int with_node_times(int failed, void *status) {
    struct stat *file = status;
    if (!failed) {
        file->st_atim = node_file_time(file->st_atim);
        file->st_mtim = node_file_time(file->st_mtim);
        file->st_ctim = node_file_time(file->st_ctim);
    }
    return failed;
}

#define READS(name, parameters, ...) \
    EXPORTED int name parameters { return with_node_times(NEXT(name)(__VA_ARGS__), status); }

/* Programs that were built for a glibc before 2.33 call those that begin with two underscores. */
#define FAMILY(bits)                                                                            \
    READS(stat##bits, (const char *path, struct stat##bits *status), path, status)              \
    READS(lstat##bits, (const char *path, struct stat##bits *status), path, status)             \
    READS(fstat##bits, (int file, struct stat##bits *status), file, status)                     \
    READS(fstatat##bits, (int at, const char *path, struct stat##bits *status, int flags),      \
          at, path, status, flags)                                                              \
    EXPORTED int __fxstatat##bits(int _, int at, const char *path, void *status, int flags) {   \
        long error = -kernel(SYS_newfstatat, at, (long)path, (long)status, flags, 0, 0);        \
        return with_node_times(error ? errno = error, -1 : 0, status);                          \
    }                                                                                           \
    EXPORTED int __xstat##bits(int _, const char *path, void *status) {                         \
        return __fxstatat##bits(_, AT_FDCWD, path, status, 0);                                  \
    }                                                                                           \
    EXPORTED int __lxstat##bits(int _, const char *path, void *status) {                        \
        return __fxstatat##bits(_, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);                \
    }                                                                                           \
    EXPORTED int __fxstat##bits(int _, int file, void *status) {                                \
        return __fxstatat##bits(_, file < 0 ? -1 : file, "", status, AT_EMPTY_PATH);            \
    }

FAMILY()
FAMILY(64)

static void convert(struct statx_timestamp *time) {
    struct timespec sped = node_file_time((struct timespec){time->tv_sec, time->tv_nsec});
    time->tv_sec = sped.tv_sec;
    time->tv_nsec = sped.tv_nsec;
}

EXPORTED int statx(int at, const char *path, int flags, unsigned mask, struct statx *status) {
    long error = -kernel(SYS_statx, at, (long)path, flags, mask, (long)status, 0);
    if (error) return errno = error, -1;
    convert(&status->stx_atime);
    convert(&status->stx_btime);
    convert(&status->stx_ctime);
    convert(&status->stx_mtime);
    return 0;
}

static int set_times(int at, const char *path, const struct timespec times[2], int flags) {
    struct timespec slowed[2];
    for (int n = 0; times && n < 2; n++) slowed[n] = true_file_time(times[n]);
    long error = -kernel(SYS_utimensat, at, (long)path, times ? (long)slowed : 0, flags, 0, 0);
    return error ? errno = error, -1 : 0;
}

static int set_times_us(int at, const char *path, const struct timeval times[2], int flags) {
    struct timespec exact[2];
    for (int n = 0; times && n < 2; n++) TIMEVAL_TO_TIMESPEC(&times[n], &exact[n]);
    return set_times(at, path, times ? exact : 0, flags);
}

EXPORTED int utimensat(int at, const char *path, const struct timespec times[2], int flags) {
    return set_times(at, path, times, flags);
}

EXPORTED int futimens(int file, const struct timespec times[2]) {
    return set_times(file, 0, times, 0);
}

EXPORTED int utimes(const char *path, const struct timeval times[2]) {
    return set_times_us(AT_FDCWD, path, times, 0);
}

EXPORTED int lutimes(const char *path, const struct timeval times[2]) {
    return set_times_us(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
}

EXPORTED int futimes(int file, const struct timeval times[2]) {
    return set_times_us(file, 0, times, 0);
}

EXPORTED int utime(const char *path, const struct utimbuf *times) {
    return utimes(path, times ? (struct timeval[]){{times->actime, 0}, {times->modtime, 0}} : 0);
}

/* The calls that the drop-in header and the preload library share. The file that includes this one defines:
 *
 *     DEFINE(name)  the name under which to define a call      OURS(name)   the name by which to use it
 *     REAL(name)    the C library's own                        IS_ACTIVE()  whether the merged tree may be asked now
 */
#include "internal.h"

#include "attempts.h"

/* Opening */

static inline int needs_mode(int flags) {
#ifdef O_TMPFILE
    if ((flags & O_TMPFILE) == O_TMPFILE) return 1;
#endif
    return flags & O_CREAT;
}

/* Declares `mode`, and takes it from the variable arguments after `flags`. */
#define TAKE_MODE(flags)                 \
    int mode = 0666;                     \
    if (needs_mode(flags)) {             \
        va_list arguments;               \
        va_start(arguments, flags);      \
        mode = va_arg(arguments, int);   \
        va_end(arguments);               \
    }

static int open_at(int directory, const char *path, int flags, int mode) {
    struct attempts at;
    int descriptor = -1;
    begin(&at, directory, path, OPEN, flags & O_NOFOLLOW ? KEEP_LINK : FOLLOW_LINK);
    at.place.flags = flags;
    TRY_REAL(at, descriptor < 0) descriptor = REAL(openat)(DIRECTORY, PATH, at.place.flags, mode);
    return at.is_packed ? at.place.descriptor : descriptor;
}

/* Temporary names. The C library fills in the real path's template, and its six letters are copied to the caller's. */

static void copy_letters(char *template, const struct place *place, int suffix_length) {
    size_t from_end = 6 + (size_t)suffix_length;
    if (place->found) memcpy(template + strlen(template) - from_end, place->found + strlen(place->found) - from_end, 6);
}

#define TEMPORARY_FILE(name, parameters, suffix_length, arguments)              \
    int DEFINE(name) parameters {                                               \
        struct attempts at;                                                     \
        int descriptor = -1;                                                    \
        begin(&at, AT_FDCWD, template, REPLACE, KEEP_LINK);                     \
        TRY_REAL(at, descriptor < 0) {                                          \
            descriptor = REAL(name) arguments;                                  \
            if (descriptor >= 0) copy_letters(template, &at.place, suffix_length); \
        }                                                                       \
        return descriptor;                                                      \
    }

char *DEFINE(mkdtemp)(char *template) {
    struct attempts at;
    char *made = NULL;
    begin(&at, AT_FDCWD, template, REPLACE, KEEP_LINK);
    TRY_REAL(at, !made) {
        made = REAL(mkdtemp)((char *)PATH);
        if (made) copy_letters(template, &at.place, 0);
    }
    return made ? template : NULL;
}

/* Looking */

/* How many blocks of 512 bytes it would take if it were unpacked on a usual file system. */
static inline int64_t blocks_of(const ppStat *packed) { return (packed->size + 4095) / 4096 * 8; }

/* Whether a descriptor with this many links is that of something packed, which `packed` then describes. */
static inline int is_packed_descriptor(int descriptor, uint64_t links, ppStat *packed) {
#if defined(__linux__) && !defined(__ANDROID__)
    return links == 0 && IS_ACTIVE() && ppf_internal_describe(descriptor, packed);
#else
    return (void)descriptor, (void)links, (void)packed, 0;
#endif
}

#define CHECK_ACCESS_CALL(name, parameters, directory, follows_link, arguments) \
    int DEFINE(name) parameters {                                               \
        struct attempts at;                                                     \
        int result = -1;                                                        \
        begin(&at, directory, path, CHECK_ACCESS, follows_link);                \
        at.place.flags = mode;                                                  \
        TRY_REAL(at, result < 0) result = REAL(name) arguments;                 \
        return at.is_packed ? 0 : result;                                       \
    }
CHECK_ACCESS_CALL(access, (const char *path, int mode), AT_FDCWD, FOLLOW_LINK, (PATH, mode))
CHECK_ACCESS_CALL(faccessat, (int directory, const char *path, int mode, int flags), directory, link_rule(flags),
                  (DIRECTORY, PATH, mode, flags))

/* Links such as /proc/self/exe and /proc/self/cwd show the packed path, and not our copy or placeholder. */
static ssize_t unmask_link(char *text, ssize_t length, size_t size) {
#if defined(__linux__) && !defined(__ANDROID__)
    int may_be_deleted = length > 0 && text[length - 1] == ')';
    char *packed = may_be_deleted && IS_ACTIVE() ? ppf_internal_packed_in_link(text, (size_t)length) : NULL;
    if (packed) {
        length = (ssize_t)strnlen(packed, size);
        memcpy(text, packed, (size_t)length);
        free(packed);
    }
#endif
    return (void)text, (void)size, length;
}

ssize_t DEFINE(readlinkat)(int directory, const char *path, char *text, size_t size) {
    struct attempts at;
    ssize_t length = -1;
    begin(&at, directory, path, LOOK, KEEP_LINK);
    TRY_REAL(at, length < 0) length = REAL(readlinkat)(DIRECTORY, PATH, text, size);
    if (at.is_packed) errno = EINVAL;
    return unmask_link(text, length, size);
}

ssize_t DEFINE(readlink)(const char *path, char *text, size_t size) {
    return OURS(readlinkat)(AT_FDCWD, path, text, size);
}

char *DEFINE(realpath)(const char *path, char *buffer) {
    int errno_before = errno;
    /* In a placeholder the C library finds no working directory, so no relative path can mislead it. */
    char *resolved = REAL(realpath)(path, buffer);
    if (resolved || !is_absent(errno) || !may_ask(path)) return resolved;
    errno = errno_before;
    return pprealpath(path, buffer);
}

/* The working directory */

static inline int is_in_placeholder(void) { return IS_ACTIVE() && ppf_internal_is_placeholder(AT_FDCWD); }

char *DEFINE(getcwd)(char *buffer, size_t size) {
    return is_in_placeholder() ? ppgetcwd(buffer, size) : REAL(getcwd)(buffer, size);
}

/* Changing */

ON_PATH(mkdir, (const char *path, mode_t mode), AT_FDCWD, CREATE, KEEP_LINK, (PATH, mode))
ON_PATH(mkdirat, (int directory, const char *path, mode_t mode), directory, CREATE, KEEP_LINK, (DIRECTORY, PATH, mode))
ON_PATH(symlink, (const char *target, const char *path), AT_FDCWD, CREATE, KEEP_LINK, (target, PATH))
ON_PATH(rmdir, (const char *path), AT_FDCWD, REMOVE, KEEP_LINK, (PATH))
ON_PATH(remove, (const char *path), AT_FDCWD, REMOVE, KEEP_LINK, (PATH))
ON_PATH(unlink, (const char *path), AT_FDCWD, REMOVE, KEEP_LINK, (PATH))
ON_PATH(unlinkat, (int directory, const char *path, int flags), directory, REMOVE, KEEP_LINK, (DIRECTORY, PATH, flags))
ON_PATH(chmod, (const char *path, mode_t mode), AT_FDCWD, CHANGE, FOLLOW_LINK, (PATH, mode))
ON_PATH(utime, (const char *path, const struct utimbuf *times), AT_FDCWD, CHANGE, FOLLOW_LINK, (PATH, times))
ON_PATH(utimes, (const char *path, const struct timeval times[2]), AT_FDCWD, CHANGE, FOLLOW_LINK, (PATH, times))

ON_TWO_PATHS(rename, (const char *old_path, const char *new_path), AT_FDCWD, REMOVE, KEEP_LINK, AT_FDCWD, REPLACE,
             (old.place.path, new.place.path))
ON_TWO_PATHS(renameat, (int old_directory, const char *old_path, int new_directory, const char *new_path),
             old_directory, REMOVE, KEEP_LINK, new_directory, REPLACE,
             (old.place.directory, old.place.path, new.place.directory, new.place.path))

/* Directory streams */

#include "positions.h"

/* Closes `dir` after a failure, whose errno stays. */
static DIR *abandon(DIR *dir) {
    int error = errno;
    REAL(closedir)(dir);
    errno = error;
    return NULL;
}

DIR *DEFINE(opendir)(const char *path) {
    if (!may_ask(path)) {
        DIR *dir = REAL(opendir)(path);
        if (dir && IS_ACTIVE()) ppf_internal_dir_closed(dir); /* in case its address was once another's */
        return dir;
    }
    if (!would_mislead(AT_FDCWD, path)) {
        int errno_before = errno;
        DIR *dir = REAL(opendir)(path);
        if (dir) return ppf_internal_dir_opened(dir, path) == 0 ? dir : abandon(dir);
        if (!is_absent(errno)) return NULL;
        errno = errno_before;
    }
    return ppf_internal_dir_open(path);
}

DIR *DEFINE(fdopendir)(int descriptor) {
    DIR *dir = REAL(fdopendir)(descriptor);
    if (!dir || !IS_ACTIVE() || ppf_internal_dir_opened(dir, NULL) == 0) return dir;
    /* After a failure the descriptor is still the caller's, but closedir closes it. */
    int error = errno, flags = fcntl(descriptor, F_GETFD), spare = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    REAL(closedir)(dir);
    dup2(spare, descriptor);
    fcntl(descriptor, F_SETFD, flags);
    close(spare);
    errno = error;
    return NULL;
}

/* The calls with structures or offsets, of which glibc has a second set for large files. */

#define SIZED(name) name
#define READDIR_R readdir_r
#define IS_LARGE 0
#define LARGE_FLAG 0
#include "sized.h"

#ifdef __GLIBC__
#undef SIZED
#undef READDIR_R
#undef IS_LARGE
#undef LARGE_FLAG
#define SIZED(name) name##64
#define READDIR_R readdir64_r
#define IS_LARGE 1
#define LARGE_FLAG O_LARGEFILE
#include "sized.h"

#include "wide.h"

char *DEFINE(get_current_dir_name)(void) {
    return is_in_placeholder() ? ppgetcwd(NULL, 0) : REAL(get_current_dir_name)();
}

/* What _FORTIFY_SOURCE calls when it knows how much room a buffer has. */

__attribute__((noreturn)) void __chk_fail(void);

char *DEFINE(__getcwd_chk)(char *buffer, size_t size, size_t room) {
    if (size > room) __chk_fail();
    return OURS(getcwd)(buffer, size);
}

char *DEFINE(__realpath_chk)(const char *path, char *buffer, size_t room) {
    if (room < PATH_MAX) __chk_fail();
    return OURS(realpath)(path, buffer);
}

ssize_t DEFINE(__readlinkat_chk)(int directory, const char *path, char *text, size_t size, size_t room) {
    if (size > room) __chk_fail();
    return OURS(readlinkat)(directory, path, text, size);
}

ssize_t DEFINE(__readlink_chk)(const char *path, char *text, size_t size, size_t room) {
    return OURS(__readlinkat_chk)(AT_FDCWD, path, text, size, room);
}
#endif

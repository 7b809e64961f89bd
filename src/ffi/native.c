/* The exports that only C can write: those with variable arguments, or with the C library's own structures. */
#define _GNU_SOURCE
#define PPFILE_NO_INLINE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ppfile.h"

/* native.rs exports a jump to each, on the processors for which it has one. */
#if defined(__i386__) || defined(__x86_64__) || defined(__aarch64__)
#define NAME(name) ppf_c_##name
#define EXPORT(name) NAME(name)
#else
#define NAME(name) name
#define EXPORT(name) __attribute__((visibility("default"))) name
#endif

/* Only glibc has a second set of structures, for large files. On Windows stat64 is a macro for such a one. */
#ifndef __GLIBC__
#undef dirent64
#undef readdir64
#undef lstat64
#define dirent64 dirent
#define readdir64 readdir
#define lstat64 lstat
#ifndef _WIN32
#undef stat64
#define stat64 stat
#endif
#endif

/* printf and scanf */

struct format {
    const char *text;
    va_list arguments;
};

int ppf_internal_format(ppFile *stream, int is_printing, int (*work)(FILE *, void *), void *format);

static int print(FILE *file, void *context) {
    struct format *format = context;
    return vfprintf(file, format->text, format->arguments);
}

static int scan(FILE *file, void *context) {
    struct format *format = context;
    va_list arguments; /* a scan may be run again */
    int matched;
    va_copy(arguments, format->arguments);
    matched = vfscanf(file, format->text, arguments);
    va_end(arguments);
    return matched;
}

static int run_format(ppFile *stream, int (*work)(FILE *, void *), const char *text, va_list arguments) {
    struct format format;
    int result;
    format.text = text;
    va_copy(format.arguments, arguments);
    result = ppf_internal_format(text ? stream : NULL, work == print, work, &format);
    va_end(format.arguments);
    return result;
}

#define FORMATTED(name, with_list, work)                                           \
    int EXPORT(with_list)(ppFile *stream, const char *text, va_list arguments) {   \
        return run_format(stream, work, text, arguments);                          \
    }                                                                              \
    int EXPORT(name)(ppFile *stream, const char *text, ...) {                      \
        va_list arguments;                                                         \
        int result;                                                                \
        va_start(arguments, text);                                                 \
        result = run_format(stream, work, text, arguments);                        \
        va_end(arguments);                                                         \
        return result;                                                             \
    }
FORMATTED(ppfprintf, ppvfprintf, print)
FORMATTED(ppfscanf, ppvfscanf, scan)

/* open */

int ppf_internal_open(const char *path, int flags, int mode);

#ifndef O_LARGEFILE
#define O_LARGEFILE 0
#endif
#ifndef O_TMPFILE
#define O_TMPFILE O_CREAT
#endif

#define OPEN(name, more_flags)                                                                       \
    int EXPORT(name)(const char *path, int flags, ...) {                                             \
        va_list arguments;                                                                           \
        int mode;                                                                                    \
        va_start(arguments, flags);                                                                  \
        mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, int) : 0;   \
        va_end(arguments);                                                                           \
        return ppf_internal_open(path, flags | more_flags, mode);                                    \
    }
OPEN(ppf_libc_open, 0)
OPEN(ppf_libc_open64, O_LARGEFILE)

/* stat */

int ppf_internal_stat(const char *path, int (*real)(const char *, void *), void *out, ppStat *packed);

#ifdef _WIN32
/* The C runtime's stat would not take UTF-8, so real files are described by us too. */
#define DESCRIBE(real, path, out, ours) (ppstat(path, ours) == 0 ? 1 : -1)
#define ASK(name, type, real)
#define FILL_REST(out, ours)
#else
#define DESCRIBE(real, path, out, ours) ppf_internal_stat(path, real, out, ours)
#define ASK(name, type, real) \
    static int name(const char *path, void *out) { return real(path, (type *)out); }
#ifdef __APPLE__
#define st_atim st_atimespec
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif
#define FILL_REST(out, ours)                  \
    out->st_atim.tv_nsec = ours.atime_nsec;   \
    out->st_mtim.tv_nsec = ours.mtime_nsec;   \
    out->st_ctim.tv_nsec = ours.ctime_nsec;   \
    out->st_uid = geteuid();                  \
    out->st_gid = getegid();                  \
    out->st_blksize = 4096;                   \
    out->st_blocks = (ours.size + 511) / 512;
#endif

#define STAT(name, type, real)                                  \
    ASK(ask_##name, type, real)                                 \
    int EXPORT(name)(const char *path, type *out) {             \
        ppStat ours;                                            \
        int answer = DESCRIBE(ask_##name, path, out, &ours);    \
        if (answer != 1) return answer;                         \
        memset(out, 0, sizeof *out);                            \
        out->st_size = ours.size;                               \
        out->st_mode = ours.mode;                               \
        out->st_nlink = 1;                                      \
        out->st_dev = ours.device;                              \
        out->st_ino = ours.inode;                               \
        out->st_atime = ours.atime;                             \
        out->st_mtime = ours.mtime;                             \
        out->st_ctime = ours.ctime;                             \
        FILL_REST(out, ours)                                    \
        if (out->st_size == ours.size) return 0;                \
        errno = EOVERFLOW;                                      \
        return -1;                                              \
    }
STAT(ppf_libc_stat, struct stat, stat)
STAT(ppf_libc_stat64, struct stat64, stat64)
STAT(ppf_libc_lstat, struct stat, lstat)
STAT(ppf_libc_lstat64, struct stat64, lstat64)

/* Directories */

#ifdef _WIN32
#define FILL_KIND(entry) entry->d_namlen = (unsigned short)length, (void)kind
#else
/* In the order of os::Kind. */
static const unsigned char kinds[] = {DT_REG, DT_DIR, DT_LNK, DT_UNKNOWN};
#define FILL_KIND(entry) entry->d_type = kinds[kind]
#endif

/* The name may be longer than d_name: there is room after the structure. */
#define FILL_DIRENT(type)                                                          \
    do {                                                                           \
        type *entry = room;                                                        \
        char *text = (char *)room + offsetof(type, d_name);                        \
        entry->d_ino = inode;                                                      \
        entry->d_reclen = (unsigned short)(offsetof(type, d_name) + length + 1);   \
        FILL_KIND(entry);                                                          \
        memcpy(text, name, length);                                                \
        text[length] = 0;                                                          \
    } while (0)

void ppf_c_fill_dirent(void *room, int large, const char *name, size_t length, int kind, uint64_t inode) {
    if (large)
        FILL_DIRENT(struct dirent64);
    else
        FILL_DIRENT(struct dirent);
}

/* As Request in drop_in_directories.rs. */
enum request { READ, READ_LARGE, REWIND, TELL, SEEK, DESCRIPTOR, CLOSE };
int ppf_internal_directory(DIR *dir, enum request request, long *number, void **entry);

static int is_ours(DIR *dir, enum request request, long *number) {
    void *entry = NULL;
    return ppf_internal_directory(dir, request, number, &entry);
}

#define READDIR(name, reentrant, type, request, real)                                       \
    type *EXPORT(name)(DIR *dir) {                                                          \
        long number = 0;                                                                    \
        void *entry = NULL;                                                                 \
        return ppf_internal_directory(dir, request, &number, &entry) ? entry : real(dir);   \
    }                                                                                       \
    int EXPORT(reentrant)(DIR *dir, type *into, type **result) {                            \
        int before = errno, failure;                                                        \
        type *entry;                                                                        \
        errno = 0;                                                                          \
        entry = NAME(name)(dir);                                                            \
        failure = entry && strlen(entry->d_name) > 255 ? ENAMETOOLONG : errno;              \
        *result = entry && !failure ? into : NULL;                                          \
        if (*result) memcpy(into, entry, offsetof(type, d_name) + strlen(entry->d_name) + 1); \
        errno = before;                                                                     \
        return failure;                                                                     \
    }
READDIR(ppf_libc_readdir, ppf_libc_readdir_r, struct dirent, READ, readdir)
READDIR(ppf_libc_readdir64, ppf_libc_readdir64_r, struct dirent64, READ_LARGE, readdir64)

int EXPORT(ppf_libc_closedir)(DIR *dir) {
    long number = 0;
    return is_ours(dir, CLOSE, &number) ? 0 : closedir(dir);
}

void EXPORT(ppf_libc_rewinddir)(DIR *dir) {
    long number = 0;
    if (!is_ours(dir, REWIND, &number)) rewinddir(dir);
}

long EXPORT(ppf_libc_telldir)(DIR *dir) {
    long number = 0;
    return is_ours(dir, TELL, &number) ? number : telldir(dir);
}

void EXPORT(ppf_libc_seekdir)(DIR *dir, long place) {
    if (!is_ours(dir, SEEK, &place)) seekdir(dir, place);
}

#ifdef _WIN32
#define dirfd(dir) (errno = ENOTSUP, -1)
#endif

int EXPORT(ppf_libc_dirfd)(DIR *dir) {
    long number = 0;
    return is_ours(dir, DESCRIPTOR, &number) ? (int)number : dirfd(dir);
}

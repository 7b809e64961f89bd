/* C library calls whose names or types differ by platform. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 32)
#include <sys/single_threaded.h>
const char *const ppf_c_single_threaded = &__libc_single_threaded;
#else
const char *const ppf_c_single_threaded = "";
#endif

int64_t ppf_c_local_seconds(int year, int month, int day, int hour, int minute, int second) {
    struct tm local;
    memset(&local, 0, sizeof local);
    local.tm_year = year - 1900;
    local.tm_mon = month - 1;
    local.tm_mday = day;
    local.tm_hour = hour;
    local.tm_min = minute;
    local.tm_sec = second;
    local.tm_isdst = -1;
    return mktime(&local);
}

/* The pointers that the C library's own getc and putc macros use, where those are part of its ABI. */
void *ppf_c_window(FILE *file) {
#ifdef __GLIBC__
    _Static_assert(offsetof(FILE, _IO_write_ptr) == offsetof(FILE, _IO_read_ptr) + 4 * sizeof(char *), "struct ppf_window");
    return &file->_IO_read_ptr;
#else
    (void)file;
    return NULL;
#endif
}

#ifdef _WIN32
#define flockfile _lock_file
#define funlockfile _unlock_file
#define getc_unlocked getc
/* MinGW makes fseeko out of fsetpos, which under Wine leaves the end-of-file flag set. */
#undef fseeko
#define fseeko(file, offset, whence) (offset == (long)offset ? fseek(file, (long)offset, whence) : fseeko64(file, offset, whence))
#endif

FILE *ppf_c_fopen(const char *path, const char *mode) { return fopen(path, mode); }
FILE *ppf_c_freopen(const char *path, const char *mode, FILE *file) { return freopen(path, mode, file); }
int ppf_c_seek(FILE *file, int64_t offset, int whence) { return fseeko(file, offset, whence); }
int64_t ppf_c_tell(FILE *file) { return ftello(file); }
void ppf_c_lock(FILE *file) { flockfile(file); }
void ppf_c_unlock(FILE *file) { funlockfile(file); }
int ppf_c_getc_unlocked(FILE *file) { return getc_unlocked(file); }

#ifndef _WIN32
#ifdef __APPLE__
#define __fpurge fpurge
#else
#include <stdio_ext.h>
#endif

/* Makes a stream forget what it has buffered and its flags. Gives how many of the `total` bytes it got were unread. */
size_t ppf_c_forget(FILE *file, int64_t total) {
#ifdef __GLIBC__
    size_t unread = ((void)total, (size_t)(file->_IO_read_end - file->_IO_read_ptr));
#else
    size_t unread = (size_t)(total - ftello(file));
#endif
    __fpurge(file);
    clearerr_unlocked(file);
    return unread;
}

/* The first member of a cookie. */
struct callbacks {
    intptr_t (*read)(void *cookie, char *into, size_t size);
    int64_t (*seek)(void *cookie, int64_t offset, int whence);
    int (*close)(void *cookie);
};

#ifdef __APPLE__
static int read_cookie(void *cookie, char *into, int size) {
    return (int)((struct callbacks *)cookie)->read(cookie, into, (size_t)size);
}

FILE *ppf_c_open_cookie(struct callbacks *cookie) { return funopen(cookie, read_cookie, NULL, cookie->seek, cookie->close); }
#else
static ssize_t read_cookie(void *cookie, char *into, size_t size) {
    return ((struct callbacks *)cookie)->read(cookie, into, size);
}

static int seek_cookie(void *cookie, off_t *offset, int whence) {
    int64_t reached = ((struct callbacks *)cookie)->seek(cookie, *offset, whence);
    if (reached < 0) return -1;
    *offset = reached;
    return 0;
}

FILE *ppf_c_open_cookie(struct callbacks *cookie) {
    cookie_io_functions_t functions = {read_cookie, NULL, seek_cookie, cookie->close};
    return fopencookie(cookie, "r", functions);
}
#endif
#endif

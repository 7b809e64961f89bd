/* The calls that ppfile_stdio.h binds on Windows, where they have another signature than a "pp" call. The C runtime
 * would not take UTF-8, so real files go through ppfile too. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "../native.h"
#include "internal.h"

#define DEFINE(name) EXPORT(ppf_libc_##name)

int DEFINE(open)(const char *path, int flags, ...) {
    int mode = _S_IREAD | _S_IWRITE;
    if (flags & _O_CREAT) {
        va_list arguments;
        va_start(arguments, flags);
        mode = va_arg(arguments, int);
        va_end(arguments);
    }
    return ppf_internal_open_utf8(path, flags, mode);
}

int DEFINE(creat)(const char *path, int mode) {
    return ppf_internal_open_utf8(path, _O_WRONLY | _O_CREAT | _O_TRUNC, mode);
}

int DEFINE(mkdir)(const char *path) { return ppmkdir(path, 0777); }

/* Here the size is an int, and without a buffer only the least that is to be allocated. */
char *DEFINE(getcwd)(char *buffer, int size) {
    char *path = ppgetcwd(buffer, size > 0 ? (size_t)size : 0);
    if (!path && !buffer && errno == ERANGE) path = ppgetcwd(NULL, 0);
    for (char *slash = path; slash && (slash = strchr(slash, '/'));) *slash = '\\';
    return path;
}

#define STAT(name, type)                               \
    int DEFINE(name)(const char *path, type *out) {    \
        ppStat status;                                 \
        if (ppstat(path, &status) != 0) return -1;     \
        memset(out, 0, sizeof *out);                   \
        out->st_dev = (_dev_t)status.device;           \
        out->st_ino = (_ino_t)status.inode;            \
        out->st_mode = (unsigned short)status.mode;    \
        out->st_nlink = 1;                             \
        out->st_size = status.size;                    \
        out->st_atime = status.atime;                  \
        out->st_mtime = status.mtime;                  \
        out->st_ctime = status.ctime;                  \
        if (out->st_size == status.size) return 0;     \
        errno = EOVERFLOW;                             \
        return -1;                                     \
    }
#undef stat64 /* MinGW makes it a macro */
STAT(stat32, struct _stat32)
STAT(stat64, struct _stat64)
STAT(stat32i64, struct _stat32i64)
STAT(stat64i32, struct _stat64i32)

#ifndef _MSC_VER
STAT(stat, struct stat)

#define REAL(name) name
#define IS_ACTIVE() 1
#include "positions.h"

/* The DIR is MinGW's own, so code that was built without the header can use it. It sees the real entries alone. */
DIR *DEFINE(opendir)(const char *path) {
    int errno_before = errno;
    DIR *dir = opendir(path);
    if (!dir) {
        dir = opendir(".");
        if (!dir) return NULL;
        dir->dd_stat = -1; /* it has no more entries */
    }
    int error = ppf_internal_dir_take_over(dir, path) == 0 ? 0 : errno;
    if (error) closedir(dir);
    errno = error ? error : errno_before;
    return error ? NULL : dir;
}

static void *read_real(DIR *dir) { return readdir(dir); }

struct dirent *DEFINE(readdir)(DIR *dir) {
    return ppf_internal_dir_read(dir, read_real, offsetof(struct dirent, d_name), 0);
}
#endif

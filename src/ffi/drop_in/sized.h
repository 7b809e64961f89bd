/* The calls that glibc has twice, as stat and stat64. SIZED(name) gives the name in the set that is being defined. */

#ifndef SIZED_DEFINE
/* These expand their argument before it is pasted into a name. */
#define EXPANDED(macro, name) macro(name)
#define SIZED_DEFINE(name) EXPANDED(DEFINE, SIZED(name))
#define SIZED_OURS(name) EXPANDED(OURS, SIZED(name))
#define SIZED_REAL(name) EXPANDED(REAL, SIZED(name))

#ifdef __APPLE__
#define st_atim st_atimespec
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif
#endif

int SIZED_DEFINE(open)(const char *path, int flags, ...) {
    TAKE_MODE(flags)
    return open_at(AT_FDCWD, path, flags | LARGE_FLAG, mode);
}

int SIZED_DEFINE(openat)(int directory, const char *path, int flags, ...) {
    TAKE_MODE(flags)
    return open_at(directory, path, flags | LARGE_FLAG, mode);
}

int SIZED_DEFINE(creat)(const char *path, mode_t mode) {
    return open_at(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC | LARGE_FLAG, (int)mode);
}

TEMPORARY_FILE(SIZED(mkstemp), (char *template), 0, ((char *)PATH))
TEMPORARY_FILE(SIZED(mkstemps), (char *template, int suffix), suffix, ((char *)PATH, suffix))
TEMPORARY_FILE(SIZED(mkostemp), (char *template, int flags), 0, ((char *)PATH, flags))

/* stat */

static int SIZED(fill_stat)(struct SIZED(stat) *out, const ppStat *packed) {
    memset(out, 0, sizeof *out);
    out->st_dev = packed->device;
    out->st_ino = packed->inode;
    out->st_mode = packed->mode;
    out->st_nlink = 1;
    out->st_uid = geteuid();
    out->st_gid = getegid();
    out->st_size = packed->size;
    out->st_blksize = 4096;
    out->st_blocks = blocks_of(packed);
    out->st_atim.tv_sec = packed->atime;
    out->st_atim.tv_nsec = packed->atime_nsec;
    out->st_mtim.tv_sec = packed->mtime;
    out->st_mtim.tv_nsec = packed->mtime_nsec;
    out->st_ctim.tv_sec = packed->ctime;
    out->st_ctim.tv_nsec = packed->ctime_nsec;
    if (out->st_size == packed->size) return 0;
    errno = EOVERFLOW;
    return -1;
}

/* Corrects what the C library has said of a descriptor, if that is a member's copy or a placeholder. */
static int SIZED(correct_stat)(int descriptor, struct SIZED(stat) *out) {
    ppStat packed;
    return is_packed_descriptor(descriptor, out->st_nlink, &packed) ? SIZED(fill_stat)(out, &packed) : 0;
}

int SIZED_DEFINE(fstat)(int descriptor, struct SIZED(stat) *out) {
    return SIZED_REAL(fstat)(descriptor, out) == 0 ? SIZED(correct_stat)(descriptor, out) : -1;
}

int SIZED_DEFINE(fstatat)(int directory, const char *path, struct SIZED(stat) *out, int flags) {
    struct attempts at;
    int result = -1;
    begin(&at, directory, path, LOOK, link_rule(flags));
    TRY_REAL(at, result < 0) result = SIZED_REAL(fstatat)(DIRECTORY, PATH, out, flags);
    if (at.is_packed) return SIZED(fill_stat)(out, &at.place.status);
    int is_of_descriptor = result == 0 && (!path || !path[0]);
    return is_of_descriptor ? SIZED(correct_stat)(directory, out) : result;
}

int SIZED_DEFINE(stat)(const char *path, struct SIZED(stat) *out) { return SIZED_OURS(fstatat)(AT_FDCWD, path, out, 0); }

int SIZED_DEFINE(lstat)(const char *path, struct SIZED(stat) *out) {
    return SIZED_OURS(fstatat)(AT_FDCWD, path, out, AT_SYMLINK_NOFOLLOW);
}

/* Directories */

static void *SIZED(read_real)(DIR *dir) { return SIZED_REAL(readdir)(dir); }

static size_t SIZED(entry_size)(const struct SIZED(dirent) *entry) {
    return offsetof(struct SIZED(dirent), d_name) + strlen(entry->d_name) + 1;
}

struct SIZED(dirent) *SIZED_DEFINE(readdir)(DIR *dir) {
    if (!IS_ACTIVE()) return SIZED(read_real)(dir);
    return ppf_internal_dir_read(dir, SIZED(read_real), offsetof(struct SIZED(dirent), d_name), IS_LARGE);
}

int EXPANDED(DEFINE, READDIR_R)(DIR *dir, struct SIZED(dirent) *into, struct SIZED(dirent) **result) {
    int errno_before = errno;
    errno = 0;
    struct SIZED(dirent) *entry = SIZED_OURS(readdir)(dir);
    int error = entry && strlen(entry->d_name) > NAME_MAX ? ENAMETOOLONG : errno;
    *result = entry && !error ? memcpy(into, entry, SIZED(entry_size)(entry)) : NULL;
    errno = errno_before;
    return error;
}

/* Does the work of scandir on `dir`, and closes it. */
static int SIZED(scan)(DIR *dir, struct SIZED(dirent) ***list, int (*keep)(const struct SIZED(dirent) *),
                       int (*compare)(const struct SIZED(dirent) **, const struct SIZED(dirent) **)) {
    struct SIZED(dirent) **entries = NULL;
    size_t count = 0, capacity = 0;
    int errno_before = errno;
    if (!dir) return -1;
    for (;;) {
        errno = 0;
        struct SIZED(dirent) *entry = SIZED_OURS(readdir)(dir);
        if (!entry) break;
        if (keep && !keep(entry)) continue;
        if (count == capacity) {
            capacity = capacity * 2 + 16;
            void *grown = realloc(entries, capacity * sizeof *entries);
            if (!grown) break;
            entries = grown;
        }
        size_t size = SIZED(entry_size)(entry);
        void *copy = malloc(size > entry->d_reclen ? size : entry->d_reclen);
        if (!copy) break;
        entries[count++] = memcpy(copy, entry, size);
    }
    int error = errno;
    OURS(closedir)(dir);
    if (error) {
        while (count > 0) free(entries[--count]);
        free(entries);
        errno = error;
        return -1;
    }
    if (compare && count > 1) qsort(entries, count, sizeof *entries, (int (*)(const void *, const void *))compare);
    *list = entries;
    errno = errno_before;
    return (int)count;
}

int SIZED_DEFINE(scandir)(const char *path, struct SIZED(dirent) ***list, int (*keep)(const struct SIZED(dirent) *),
                          int (*compare)(const struct SIZED(dirent) **, const struct SIZED(dirent) **)) {
    return SIZED(scan)(OURS(opendir)(path), list, keep, compare);
}

#ifdef __GLIBC__
#include "walks.h"

#include "fts.h"
#endif

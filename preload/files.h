/* The calls on paths that only Linux has, or that only older or fortified programs make. */

/* Opening. glibc ends a fortified program that creates a file without giving a mode. */

int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int directory, const char *path, int flags);
int __openat64_2(int directory, const char *path, int flags);

int __open_2(const char *path, int flags) { return needs_mode(flags) ? REAL(__open_2)(path, flags) : open(path, flags); }

int __open64_2(const char *path, int flags) {
    return needs_mode(flags) ? REAL(__open64_2)(path, flags) : open64(path, flags);
}

int __openat_2(int directory, const char *path, int flags) {
    return needs_mode(flags) ? REAL(__openat_2)(directory, path, flags) : openat(directory, path, flags);
}

int __openat64_2(int directory, const char *path, int flags) {
    return needs_mode(flags) ? REAL(__openat64_2)(directory, path, flags) : openat64(directory, path, flags);
}

TEMPORARY_FILE(mkostemps, (char *template, int suffix, int flags), suffix, ((char *)PATH, suffix, flags))
TEMPORARY_FILE(mkostemps64, (char *template, int suffix, int flags), suffix, ((char *)PATH, suffix, flags))

/* stat as it was before glibc 2.33. Every program passes the version that means today's structure. */

#define VERSIONED_STAT(suffix)                                                                                 \
    int __xstat##suffix(int version, const char *path, struct stat##suffix *out) {                             \
        return (void)version, stat##suffix(path, out);                                                         \
    }                                                                                                          \
    int __lxstat##suffix(int version, const char *path, struct stat##suffix *out) {                            \
        return (void)version, lstat##suffix(path, out);                                                        \
    }                                                                                                          \
    int __fxstat##suffix(int version, int descriptor, struct stat##suffix *out) {                              \
        return (void)version, fstat##suffix(descriptor, out);                                                  \
    }                                                                                                          \
    int __fxstatat##suffix(int version, int directory, const char *path, struct stat##suffix *out, int flags) { \
        return (void)version, fstatat##suffix(directory, path, out, flags);                                    \
    }
VERSIONED_STAT()
VERSIONED_STAT(64)

static int fill_statx(struct statx *out, const ppStat *packed) {
    *out = (struct statx){
        .stx_mask = STATX_BASIC_STATS,
        .stx_dev_major = major(packed->device),
        .stx_dev_minor = minor(packed->device),
        .stx_ino = packed->inode,
        .stx_mode = (uint16_t)packed->mode,
        .stx_nlink = 1,
        .stx_uid = geteuid(),
        .stx_gid = getegid(),
        .stx_size = (uint64_t)packed->size,
        .stx_blksize = 4096,
        .stx_blocks = (uint64_t)blocks_of(packed),
        .stx_atime = {.tv_sec = packed->atime, .tv_nsec = packed->atime_nsec},
        .stx_mtime = {.tv_sec = packed->mtime, .tv_nsec = packed->mtime_nsec},
        .stx_ctime = {.tv_sec = packed->ctime, .tv_nsec = packed->ctime_nsec},
    };
    return 0;
}

int statx(int directory, const char *path, int flags, unsigned mask, struct statx *out) {
    struct attempts at;
    ppStat packed;
    int result = -1;
    begin(&at, directory, path, LOOK, link_rule(flags));
    TRY_REAL(at, result < 0) result = REAL(statx)(DIRECTORY, PATH, flags, mask, out);
    if (at.is_packed) return fill_statx(out, &at.place.status);
    int is_of_descriptor = result == 0 && (!path || !path[0]);
    return is_of_descriptor && is_packed_descriptor(directory, out->stx_nlink, &packed) ? fill_statx(out, &packed) : result;
}

CHECK_ACCESS_CALL(euidaccess, (const char *path, int mode), AT_FDCWD, FOLLOW_LINK, (PATH, mode))
CHECK_ACCESS_CALL(eaccess, (const char *path, int mode), AT_FDCWD, FOLLOW_LINK, (PATH, mode))

char *canonicalize_file_name(const char *path) { return realpath(path, NULL); }

#define SCAN_AT(suffix)                                                                                          \
    int scandirat##suffix(int directory, const char *path, struct dirent##suffix ***list,                        \
                          int (*keep)(const struct dirent##suffix *),                                            \
                          int (*compare)(const struct dirent##suffix **, const struct dirent##suffix **)) {      \
        return scan##suffix(open_directory_at(directory, path), list, keep, compare);                            \
    }

static DIR *open_directory_at(int directory, const char *path) {
    int descriptor = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *dir = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!dir && descriptor >= 0) close(descriptor);
    return dir;
}
SCAN_AT()
SCAN_AT(64)

/* What is packed has no extended attributes. */

#define ATTRIBUTES(name, parameters, follows_link, arguments, if_packed) \
    ssize_t name parameters {                                            \
        struct attempts at;                                              \
        ssize_t result = -1;                                             \
        begin(&at, AT_FDCWD, path, LOOK, follows_link);                  \
        TRY_REAL(at, result < 0) result = REAL(name) arguments;          \
        return at.is_packed ? if_packed : result;                        \
    }

static ssize_t no_such_attribute(void) {
    errno = ENODATA;
    return -1;
}

ATTRIBUTES(getxattr, (const char *path, const char *name, void *value, size_t size), FOLLOW_LINK,
           (PATH, name, value, size), no_such_attribute())
ATTRIBUTES(lgetxattr, (const char *path, const char *name, void *value, size_t size), KEEP_LINK,
           (PATH, name, value, size), no_such_attribute())
ATTRIBUTES(listxattr, (const char *path, char *names, size_t size), FOLLOW_LINK, (PATH, names, size), 0)
ATTRIBUTES(llistxattr, (const char *path, char *names, size_t size), KEEP_LINK, (PATH, names, size), 0)

/* What is packed lies on the file system to which a write there would go. */

ON_PATH(statfs, (const char *path, struct statfs *out), AT_FDCWD, FIND_FILE_SYSTEM, FOLLOW_LINK, (PATH, out))
ON_PATH(statfs64, (const char *path, struct statfs64 *out), AT_FDCWD, FIND_FILE_SYSTEM, FOLLOW_LINK, (PATH, out))
ON_PATH(statvfs, (const char *path, struct statvfs *out), AT_FDCWD, FIND_FILE_SYSTEM, FOLLOW_LINK, (PATH, out))
ON_PATH(statvfs64, (const char *path, struct statvfs64 *out), AT_FDCWD, FIND_FILE_SYSTEM, FOLLOW_LINK, (PATH, out))

long pathconf(const char *path, int name) {
    struct attempts at;
    long result = -1;
    int failed = 1;
    begin(&at, AT_FDCWD, path, FIND_FILE_SYSTEM, FOLLOW_LINK);
    TRY_REAL(at, failed) {
        errno = 0;
        result = REAL(pathconf)(PATH, name);
        failed = result < 0 && errno != 0; /* otherwise -1 means that there is no limit */
    }
    return result;
}

/* Changing */

ON_PATH(lchmod, (const char *path, mode_t mode), AT_FDCWD, CHANGE, KEEP_LINK, (PATH, mode))
ON_PATH(fchmodat, (int directory, const char *path, mode_t mode, int flags), directory, CHANGE, link_rule(flags),
        (DIRECTORY, PATH, mode, flags))
ON_PATH(chown, (const char *path, uid_t user, gid_t group), AT_FDCWD, CHANGE, FOLLOW_LINK, (PATH, user, group))
ON_PATH(lchown, (const char *path, uid_t user, gid_t group), AT_FDCWD, CHANGE, KEEP_LINK, (PATH, user, group))
ON_PATH(fchownat, (int directory, const char *path, uid_t user, gid_t group, int flags), directory, CHANGE,
        link_rule(flags), (DIRECTORY, PATH, user, group, flags))
ON_PATH(lutimes, (const char *path, const struct timeval times[2]), AT_FDCWD, CHANGE, KEEP_LINK, (PATH, times))
ON_PATH(utimensat, (int directory, const char *path, const struct timespec times[2], int flags), directory, CHANGE,
        link_rule(flags), (DIRECTORY, PATH, times, flags))
ON_PATH(truncate, (const char *path, off_t size), AT_FDCWD, CHANGE, FOLLOW_LINK, (PATH, size))
ON_PATH(truncate64, (const char *path, off64_t size), AT_FDCWD, CHANGE, FOLLOW_LINK, (PATH, size))
ON_PATH(setxattr, (const char *path, const char *name, const void *value, size_t size, int flags), AT_FDCWD, CHANGE,
        FOLLOW_LINK, (PATH, name, value, size, flags))
ON_PATH(lsetxattr, (const char *path, const char *name, const void *value, size_t size, int flags), AT_FDCWD, CHANGE,
        KEEP_LINK, (PATH, name, value, size, flags))
ON_PATH(removexattr, (const char *path, const char *name), AT_FDCWD, CHANGE, FOLLOW_LINK, (PATH, name))
ON_PATH(lremovexattr, (const char *path, const char *name), AT_FDCWD, CHANGE, KEEP_LINK, (PATH, name))
ON_PATH(inotify_add_watch, (int watcher, const char *path, uint32_t mask), AT_FDCWD, CHANGE, FOLLOW_LINK,
        (watcher, PATH, mask))

/* Creating */

ON_PATH(symlinkat, (const char *target, int directory, const char *path), directory, CREATE, KEEP_LINK,
        (target, DIRECTORY, PATH))
ON_PATH(mkfifo, (const char *path, mode_t mode), AT_FDCWD, CREATE, KEEP_LINK, (PATH, mode))
ON_PATH(mkfifoat, (int directory, const char *path, mode_t mode), directory, CREATE, KEEP_LINK, (DIRECTORY, PATH, mode))
ON_PATH(mknod, (const char *path, mode_t mode, dev_t device), AT_FDCWD, CREATE, KEEP_LINK, (PATH, mode, device))
ON_PATH(mknodat, (int directory, const char *path, mode_t mode, dev_t device), directory, CREATE, KEEP_LINK,
        (DIRECTORY, PATH, mode, device))

ON_TWO_PATHS(linkat, (int old_directory, const char *old_path, int new_directory, const char *new_path, int flags),
             old_directory, CHANGE, flags & AT_SYMLINK_FOLLOW, new_directory, CREATE,
             (old.place.directory, old.place.path, new.place.directory, new.place.path, flags))

int link(const char *old_path, const char *new_path) { return linkat(AT_FDCWD, old_path, AT_FDCWD, new_path, 0); }

static enum purpose rename_target(unsigned flags) {
    if (flags & RENAME_EXCHANGE) return REMOVE;
    return flags & RENAME_NOREPLACE ? CREATE : REPLACE;
}

ON_TWO_PATHS(renameat2,
             (int old_directory, const char *old_path, int new_directory, const char *new_path, unsigned flags),
             old_directory, REMOVE, KEEP_LINK, new_directory, rename_target(flags),
             (old.place.directory, old.place.path, new.place.directory, new.place.path, flags))

/* glob, ftw and nftw, for sized.h. glibc's own make their calls inside the library, where nothing can rebind them.
 * They are C because the program's callbacks must run outside any call of ours. */

#if IS_LARGE
#define GLOB_RESULT glob64_t
#else
#define GLOB_RESULT glob_t

static void *open_for_glob(const char *path) { return OURS(opendir)(path); }
static void close_for_glob(void *dir) { OURS(closedir)(dir); }

/* The directories that a walk which follows links has entered, as a tree for tsearch. */
struct visited {
    uint64_t device, inode;
};

static int compare_visited(const void *a, const void *b) { return memcmp(a, b, sizeof(struct visited)); }

/* Gives 1 if the directory is new, 0 if it has been entered before, and -1 on failure. */
static int note_visit(void **tree, uint64_t device, uint64_t inode) {
    struct visited *visited = malloc(sizeof *visited);
    if (!visited) return -1;
    *visited = (struct visited){device, inode};
    struct visited **found = tsearch(visited, tree, compare_visited);
    if (found && *found == visited) return 1;
    free(visited);
    return found ? 0 : -1;
}

static int is_dots(const char *name) { return strcmp(name, ".") == 0 || strcmp(name, "..") == 0; }

/* Where the last name in `path` starts. */
static size_t base_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}
#endif

static struct SIZED(dirent) *SIZED(read_for_glob)(void *dir) { return SIZED_OURS(readdir)(dir); }

int SIZED_DEFINE(glob)(const char *pattern, int flags, int (*on_error)(const char *, int), GLOB_RESULT *found) {
    if (flags & GLOB_ALTDIRFUNC || !found || !IS_ACTIVE()) return SIZED_REAL(glob)(pattern, flags, on_error, found);
    found->gl_opendir = open_for_glob;
    found->gl_readdir = SIZED(read_for_glob);
    found->gl_closedir = close_for_glob;
    found->gl_stat = SIZED_OURS(stat);
    found->gl_lstat = SIZED_OURS(lstat);
    int result = SIZED_REAL(glob)(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
    found->gl_flags &= ~GLOB_ALTDIRFUNC;
    return result;
}
#undef GLOB_RESULT

struct SIZED(walk) {
    /* One of these is set: the first for nftw, the second for ftw. */
    int (*visit)(const char *, const struct SIZED(stat) *, int, struct FTW *);
    int (*visit_plainly)(const char *, const struct SIZED(stat) *, int);
    int flags;
    uint64_t device; /* of the top */
    void *visited;
};

static int SIZED(report)(struct SIZED(walk) *walk, const char *path, struct SIZED(stat) *status, int kind, int level) {
    struct FTW where = {(int)base_of(path), level};
    if (walk->visit) return walk->visit(path, status, kind, &where);
    return walk->visit_plainly(path, status, kind == FTW_SLN ? FTW_NS : kind);
}

static int SIZED(walk_one)(struct SIZED(walk) *walk, const char *path, int level);

/* Walks the `count` entries of the directory at `path`, until one gives a result. */
static int SIZED(walk_entries)(struct SIZED(walk) *walk, const char *path, struct SIZED(dirent) **entries, int count,
                               int level) {
    const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
    int result = 0;
    for (int i = 0; i < count && result == 0; i++) {
        const char *name = entries[i]->d_name;
        char *below;
        if (is_dots(name)) continue;
        if (asprintf(&below, "%s%s%s", path, separator, name) < 0) return -1;
        result = SIZED(walk_one)(walk, below, level + 1);
        free(below);
    }
    return walk->flags & FTW_ACTIONRETVAL && result == FTW_SKIP_SIBLINGS ? 0 : result;
}

/* Walks the directory that is `path` to the program, and `name` from the working directory. Its entries are read at
 * once, so the walk holds no descriptors. */
static int SIZED(walk_directory)(struct SIZED(walk) *walk, const char *path, const char *name,
                                 struct SIZED(stat) *status, int level) {
    struct SIZED(dirent) **entries;
    int count = SIZED_OURS(scandir)(name, &entries, NULL, NULL);
    if (count < 0) return errno == EACCES ? SIZED(report)(walk, path, status, FTW_DNR, level) : -1;

    int result = walk->flags & FTW_DEPTH ? 0 : SIZED(report)(walk, path, status, FTW_D, level);
    char *way_back = NULL;
    if (result == 0 && walk->flags & FTW_CHDIR) {
        way_back = ppgetcwd(NULL, 0);
        result = way_back ? ppchdir(name) : -1;
    }
    if (result == 0) result = SIZED(walk_entries)(walk, path, entries, count, level);
    if (result == 0 && walk->flags & FTW_DEPTH) result = SIZED(report)(walk, path, status, FTW_DP, level);
    if (way_back && ppchdir(way_back) != 0 && result == 0) result = -1;

    free(way_back);
    while (count > 0) free(entries[--count]);
    free(entries);
    return result;
}

static int SIZED(walk_one)(struct SIZED(walk) *walk, const char *path, int level) {
    const char *name = walk->flags & FTW_CHDIR && path[base_of(path)] ? path + base_of(path) : path;
    struct SIZED(stat) status;
    int result;
    if (SIZED_OURS(fstatat)(AT_FDCWD, name, &status, walk->flags & FTW_PHYS ? AT_SYMLINK_NOFOLLOW : 0) != 0) {
        int error = errno;
        if (error != EACCES && error != ENOENT) return -1;
        int is_dangling = SIZED_OURS(lstat)(name, &status) == 0 && S_ISLNK(status.st_mode);
        errno = error;
        if (level == 0 && !is_dangling) return -1;
        result = SIZED(report)(walk, path, &status, is_dangling ? FTW_SLN : FTW_NS, level);
    } else {
        if (level == 0) walk->device = status.st_dev;
        if (walk->flags & FTW_MOUNT && status.st_dev != walk->device) return 0;
        if (S_ISDIR(status.st_mode)) {
            int is_new = walk->flags & FTW_PHYS ? 1 : note_visit(&walk->visited, status.st_dev, status.st_ino);
            result = is_new == 1 ? SIZED(walk_directory)(walk, path, name, &status, level) : is_new;
        } else {
            result = SIZED(report)(walk, path, &status, S_ISLNK(status.st_mode) ? FTW_SL : FTW_F, level);
        }
    }
    return walk->flags & FTW_ACTIONRETVAL && result == FTW_SKIP_SUBTREE ? 0 : result;
}

/* Enters the directory that holds `path`. */
static int SIZED(enter_parent)(const char *path) {
    if (base_of(path) == 0) return 0;
    char *parent = strndup(path, base_of(path));
    int result = parent ? ppchdir(parent) : -1;
    free(parent);
    return result;
}

static int SIZED(walk_top)(struct SIZED(walk) *walk, const char *top) {
    size_t length = strlen(top);
    while (length > 1 && top[length - 1] == '/') length--;
    char *path = strndup(top, length), *way_back = NULL;
    int result = path ? 0 : -1;
    if (result == 0 && walk->flags & FTW_CHDIR) {
        way_back = ppgetcwd(NULL, 0);
        result = way_back ? SIZED(enter_parent)(path) : -1;
    }
    if (result == 0) result = SIZED(walk_one)(walk, path, 0);

    int error = errno;
    if (way_back) ppchdir(way_back);
    free(way_back);
    free(path);
    tdestroy(walk->visited, free);
    errno = error;
    return walk->flags & FTW_ACTIONRETVAL && result == FTW_SKIP_SIBLINGS ? 0 : result;
}

int SIZED_DEFINE(nftw)(const char *path, int (*visit)(const char *, const struct SIZED(stat) *, int, struct FTW *),
                       int descriptors, int flags) {
    struct SIZED(walk) walk = {.visit = visit, .flags = flags};
    return IS_ACTIVE() ? SIZED(walk_top)(&walk, path) : SIZED_REAL(nftw)(path, visit, descriptors, flags);
}

int SIZED_DEFINE(ftw)(const char *path, int (*visit)(const char *, const struct SIZED(stat) *, int), int descriptors) {
    struct SIZED(walk) walk = {.visit_plainly = visit};
    return IS_ACTIVE() ? SIZED(walk_top)(&walk, path) : SIZED_REAL(ftw)(path, visit, descriptors);
}

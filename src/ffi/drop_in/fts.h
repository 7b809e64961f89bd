/* fts, for sized.h. As with nftw, glibc's own makes its calls where nothing can rebind them. This one never changes the
 * working directory, as if FTS_NOCHDIR were set, which fts allows. */

#if IS_LARGE
#define WALK FTS64
#define NODE FTSENT64
#define FTS_NAME(name) fts64_##name
#else
#define WALK FTS
#define NODE FTSENT
#define FTS_NAME(name) fts_##name
#endif
#define FTS_DEFINE(name) EXPANDED(DEFINE, FTS_NAME(name))

/* Makes the node of `name` in `parent`. Its status and its path follow it in the same block. */
static NODE *SIZED(new_node)(NODE *parent, const char *name) {
    const char *above = parent && parent->fts_level >= FTS_ROOTLEVEL ? parent->fts_path : "";
    const char *separator = *above && above[strlen(above) - 1] != '/' ? "/" : "";
    size_t path_length = strlen(above) + strlen(separator) + strlen(name);
    size_t status_at = (sizeof(NODE) + strlen(name) + 15) / 16 * 16;
    if (path_length > USHRT_MAX) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    NODE *node = calloc(1, status_at + sizeof *node->fts_statp + path_length + 1);
    if (!node) return NULL;
    node->fts_statp = (void *)((char *)node + status_at);
    node->fts_path = node->fts_accpath = (char *)(node->fts_statp + 1);
    stpcpy(stpcpy(stpcpy(node->fts_path, above), separator), name);
    node->fts_pathlen = (unsigned short)path_length;
    strcpy((char *)node + offsetof(NODE, fts_name), name);
    node->fts_namelen = (unsigned short)strlen(name);
    node->fts_parent = parent;
    node->fts_level = parent ? (short)(parent->fts_level + 1) : FTS_ROOTPARENTLEVEL;
    node->fts_instr = FTS_NOINSTR;
    return node;
}

static void SIZED(free_nodes)(NODE *node) {
    while (node) {
        NODE *next = node->fts_link;
        free(node);
        node = next;
    }
}

/* Fills in the status of `node`, and gives its kind. */
static unsigned short SIZED(classify)(const WALK *walk, NODE *node, int follows_link) {
    struct SIZED(stat) *status = node->fts_statp;
    follows_link |= walk->fts_options & FTS_LOGICAL;
    if (SIZED_OURS(fstatat)(AT_FDCWD, node->fts_path, status, follows_link ? 0 : AT_SYMLINK_NOFOLLOW) != 0) {
        int error = errno;
        if (follows_link && SIZED_OURS(lstat)(node->fts_path, status) == 0) return FTS_SLNONE;
        node->fts_errno = error;
        memset(status, 0, sizeof *status);
        return FTS_NS;
    }
    if (S_ISLNK(status->st_mode)) return FTS_SL;
    if (!S_ISDIR(status->st_mode)) return S_ISREG(status->st_mode) ? FTS_F : FTS_DEFAULT;
    node->fts_dev = status->st_dev;
    node->fts_ino = status->st_ino;
    node->fts_nlink = status->st_nlink;
    if (node->fts_level > FTS_ROOTLEVEL && is_dots(node->fts_name)) return FTS_DOT;
    for (NODE *above = node->fts_parent; above->fts_level >= FTS_ROOTLEVEL; above = above->fts_parent) {
        if (above->fts_dev == node->fts_dev && above->fts_ino == node->fts_ino) {
            node->fts_cycle = above;
            return FTS_DC;
        }
    }
    return FTS_D;
}

/* Puts a list in the program's order. Without memory for that it stays as it is, as in glibc. */
static NODE *SIZED(sort_nodes)(const WALK *walk, NODE *first) {
    size_t count = 0;
    for (NODE *node = first; node; node = node->fts_link) count++;
    NODE **nodes = walk->fts_compar && count > 1 ? calloc(count + 1, sizeof *nodes) : NULL;
    if (!nodes) return first;
    for (size_t i = 0; i < count; i++, first = first->fts_link) nodes[i] = first;
    qsort(nodes, count, sizeof *nodes, walk->fts_compar);
    for (size_t i = 0; i < count; i++) nodes[i]->fts_link = nodes[i + 1];
    first = nodes[0];
    free(nodes);
    return first;
}

/* The entries of `directory`. If there are none, errno is 0 unless it could not be read. */
static NODE *SIZED(read_nodes)(const WALK *walk, NODE *directory) {
    DIR *dir = OURS(opendir)(directory->fts_path);
    if (!dir) return NULL;
    NODE *first = NULL, **end = &first;
    for (;;) {
        errno = 0;
        struct SIZED(dirent) *entry = SIZED_OURS(readdir)(dir);
        if (!entry) break;
        if (is_dots(entry->d_name) && !(walk->fts_options & FTS_SEEDOT)) continue;
        NODE *node = SIZED(new_node)(directory, entry->d_name);
        if (!node) break;
        int may_be_directory = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
        int needs_no_status = walk->fts_options & FTS_NOSTAT && walk->fts_options & FTS_PHYSICAL && !may_be_directory;
        node->fts_info = needs_no_status ? FTS_NSOK : SIZED(classify)(walk, node, 0);
        *end = node;
        end = &node->fts_link;
    }
    int error = errno;
    OURS(closedir)(dir);
    if (error) SIZED(free_nodes)(first);
    first = error ? NULL : SIZED(sort_nodes)(walk, first);
    errno = error;
    return first;
}

int FTS_DEFINE(close)(WALK *walk) {
    for (NODE *node = walk->fts_cur, *parent; node; node = parent) {
        parent = node->fts_parent;
        SIZED(free_nodes)(node);
    }
    SIZED(free_nodes)(walk->fts_child);
    free(walk);
    return 0;
}

WALK *FTS_DEFINE(open)(char *const *paths, int options, int (*compare)(const NODE **, const NODE **)) {
    if (options & ~FTS_OPTIONMASK) {
        errno = EINVAL;
        return NULL;
    }
    WALK *walk = calloc(1, sizeof *walk);
    if (!walk) return NULL;
    walk->fts_options = options | FTS_NOCHDIR;
    walk->fts_compar = (int (*)(const void *, const void *))compare;

    /* The walk starts at a node before the first root. The roots have a parent that is no file. */
    NODE *parent = walk->fts_cur = SIZED(new_node)(NULL, "");
    NODE *start = parent ? SIZED(new_node)(parent, "") : NULL;
    if (start) {
        start->fts_info = FTS_INIT;
        walk->fts_cur = start;
    }
    NODE *last = start;
    for (; last && *paths; paths++) {
        errno = ENOENT;
        last = last->fts_link = **paths ? SIZED(new_node)(parent, *paths) : NULL;
        if (last) last->fts_info = SIZED(classify)(walk, last, options & FTS_COMFOLLOW);
    }
    if (!last) {
        int error = errno;
        EXPANDED(OURS, FTS_NAME(close))(walk);
        errno = error;
        return NULL;
    }
    start->fts_link = SIZED(sort_nodes)(walk, start->fts_link);
    return walk;
}

/* Makes `node` the current one. */
static NODE *SIZED(arrive)(WALK *walk, NODE *node) {
    if (node->fts_instr == FTS_FOLLOW) {
        node->fts_info = SIZED(classify)(walk, node, 1);
        node->fts_instr = FTS_NOINSTR;
    }
    if (node->fts_level == FTS_ROOTLEVEL) {
        /* Until now a root has been named by its whole path. */
        const char *leaf = node->fts_path + base_of(node->fts_path);
        if (strcmp(node->fts_path, "/") != 0) strcpy((char *)node + offsetof(NODE, fts_name), leaf);
        node->fts_namelen = (unsigned short)strlen((char *)node + offsetof(NODE, fts_name));
        walk->fts_dev = node->fts_dev;
    }
    walk->fts_path = node->fts_path;
    return walk->fts_cur = node;
}

/* Goes on from a directory that has just been given for the first time. */
static NODE *SIZED(descend)(WALK *walk, NODE *directory, int is_skipped) {
    NODE *entries = walk->fts_child;
    walk->fts_child = NULL;
    directory->fts_info = FTS_DP;
    if (is_skipped || (walk->fts_options & FTS_XDEV && directory->fts_dev != walk->fts_dev)) {
        SIZED(free_nodes)(entries);
        return directory;
    }
    if (!entries) entries = SIZED(read_nodes)(walk, directory);
    if (entries) return SIZED(arrive)(walk, entries);
    directory->fts_errno = errno;
    if (errno) directory->fts_info = FTS_DNR;
    return directory;
}

NODE *FTS_DEFINE(read)(WALK *walk) {
    NODE *node = walk->fts_cur;
    if (!node) return NULL;
    int instruction = node->fts_instr;
    node->fts_instr = FTS_NOINSTR;
    int is_link = node->fts_info == FTS_SL || node->fts_info == FTS_SLNONE;
    if (instruction == FTS_AGAIN || (instruction == FTS_FOLLOW && is_link)) {
        node->fts_info = SIZED(classify)(walk, node, instruction == FTS_FOLLOW);
        return node;
    }
    if (node->fts_info == FTS_D) return SIZED(descend)(walk, node, instruction == FTS_SKIP);

    NODE *parent = node->fts_parent;
    do {
        NODE *next = node->fts_link;
        free(node);
        node = next;
    } while (node && node->fts_level > FTS_ROOTLEVEL && node->fts_instr == FTS_SKIP);
    if (node) return SIZED(arrive)(walk, node);
    if (parent->fts_level == FTS_ROOTPARENTLEVEL) {
        free(parent);
        errno = 0;
        return walk->fts_cur = NULL;
    }
    parent->fts_info = FTS_DP;
    walk->fts_path = parent->fts_path;
    return walk->fts_cur = parent;
}

NODE *FTS_DEFINE(children)(WALK *walk, int instruction) {
    NODE *node = walk->fts_cur;
    errno = instruction == 0 || instruction == FTS_NAMEONLY ? 0 : EINVAL;
    if (errno || !node) return NULL;
    if (node->fts_info == FTS_INIT) return node->fts_link;
    if (node->fts_info != FTS_D) return NULL;
    SIZED(free_nodes)(walk->fts_child);
    return walk->fts_child = SIZED(read_nodes)(walk, node);
}

/* fts_set only writes to the node, so glibc's own serves. */

#undef WALK
#undef NODE
#undef FTS_NAME
#undef FTS_DEFINE

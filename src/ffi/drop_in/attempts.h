/* How a call on a path is made: first as it was given, since a real file always wins, and then where the merged tree
 * says. A call that the C library can answer by itself allocates nothing and takes no lock. */

struct attempts {
    struct place place;
    enum { BEFORE_FIRST, AFTER_FIRST, AFTER_LAST } stage;
    int is_packed;
    int errno_before;
};

enum { KEEP_LINK, FOLLOW_LINK };

/* Runs the statement after it for each real path that is worth a try. The statement makes the call on
 * at.place.directory and at.place.path; `failed` says whether that went wrong, and is true beforehand. */
#define TRY_REAL(at, failed) while (next_attempt(&(at), (failed)))

static inline int is_absent(int error) { return error == ENOENT || error == ENOTDIR; }

static inline int link_rule(int flags) { return flags & AT_SYMLINK_NOFOLLOW ? KEEP_LINK : FOLLOW_LINK; }

/* Whether the C library would take `path` for a placeholder or for what lies above it. Below one it finds nothing. */
static inline int would_mislead(int directory, const char *path) {
    if (path[0] != '.') return 0;
    while (path[0] == '/' || (path[0] == '.' && (path[1] == '/' || path[1] == 0))) path++;
    int climbs = path[0] == '.' && path[1] == '.' && (path[2] == '/' || path[2] == 0);
    if (path[0] != 0 && !climbs) return 0;
    return IS_ACTIVE() && ppf_internal_is_placeholder(directory);
}

/* Whether the merged tree is to be asked about `path`. Allocators read /sys and /proc/sys with their locks held. */
static inline int may_ask(const char *path) {
    return path && path[0] && strncmp(path, "/sys/", 5) != 0 && strncmp(path, "/proc/sys/", 10) != 0 && IS_ACTIVE();
}

/* Creating goes to the merged tree first, since a packed file of that name may forbid it. */
static inline int creates(const struct place *place) {
    return place->purpose == CREATE || place->purpose == REPLACE || (place->purpose == OPEN && place->flags & O_CREAT);
}

static inline void begin(struct attempts *at, int directory, const char *path, enum purpose purpose, int follows_link) {
    at->place.directory = directory;
    at->place.path = path;
    at->place.purpose = purpose;
    at->place.follows_link = follows_link;
    at->place.flags = 0;
    at->place.refusal = 0;
    at->place.found = NULL;
    at->stage = BEFORE_FIRST;
    at->is_packed = 0;
    at->errno_before = errno;
}

/* Asks the merged tree, and says whether there is a real path to try. */
static int ask(struct attempts *at) {
    struct place *place = &at->place;
    at->stage = AFTER_LAST;
    switch (may_ask(place->path) ? ppf_internal_find(place) : AS_GIVEN) {
    case AS_GIVEN:
        return !place->refusal;
    case ELSEWHERE:
        place->directory = AT_FDCWD;
        place->path = place->found;
        return 1;
    case PACKED:
        at->is_packed = 1;
        errno = at->errno_before;
        return 0;
    default:
        return 0;
    }
}

static inline void finish(struct attempts *at, int failed) {
    struct place *place = &at->place;
    int error = failed ? errno : at->errno_before;
    if (!failed && (creates(place) || place->purpose == REMOVE) && may_ask(place->path))
        ppf_internal_changed(place->directory, place->path);
    if (place->found) free(place->found);
    errno = error;
}

static inline int next_attempt(struct attempts *at, int failed) {
    struct place *place = &at->place;
    if (at->stage == BEFORE_FIRST) {
        if (place->path && (creates(place) || would_mislead(place->directory, place->path))) return ask(at);
        at->stage = AFTER_FIRST;
        return 1;
    }
    if (at->stage == AFTER_FIRST && failed && is_absent(errno)) {
        place->refusal = errno;
        return ask(at);
    }
    finish(at, failed);
    return 0;
}

/* Defines a call on one path that gives -1 on failure. `arguments` are the C library's, and use DIRECTORY and PATH. */
#define ON_PATH(name, parameters, directory, purpose, follows_link, arguments) \
    int DEFINE(name) parameters {                                              \
        struct attempts at;                                                    \
        int result = -1;                                                       \
        begin(&at, directory, path, purpose, follows_link);                    \
        TRY_REAL(at, result < 0) result = REAL(name) arguments;                \
        return result;                                                         \
    }
#define DIRECTORY at.place.directory
#define PATH at.place.path

/* Defines a call that gives a new name to what has an old one. Nothing is made for the new name unless the old exists.
 * `arguments` use old.place and new.place. */
#define ON_TWO_PATHS(name, parameters, old_directory, old_purpose, follows_link, new_directory, new_purpose, arguments) \
    int DEFINE(name) parameters {                                                                                     \
        struct attempts old, new;                                                                                     \
        int result = -1;                                                                                              \
        begin(&old, old_directory, old_path, old_purpose, follows_link);                                              \
        begin(&new, new_directory, new_path, new_purpose, KEEP_LINK);                                                 \
        if (!ask(&old)) return -1;                                                                                    \
        TRY_REAL(new, result < 0) result = REAL(name) arguments;                                                      \
        finish(&old, result < 0);                                                                                     \
        return result;                                                                                                \
    }

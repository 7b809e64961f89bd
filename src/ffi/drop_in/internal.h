/* What the Rust files in this folder offer to the C files. */

/* What a call does with a path. */
enum purpose {
    LOOK,             /* reads its status; a packed one is described */
    CHECK_ACCESS,     /* access, with `flags` as the mode */
    FIND_FILE_SYSTEM, /* statfs, which goes to the nearest real directory */
    OPEN,             /* open, with `flags` */
    CHANGE,           /* changes it; a packed one gives EROFS */
    REMOVE,           /* removes it; a packed one gives EROFS */
    CREATE,           /* creates it, and a packed file gives EEXIST */
    REPLACE           /* creates or replaces it */
};

enum answer {
    FAILED = -1, /* errno says why */
    AS_GIVEN,    /* only the path as it was given can be meant */
    ELSEWHERE,   /* the real path is in `found` */
    PACKED
};

/* A path on its way through a call. */
struct place {
    int directory;
    const char *path;
    enum purpose purpose;
    int follows_link;
    int flags;
    int refusal;    /* the errno with which the C library has refused the path, or 0 */
    char *found;    /* from malloc */
    int descriptor; /* of what is packed, for OPEN */
    ppStat status;  /* of what is packed, for LOOK */
};

enum answer ppf_internal_find(struct place *place);
int ppf_internal_is_placeholder(int directory);
void ppf_internal_changed(int directory, const char *path);

#ifndef _MSC_VER
int ppf_internal_dir_opened(DIR *dir, const char *path);
DIR *ppf_internal_dir_open(const char *path);
int ppf_internal_dir_take_over(DIR *dir, const char *path);
void *ppf_internal_dir_read(DIR *dir, void *(*read_real)(DIR *), size_t name_offset, int large);
long ppf_internal_dir_tell(DIR *dir);
int ppf_internal_dir_seek(DIR *dir, long position);
void ppf_internal_dir_closed(DIR *dir);
#endif

/* Linux only. */

struct program {
    char *path;     /* from malloc: the real program, or a script's interpreter */
    char *argument; /* from malloc: what follows the interpreter in a script's first line, or NULL */
    int is_script;
    int copy; /* the descriptor of a member's copy, or -1 */
};

int ppf_internal_is_inside(void);
int ppf_internal_malloc_is_plain(void);
int ppf_internal_describe(int descriptor, ppStat *out);
char *ppf_internal_packed_in_link(const char *text, size_t length);
int ppf_internal_program(const char *path, struct program *found);
char *ppf_internal_library(const char *path);

/* Windows only. */

int ppf_internal_open_utf8(const char *path, int flags, int mode);

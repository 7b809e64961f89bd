/* Prints what glob, scandir, nftw and fts find in data/, in an order that no file system decides. It knows nothing of ppfile. */
#define _GNU_SOURCE
#include <dirent.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *sorted;
static int flags;

static int show(const char *path, const struct stat *status, int kind, struct FTW *where) {
    char here[PATH_MAX];
    long size = kind == FTW_F ? (long)status->st_size : 0;
    fprintf(sorted, "%d %s %d %ld %d %d %s\n", flags, path, kind, size, where->base, where->level, getcwd(here, sizeof here));
    return flags & FTW_ACTIONRETVAL && strcmp(path + where->base, "deep") == 0 ? FTW_SKIP_SUBTREE : 0;
}

static int show_plainly(const char *path, const struct stat *status, int kind) {
    fprintf(sorted, "ftw %s %d %d\n", path, kind, S_ISDIR(status->st_mode));
    return 0;
}

static int stop(const char *path, const struct stat *status, int kind, struct FTW *where) {
    (void)path, (void)status, (void)kind;
    return where->level == 1 ? 7 : 0;
}

static int by_name(const FTSENT **a, const FTSENT **b) { return strcmp((*a)->fts_name, (*b)->fts_name); }

static void walk_with_fts(int options) {
    char *paths[] = {"data/title.txt", "data/rooms", "data/absent", "data/empty/", NULL};
    FTS *walk = fts_open(paths, options, by_name);
    for (FTSENT *root = fts_children(walk, 0); root; root = root->fts_link) printf("root %s\n", root->fts_name);
    for (FTSENT *node; (node = fts_read(walk));) {
        /* On the way back up, glibc adds or drops a final slash. */
        const char *path = node->fts_info == FTS_DP ? "-" : node->fts_path;
        printf("%d %s '%s' %d %d %d\n", options, path, node->fts_name, node->fts_info, node->fts_level, node->fts_errno);
        if (node->fts_info == FTS_F) printf("readable: %d\n", access(node->fts_accpath, R_OK) == 0);
        if (node->fts_info == FTS_SL) fts_set(walk, node, FTS_FOLLOW);
        if (strcmp(node->fts_name, "deep") != 0 || node->fts_info != FTS_D) continue;
        for (FTSENT *child = fts_children(walk, 0); child; child = child->fts_link) printf("child %s\n", child->fts_name);
        if (options & FTS_SEEDOT) fts_set(walk, node, FTS_SKIP);
    }
    fts_close(walk);
}

int main(void) {
    glob_t found;
    if (glob("data/*/{*.txt,deep}", GLOB_BRACE | GLOB_MARK, NULL, &found) != 0) return 1;
    for (size_t i = 0; i < found.gl_pathc; i++) puts(found.gl_pathv[i]);
    globfree(&found);

    struct dirent **entries;
    int count = scandir("data/rooms", &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) printf("%s %d\n", entries[i]->d_name, entries[i]->d_type);

    printf("%d\n", nftw("data", stop, 4, 0));
    printf("%d\n", nftw("data/absent", stop, 4, 0));

    /* A link that leads nowhere, and one that leads back. */
    if (symlink("absent", "data/rooms/dangling") != 0 || symlink("..", "data/rooms/deep/back") != 0) return 1;
    walk_with_fts(FTS_PHYSICAL);
    walk_with_fts(FTS_LOGICAL);
    walk_with_fts(FTS_PHYSICAL | FTS_NOCHDIR | FTS_SEEDOT);
    fflush(stdout);

    sorted = popen("sort", "w");
    const int all_flags[] = {0, FTW_PHYS, FTW_DEPTH, FTW_PHYS | FTW_CHDIR, FTW_PHYS | FTW_CHDIR | FTW_DEPTH, FTW_ACTIONRETVAL};
    for (size_t i = 0; i < sizeof all_flags / sizeof *all_flags; i++) {
        flags = all_flags[i];
        if (nftw("data/rooms/", show, 4, flags) != 0) return 1;
    }
    if (ftw("data/rooms", show_plainly, 4) != 0) return 1;
    return pclose(sorted);
}

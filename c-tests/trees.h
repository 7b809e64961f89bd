/* What the tests of trees share. */
#ifndef TREES_H
#define TREES_H

#include "check.h"

#define TREE_HOLDS(tree, path, text) CHECK(reads(ppf_tree_fopen(tree, path, "rb"), text))
#define TREE_REFUSES(tree, path, number) FAILS(ppf_tree_fopen(tree, path, "rb"), NULL, number)

static inline void mount_in_front(ppTree *tree, const char *path, const char *point) {
    CHECK(ppf_tree_mount(tree, path, NULL, point, PPF_MOUNT_FRONT) == 0);
}

static inline void write_text(ppTree *tree, const char *path, const char *mode, const char *text) {
    ppFile *file = ppf_tree_fopen(tree, path, mode);
    CHECK(file);
    CHECK(ppfputs(text, file) >= 0);
    CHECK(ppfclose(file) == 0);
}

/* Whether the sorted names in a tree's directory, with spaces between them, are `expected`. */
static inline int tree_lists(ppTree *tree, const char *path, const char *expected) {
    char names[16][64];
    char all[1100] = "";
    size_t count = 0;
    ppDir *dir = ppf_tree_opendir(tree, path);
    CHECK(dir);
    for (const char *name; count < 16 && (name = ppf_next_name(dir, NULL));)
        snprintf(names[count++], 64, "%.63s", name);
    CHECK(ppclosedir(dir) == 0);
    qsort(names, count, sizeof names[0], by_name);
    for (size_t index = 0; index < count; index++) {
        if (index > 0) strcat(all, " ");
        strcat(all, names[index]);
    }
    if (!same(all, expected)) printf("%s lists: %s\n", path, all);
    return same(all, expected);
}

#endif

/* No name leaves a private tree, whether it is read, examined, listed, written or removed. */
/* Valgrind prints a warning for openat2, which confines a directory. */
/* test-not: valgrind */
#include "trees.h"

#ifndef _WIN32
#include <pthread.h>
#include <stdatomic.h>
#endif

static ppTree *tree;

static void is_refused(const char *path) {
    ppStat status;
    TREE_REFUSES(tree, path, EACCES);
    FAILS(ppf_tree_open_stdio(tree, path, "rb"), NULL, EACCES);
    FAILS(ppf_tree_load(tree, path), NULL, EACCES);
    FAILS(ppf_tree_stat(tree, path, &status), -1, EACCES);
    FAILS(ppf_tree_opendir(tree, path), NULL, EACCES);
    FAILS(ppf_tree_which(tree, path, NULL, 0), -1, EACCES);
    FAILS(ppf_tree_fopen(tree, path, "wb"), NULL, EACCES);
    FAILS(ppf_tree_fopen(tree, path, "ab"), NULL, EACCES);
    FAILS(ppf_tree_fopen(tree, path, "r+b"), NULL, EACCES);
    FAILS(ppf_tree_mkdir(tree, path), -1, EACCES);
}

static void cannot_be_removed_either(const char *path) {
    is_refused(path);
    FAILS(ppf_tree_remove(tree, path), -1, EACCES);
}

static void names_stay_inside(void) {
    cannot_be_removed_either("../outside/secret");
    cannot_be_removed_either("/../outside/secret");
    cannot_be_removed_either("d/../../outside/secret");
    cannot_be_removed_either("../outside/new");
    cannot_be_removed_either("../inside/a");
    cannot_be_removed_either("..");
    cannot_be_removed_either("C:/outside/secret");

    int was_on = ppf_tree_set_dos_paths(tree, 1);
    cannot_be_removed_either("..\\OUTSIDE\\SECRET");
    cannot_be_removed_either("C:\\outside\\secret");
    ppf_tree_set_dos_paths(tree, was_on);

    FAILS(ppf_tree_mount(tree, "inside", "../outside", NULL, PPF_MOUNT_FRONT), -1, EACCES);
    FAILS(ppf_tree_mount(tree, "inside", NULL, "../above", PPF_MOUNT_FRONT), -1, EACCES);
}

static void an_absolute_path_starts_at_the_root(const char *secret) {
    CHECK(ppf_tree_fopen(tree, secret, "rb") == NULL);
    CHECK(ppf_tree_fopen(tree, secret, "wb") == NULL);
    CHECK(ppf_tree_remove(tree, secret) == -1);
    TREE_HOLDS(tree, "/a", "inside");
}

#ifndef _WIN32
static void links_stay_inside(const char *secret) {
    CHECK(symlink("../outside/secret", "inside/relative") == 0);
    CHECK(symlink(secret, "inside/absolute") == 0);
    CHECK(symlink("../outside/new", "inside/dangling") == 0);
    CHECK(symlink("../../outside", "inside/d/directory") == 0);
    CHECK(symlink("../a", "inside/d/harmless") == 0);
    is_refused("relative");
    is_refused("absolute");
    is_refused("dangling");
    is_refused("d/directory");
    cannot_be_removed_either("d/directory/secret");
    cannot_be_removed_either("d/directory/new");
    FAILS(ppf_tree_mount(tree, "inside", "d/directory", NULL, PPF_MOUNT_FRONT), -1, EACCES);
    TREE_HOLDS(tree, "d/harmless", "inside");

    /* A link cannot leave the folder that is mounted, either. */
    CHECK(ppf_tree_mount(tree, "inside", "d", "folder", PPF_MOUNT_FRONT) == 0);
    TREE_REFUSES(tree, "folder/harmless", EACCES);

    /* Removing a link removes only the link. */
    CHECK(ppf_tree_remove(tree, "relative") == 0);
    CHECK(ppf_tree_remove(tree, "d/directory") == 0);
}

static void a_fifo_makes_no_call_wait(void) {
    CHECK(mkfifo("inside/fifo", 0600) == 0);
    CHECK(ppf_tree_fopen(tree, "fifo", "rb") == NULL);
    FAILS(ppf_tree_fopen(tree, "fifo", "wb"), NULL, EACCES);
}

static atomic_int swaps_left = 1000;

/* Makes "inside/swapped" a directory and a link to the outside in turn. */
static void *swap(void *unused) {
    for (; swaps_left > 0; swaps_left--) {
        CHECK(rename("inside/directory", "inside/swapped") == 0);
        CHECK(rename("inside/swapped", "inside/directory") == 0);
        CHECK(rename("inside/link", "inside/swapped") == 0);
        CHECK(rename("inside/swapped", "inside/link") == 0);
    }
    return unused;
}

static void a_link_that_is_swapped_in_leads_nowhere(void) {
    pthread_t thread;
    put("inside/directory/secret", "harmless");
    CHECK(symlink("../outside", "inside/link") == 0);
    CHECK(pthread_create(&thread, NULL, swap, NULL) == 0);
    for (int round = 0; swaps_left > 0 && round < 20000; round++) {
        ppFile *file = ppf_tree_fopen(tree, "swapped/secret", "rb");
        if (file) CHECK(reads(file, "harmless"));
        file = ppf_tree_fopen(tree, "swapped/new", "wb");
        if (file) CHECK(ppfclose(file) == 0);
    }
    CHECK(pthread_join(thread, NULL) == 0);
}
#endif

int main(void) {
    char secret[1024];
    CHECK(getcwd(secret, sizeof secret - 16));
    strcat(secret, "/outside/secret");
    put("outside/secret", "secret");
    put("inside/a", "inside");
    put("inside/d/b", "inside");

    tree = ppf_tree_new();
    mount_in_front(tree, "inside", NULL);
    CHECK(ppf_tree_set_write_dir(tree, "inside") == 0);
    names_stay_inside();
    an_absolute_path_starts_at_the_root(secret);
#ifndef _WIN32
    links_stay_inside(secret);
    a_fifo_makes_no_call_wait();
    a_link_that_is_swapped_in_leads_nowhere();
#endif
    ppf_tree_free(tree);

    HOLDS("outside/secret", "secret");
    CHECK(lists("outside", ". .. secret"));
    return 0;
}

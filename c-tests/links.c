/* Symbolic links lead into archives and out of them, and no chain of them exhausts a small stack. */
/* test-only: unix */
#include "check.h"

#include <pthread.h>

static void a_link_reaches_what_is_packed_below_its_target(void) {
    make_archive("data.tre", "en/a.txt", "hello", "lang/own.txt", "own", NULL);
    CHECK(mkdir("data", 0777) == 0);
    CHECK(mkdir("data/en", 0777) == 0);
    CHECK(symlink("en", "data/lang") == 0);
    HOLDS("data/lang/a.txt", "hello");
    HOLDS("data/lang/own.txt", "own");
    CHECK(lists("data/lang", ". .. a.txt own.txt"));
}

static void an_archive_can_be_a_link(void) {
    CHECK(mkdir("store", 0777) == 0);
    make_archive("store/one", "x", "one", NULL);
    make_archive("store/two", "x", "two", NULL);
    CHECK(symlink("store/current", "linked.tre") == 0);
    CHECK(symlink("one", "store/current") == 0);
    settle();
    for (int i = 0; i < 300; i++) HOLDS("linked/x", "one");
    CHECK(remove("store/current") == 0);
    CHECK(symlink("two", "store/current") == 0);
    HOLDS("linked/x", "two");
}

static void a_link_back_through_a_mount_ends(void) {
    CHECK(mkdir("mod", 0777) == 0);
    CHECK(symlink("../point/l/../x", "mod/l") == 0);
    CHECK(ppf_mount("mod", "point") == 0);
    FAILS(ppfopen("point/l", "rb"), NULL, ELOOP);
}

static void a_long_chain_is_followed(void) {
    char name[32];
    char target[32] = "data/en";
    for (int i = 0; i < 38; i++) {
        snprintf(name, sizeof name, "chain%d", i);
        CHECK(symlink(target, name) == 0);
        strcpy(target, name);
    }
    HOLDS("chain37/a.txt", "hello");
}

static void a_deep_path_is_walked(void) {
    static char path[4000] = "data/";
    while (strlen(path) < sizeof path - 10) strcat(path, "d/");
    ABSENT(strcat(path, "x"));
    ppf_refresh();
}

static void *run_all(void *unused) {
    a_link_reaches_what_is_packed_below_its_target();
    an_archive_can_be_a_link();
    a_link_back_through_a_mount_ends();
    a_long_chain_is_followed();
    a_deep_path_is_walked();
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_attr_t small_stack;
    CHECK(pthread_attr_init(&small_stack) == 0);
    /* Some systems allow no stack this small, and keep their usual size. */
    (void)pthread_attr_setstacksize(&small_stack, 64 << 10);
    CHECK(pthread_create(&thread, &small_stack, run_all, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    return 0;
}

/* After many opens, Linux's change reports take over from stat. These are the changes that they do not cover. */
/* test-only: linux */
/* test-not: qemu */
#include "check.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>

/* Opens `path` often enough for the library to turn to change reports. */
static void warm_up(const char *path, const char *text) {
    settle();
    for (int i = 0; i < 500; i++) HOLDS(path, text);
}

/* Runs `test` in a child process, and waits for it to pass. */
static void in_child(void (*test)(void)) {
    int status;
    pid_t child = fork();
    if (child == 0) {
        test();
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

static void chdir_counts(void) {
    CHECK(mkdir("other", 0777) == 0);
    copy("two", "other/data.tre");
    warm_up("data/x", "one");
    CHECK(chdir("other") == 0);
    HOLDS("data/x", "two");
    CHECK(chdir("..") == 0);
    HOLDS("data/x", "one");
}

static void renaming_a_directory_above_counts(void) {
    put("top/middle/filler", "");
    copy("one", "top/middle/data.tre");
    warm_up("top/middle/data/x", "one");
    CHECK(rename("top", "moved") == 0);
    ABSENT("top/middle/data/x");
    HOLDS("moved/middle/data/x", "one");
}

static void writing_through_another_name_counts(void) {
    CHECK(link("data.tre", "other/hard-link") == 0);
    warm_up("data/x", "one");
    copy("two", "other/hard-link");
    HOLDS("data/x", "two");
    copy("one", "data.tre");
}

static void writing_through_a_mapping_counts(void) {
    size_t size;
    unsigned char *bytes = slurp("two", &size);
    warm_up("data/x", "one");
    int descriptor = open("data.tre", O_RDWR);
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    CHECK(mapping != MAP_FAILED);
    HOLDS("data/x", "one");
    memcpy(mapping, bytes, size);
    HOLDS("data/x", "two");
    CHECK(munmap(mapping, size) == 0);
    CHECK(close(descriptor) == 0);
    copy("one", "data.tre");
    free(bytes);
}

static void make_a_real_file_and_see_it(void) {
    put("data/x", "real");
    HOLDS("data/x", "real");
}

static int has_forked;

static void warm_up_during_the_first_fork(void) {
    if (has_forked) return;
    has_forked = 1;
    warm_up("data/x", "one");
}

/* The child must not take the parent's report of the new file out of their shared queue. That holds even if the reports
 * start once fork has begun, as they can on another thread. */
static void parent_and_child_each_see_a_change(void) {
    CHECK(pthread_atfork(warm_up_during_the_first_fork, NULL, NULL) == 0);
    in_child(make_a_real_file_and_see_it);
    HOLDS("data/x", "real");
    CHECK(remove("data/x") == 0);
    CHECK(rmdir("data") == 0);
}

/* The host's new descriptors get the numbers that ours had. Like ours, they have no news. */
static void closing_all_descriptors_loses_no_change(void) {
    enum { COUNT = 24 };
    warm_up("data/x", "one");
    for (int number = 3; number < 3 + COUNT; number++) close(number);
    for (int number = 3; number < 3 + COUNT; number++) CHECK(epoll_create1(0) == number);
    put("data/x", "real");
    HOLDS("data/x", "real");
    CHECK(remove("data/x") == 0);
    CHECK(rmdir("data") == 0);
    warm_up("data/x", "one");
    for (int number = 3; number < 3 + COUNT; number++) CHECK(close(number) == 0);
}

static void mounting_a_file_system_counts(void) {
    /* This takes rights that a user may not have. */
    if (unshare(CLONE_NEWNS) != 0 || mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL) != 0) return;
    warm_up("other/data/x", "two");
    CHECK(mount("moved/middle", "other", "none", MS_BIND, NULL) == 0);
    HOLDS("other/data/x", "one");
}

static void changing_the_root_counts(void) {
    put("other/ppfile-inside/x", "inside");
    for (int i = 0; i < 500; i++) ABSENT("/ppfile-inside/x");
    /* This takes rights that a user may not have. */
    if (chroot("other") != 0) return;
    HOLDS("/ppfile-inside/x", "inside");
}

int main(void) {
    make_archive("one", "x", "one", NULL);
    make_archive("two", "x", "two", NULL);
    copy("one", "data.tre");
    parent_and_child_each_see_a_change();
    chdir_counts();
    renaming_a_directory_above_counts();
    writing_through_another_name_counts();
    writing_through_a_mapping_counts();
    in_child(closing_all_descriptors_loses_no_change);
    in_child(mounting_a_file_system_counts);
    in_child(changing_the_root_counts);
    return 0;
}

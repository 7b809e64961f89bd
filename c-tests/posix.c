/* Links, special files, permissions, descriptors and fork. */
/* test-only: unix */
#include "check.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

static void links_behave_as_for_fopen(void) {
    put("store/dir/loose", "loose");
    make_archive("store/dir.tre", "a", "a", "sub/b", "b", NULL);
    make_archive("store/one.tre", "x", "one", NULL);
    make_archive("store/two.tre", "x", "two", NULL);
    CHECK(symlink("store/dir", "alias") == 0);
    CHECK(symlink("store/dir/sub", "inside") == 0);
    CHECK(symlink("store/dir/a", "leaf") == 0);
    CHECK(symlink("store/one.tre", "current") == 0);
    CHECK(symlink("current", "data.tre") == 0);
    FAILS(ppfopen("leaf", "a"), NULL, EROFS);
    CHECK(symlink("store/one/../../circle", "circle") == 0);
    for (int round = 0; round < 2; round++, settle()) {
        HOLDS("alias/a", "a");
        HOLDS("alias/../one/x", "one");
        HOLDS("inside/b", "b");
        HOLDS("inside/../a", "a");
        HOLDS("leaf", "a");
        HOLDS("data/x", "one");
        FAILS(ppfopen("circle", "rb"), NULL, ELOOP);
    }
    HOLDS("data/x", "one");
    CHECK(remove("current") == 0);
    CHECK(symlink("store/two.tre", "current") == 0);
    HOLDS("data/x", "two");
}

static void odd_neighbours(void) {
    CHECK(mkfifo("pipe.aaa", 0666) == 0);
    CHECK(mkfifo("pipe.tre", 0666) == 0);
    make_archive("pipe.zzz", "x", "x", NULL);
    HOLDS("pipe/x", "x");
    FAILS(ppf_mount("pipe.tre", "m"), -1, EINVAL);
    put("program", "an executable beside its archive");
    make_archive("program.tre", "x", "x", NULL);
    HOLDS("program/x", "x");
    FAILS(ppfopen("program/y", "rb"), NULL, ENOTDIR);
    make_archive("shadow.tre", "x", "packed", NULL);
    put("shadow/x/y", "y");
    ppFile *dir = ppfopen("shadow/x", "rb");
    FAILS(ppfgetc(dir), EOF, EISDIR);
    CHECK(ppfclose(dir) == 0);
}

static void in_child(void (*work)(void)) {
    int status;
    pid_t child = fork();
    if (child == 0) {
        work();
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

static void as_an_ordinary_user(void) {
    CHECK(geteuid() != 0 || setuid(12345) == 0);
    FAILS(ppfopen("closed/x", "rb"), NULL, EACCES);
    HOLDS("private/x", "x");
    /* In a directory that cannot be listed, what has an exact name is still found. */
    for (int round = 0; round < 2; round++, settle()) {
        ppStat status;
        HOLDS("blind/pack/x", "x");
        HOLDS("blind/link", "x");
        CHECK(ppstat("blind/pack", &status) == 0);
        CHECK(status.type == PPF_DIRECTORY);
    }
    ppf_set_dos_paths(1);
    HOLDS("BLIND\\Sub\\LOOSE", "loose");
}

static void permissions(void) {
    make_archive("closed.tre", "x", "packed", NULL);
    make_archive("private.zzz", "x", "x", NULL);
    put("closed/x", "loose");
    put("private.txt", "not for us");
    CHECK(chmod("closed/x", 0) == 0);
    CHECK(chmod("private.txt", 0) == 0);
    CHECK(chmod(".", 0755) == 0);
    put("blind/Sub/loose", "loose");
    make_archive("blind/pack.tre", "x", "x", NULL);
    CHECK(symlink("pack/x", "blind/link") == 0);
    CHECK(chmod("blind", 0311) == 0);
    in_child(as_an_ordinary_user);
    CHECK(chmod("blind", 0755) == 0);
    if (geteuid() != 0) return; /* only root can give a file away */
    CHECK(mkdir("public", 0777) == 0);
    CHECK(chmod("public", 01777) == 0);
    make_archive("public/data.tre", "x", "planted", NULL);
    settle();
    HOLDS("public/data/x", "planted");
    CHECK(chown("public/data.tre", 12345, 12345) == 0);
    ABSENT("public/data/x");
}

static ppFile *inherited;

static void read_inherited(void) {
    static unsigned char bytes[300000];
    CHECK(ppfread(bytes, 1, sizeof bytes, inherited) == sizeof bytes - 1);
    CHECK(is_pattern(bytes, 1, sizeof bytes - 1));
}

static void children_read_for_themselves(void) {
    put_pattern("forked/big", 300000);
    pack("fork.tre", "forked", PPF_PACK_STORE);
    inherited = ppfopen("fork/big", "rb");
    CHECK(ppfgetc(inherited) == pattern(0));
    for (int i = 0; i < 4; i++) {
        if (fork() == 0) {
            read_inherited();
            _exit(0);
        }
    }
    for (int i = 0, status; i < 4; i++) CHECK(wait(&status) > 0 && status == 0);
    read_inherited();
    CHECK(ppfclose(inherited) == 0);
}

static void few_descriptors(void) {
    static ppFile *files[5000];
    char name[32];
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = 64;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    make_archive("many.tre", "x", "x", NULL);
    for (int i = 0; i < 5000; i++) CHECK((files[i] = ppfopen("many/x", "rb")));
    for (int i = 0; i < 5000; i++) CHECK(reads(files[i], "x"));
    for (int i = 0; i < 100; i++) {
        snprintf(name, sizeof name, "level%d.tre", i);
        copy("many.tre", name);
    }
    for (int i = 0; i < 100; i++) {
        snprintf(name, sizeof name, "level%d/x", i);
        HOLDS(name, "x");
    }
}

/* As a daemon does. What we cached must neither be read nor closed under its new owner. */
static void host_closes_our_descriptors(void) {
    make_archive("daemon.tre", "x", "x", NULL);
    settle();
    HOLDS("daemon/x", "x");
    struct stat ours, found;
    int taken = -1;
    CHECK(stat("daemon.tre", &ours) == 0);
    for (int number = 3; number < 256; number++)
        if (fstat(number, &found) == 0 && found.st_ino == ours.st_ino) taken = number;
    CHECK(taken >= 0);
    CHECK(fcntl(taken, F_GETFD) == FD_CLOEXEC);
    CHECK(dup2(open("program", O_RDONLY), taken) == taken);
    HOLDS("daemon/x", "x");
    CHECK(fcntl(taken, F_GETFD) == 0);
}

int main(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
    links_behave_as_for_fopen();
    odd_neighbours();
    permissions();
    children_read_for_themselves();
    in_child(few_descriptors);
    in_child(host_closes_our_descriptors);
    return 0;
}

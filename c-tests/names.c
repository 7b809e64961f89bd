/* The "pp" calls that change the working directory and names, and listings of real directories. */
#include "check.h"

static int is_real(const char *path) {
    struct stat status;
    return stat(path, &status) == 0;
}

static void changing_names(void) {
    make_archive("save.tre", "old/slot", "old", "spare/x", "x", NULL);
    FAILS(ppremove("save/old/slot"), -1, EROFS);
    SAYS("save/old/slot");
    FAILS(ppunlink("save/old/slot"), -1, EROFS);
    FAILS(pprmdir("save/old"), -1, EROFS);
    FAILS(pprename("save/old/slot", "slot"), -1, EROFS);
    FAILS(ppunlink("save/absent"), -1, ENOENT);
    FAILS(ppmkdir("save/old/slot", 0777), -1, EEXIST);
    FAILS(ppmkdir(NULL, 0777), -1, EINVAL);
    CHECK(!is_real("save"));

    put("slot.tmp", "new");
    CHECK(pprename("slot.tmp", "save/old/slot") == 0);
    HOLDS("save/old/slot", "new");
    CHECK(ppunlink("save/old/slot") == 0);
    HOLDS("save/old/slot", "old");

    CHECK(ppmkdir("save/spare/new", 0777) == 0);
    FAILS(ppmkdir("save/spare/new", 0777), -1, EEXIST);
    CHECK(is_real("save/spare/new"));
    CHECK(ppremove("save/spare/new") == 0);
    CHECK(pprmdir("save/spare") == 0);
    HOLDS("save/spare/x", "x");
}

static void a_mounted_directory_is_read_only(void) {
    put("mod/x", "x");
    CHECK(ppf_mount("mod", "game") == 0);
    FAILS(ppunlink("game/x"), -1, EROFS);
    FAILS(pprename("game/x", "y"), -1, EROFS);
    put("y", "y");
    CHECK(pprename("y", "game/x") == 0);
    HOLDS("mod/x", "x");
    HOLDS("game/x", "y");
}

static void working_directory(void) {
    char here[4096];
    make_archive("world.tre", "north/cave", "cave", NULL);
    FAILS(ppchdir("world/absent"), -1, ENOENT);
    FAILS(ppchdir(""), -1, ENOENT);
    char *north = pprealpath("world/north/../north/.", NULL);
    CHECK(north);
    CHECK(ppchdir("world/north") == 0);
    CHECK(same(pprealpath(".", here), north));
    CHECK(strstr(ppgetcwd(here, sizeof here), "north"));
    FAILS(ppgetcwd(here, 3), NULL, ERANGE);
    FAILS(ppgetcwd(here, 0), NULL, EINVAL);
    HOLDS("cave", "cave");
    CHECK(lists(".", ". .. cave"));
    CHECK(ppchdir("../..") == 0);
#ifdef __linux__
    CHECK(!is_real("world"));
#endif
    free(north);
}

static void a_sealed_tree_sees_its_own_changes(void) {
    make_archive("sealed.tre", "x", "packed", NULL);
    put("new", "real");
    ppf_seal(1);
    HOLDS("sealed/x", "packed");
    CHECK(pprename("new", "sealed/x") == 0);
    HOLDS("sealed/x", "real");
    CHECK(ppunlink("sealed/x") == 0);
    HOLDS("sealed/x", "packed");
    CHECK(ppchdir("sealed") == 0);
    HOLDS("x", "packed");
    CHECK(ppchdir("..") == 0);
    ppf_seal(0);
}

static void a_large_real_directory_is_listed_whole(void) {
    enum { FILES = 600 };
    char path[256];
    for (int i = 0; i < FILES; i++) {
        snprintf(path, sizeof path, "large/%0120d.txt", i);
        put(path, "");
    }
    int sum = 0, directories = 0, is_directory;
    ppDir *dir = ppopendir("large");
    for (const char *name; (name = ppf_next_name(dir, &is_directory));) {
        sum += atoi(name);
        directories += is_directory;
    }
    CHECK(sum == FILES * (FILES - 1) / 2);
    CHECK(directories == 2);
    CHECK(ppclosedir(dir) == 0);
}

int main(void) {
    a_large_real_directory_is_listed_whole();
    changing_names();
    a_mounted_directory_is_read_only();
    working_directory();
    a_sealed_tree_sees_its_own_changes();
    return 0;
}

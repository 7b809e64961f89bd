/* Mounts, archives inside archives, and DOS paths. */
#include "check.h"

static void later_mounts_win(void) {
    make_archive("data.tre", "a", "found", "b", "found", "c", "found", "d", "found", NULL);
    make_archive("patch.bin", "a", "patch", "b", "patch", "c", "patch", NULL);
    put("mod/a", "mod"), put("mod/b", "mod"), put("data/a", "real");
    make_archive("mod/maps.tre", "one", "map", NULL);
    CHECK(ppf_mount("patch.bin", "data") == 0 && ppf_mount("mod", "./data/") == 0);
    for (int round = 0; round < 2; round++, settle()) {
        HOLDS("data/a", "real");
        HOLDS("data/b", "mod");
        HOLDS("data/c", "patch");
        HOLDS("data/d", "found");
        HOLDS("data/maps/one", "map");
        CHECK(lists("data", ". .. a b c d maps maps.tre"));
    }
    CHECK(chdir("mod") == 0);
    HOLDS("../data/c", "patch");
    ppFile *open = ppfopen("../data/c", "rb");
    CHECK(ppf_unmount("patch.bin") == 0 && chdir("..") == 0 && ppf_unmount("mod") == 0 && reads(open, "patch"));
    HOLDS("data/b", "found");
    FAILS(ppf_unmount("mod"), -1, ENOENT);
    FAILS(ppf_mount("absent.tre", "x"), -1, ENOENT);
    FAILS(ppf_mount("mod/a", "x"), -1, EINVAL);
    SAYS("mod/a");
}

static void any_directory_can_be_the_point(void) {
    ppStat status;
    CHECK(ppf_mount("patch.bin", "x/y/z") == 0 && ppf_mount("patch.bin", "/ppfile-nowhere") == 0);
    HOLDS("x/y/z/a", "patch");
    HOLDS("/ppfile-nowhere/a", "patch");
    CHECK(ppstat("x/y", &status) == 0 && status.type == PPF_DIRECTORY && lists("x", ". .. y") && lists("x/y/z", ". .. a b c"));
    CHECK(ppf_mount("patch.bin", NULL) == 0);
    HOLDS("c", "patch");
    CHECK(ppf_unmount("patch.bin") == 0);
    ABSENT("c");
    ABSENT("x/y/z/a");
}

static int released;

static void release(void *block) { released++, free(block); }

static void memory_is_released_after_its_last_use(void) {
    size_t size;
    unsigned char *block = slurp("patch.bin", &size);
    CHECK(ppf_mount_memory("built in", block, size, "memory", release) == 0);
    ppFile *file = ppfopen("memory/b", "rb");
    CHECK(ppf_unmount("built in") == 0 && released == 0 && reads(file, "patch") && released == 1);
    FAILS(ppf_mount_memory("junk", calloc(100, 1), 100, "memory", release), -1, EINVAL);
    CHECK(released == 2);
}

static void archives_nest(void) {
    char path[64] = "n/";
    put("box/own", "own"), put("box/n/both", "outer");
    make_archive("box/n.tre", "x", "core", "both", "inner", NULL);
    pack("n.tre", "box", PPF_PACK_DEFAULT);
    HOLDS("n/n/x", "core");
    HOLDS("n/n/both", "outer");
    CHECK(lists("n/n", ". .. both x") && ppf_mount("n/n.tre", "inner") == 0 && ppf_mount("n/n", "part") == 0);
    HOLDS("inner/both", "inner");
    HOLDS("part/both", "outer");
    for (int depth = 2; depth <= 5; depth++) {
        copy("n.tre", "box/n.tre");
        pack("n.tre", "box", PPF_PACK_DEFAULT);
        char member[80];
        snprintf(member, sizeof member, "%sn/x", strcat(path, "n/"));
        if (depth <= 4)
            HOLDS(member, "core");
        else
            FAILS(ppfopen(member, "rb"), NULL, ELOOP);
    }
}

static void dos_paths(void) {
    put("GAME/Loose.TXT", "loose"), put("GAME/art/OVER.PNG", "override");
    make_archive("GAME/Art.TRE", "Title.png", "title", "over.png", "packed", NULL);
#ifndef _WIN32
    make_archive("twins.tre", "a", "lower", "A", "upper", "\xc3\x89t\xc3\xa9", "summer", NULL);
    put("two/a", "lower"), put("two/A", "upper"), put("TWO/b", "b");
    ABSENT("game\\loose.txt");
    CHECK(ppf_set_dos_paths(1) == 0);
    CHECK(holds("TWINS/a", "lower") && holds("TWINS/A", "upper") && holds("two/a", "lower") && holds("Two/A", "upper"));
    HOLDS("twins/\xc3\xa9T\xc3\x89", "summer");
    HOLDS("two/B", "b");
    CHECK(mkdir("Two", 0777) == 0); /* an empty spelling hides no other */
    HOLDS("Two/B", "b");
#endif
    for (int round = 0; round < 2; round++, settle()) {
        HOLDS("game\\loose.txt", "loose");
        HOLDS("game\\ART\\TITLE.PNG", "title");
        HOLDS("game/art/over.png", "override");
        HOLDS("DATA\\D", "found");
        ABSENT("game\\art\\none");
        CHECK(lists("game\\ART", ". .. OVER.PNG Title.png"));
    }
    ppFile *file = ppfopen("game\\LOOSE.txt", "ab");
    CHECK(file && ppfputs("r", file) >= 0 && ppfclose(file) == 0 && holds("GAME/Loose.TXT", "looser"));
#ifndef _WIN32
    make_archive("mod.tre", "Maps/One", "1", NULL);
    CHECK(ppf_mount("mod.tre", "modded") == 0);
    HOLDS("modded/MAPS/ONE", "1");
    CHECK(ppf_set_dos_paths(0) == 1);
    ABSENT("modded/MAPS/ONE");
    HOLDS("modded/Maps/One", "1");
    ABSENT("GAME/art/TITLE.PNG");
#endif
}

int main(void) {
    later_mounts_win();
    any_directory_can_be_the_point();
    memory_is_released_after_its_last_use();
    archives_nest();
    dos_paths();
    return 0;
}

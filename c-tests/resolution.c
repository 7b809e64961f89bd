/* Which file a path means. */
#include "check.h"

static void a_real_file_wins(void) {
    put("data/textures/wall/01.png", "loose 1");
    make_archive("data/textures.tre", "wall/01.png", "packed 1", "wall/02.png", "packed 2", "floor/a.png", "a", NULL);
    for (int round = 0; round < 4; round++) {
        errno = EDOM;
        HOLDS("data/textures/wall/01.png", "loose 1");
        HOLDS("data/textures/wall/02.png", "packed 2");
        CHECK(errno == EDOM);
        ABSENT("data/textures/wall/03.png");
        SAYS("data/textures/wall/03.png");
        CHECK(lists("data/textures", ". .. floor wall") && lists("data/textures/wall/", ". .. 01.png 02.png"));
        if (round == 1) CHECK(rename("data/textures.tre", "data/textures.anything") == 0);
        settle();
    }
}

static void status_sees_the_same_tree(void) {
    ppStat status;
    CHECK(ppstat("data/textures/wall/01.png", &status) == 0 && status.size == 7 && status.flags == 0);
    CHECK(ppstat("data/textures/wall/02.png", &status) == 0 && status.size == 8 && status.type == PPF_FILE);
    CHECK(status.flags == (PPF_PACKED | PPF_COMPRESSED) && status.mtime > 1000000000);
    CHECK(ppstat("data/textures/floor", &status) == 0 && status.type == PPF_DIRECTORY && S_ISDIR(status.mode));
    CHECK(ppaccess("data/textures/floor/a.png", R_OK) == 0);
    FAILS(ppaccess("data/textures/floor/a.png", W_OK), -1, EROFS);
    FAILS(ppaccess("data/textures/floor/b.png", F_OK), -1, ENOENT);
    make_archive("only.tre", "a", "a", NULL);
    CHECK(ppstat("only", &status) == 0 && status.type == PPF_DIRECTORY && lists("only", ". .. a"));
    CHECK(mkdir("shelf", 0777) == 0);
    make_archive("shelf/book.tre", "page", "p", NULL);
    CHECK(lists("shelf", ". .. book book.tre"));
}

static void deeper_archives_come_first(void) {
    CHECK(mkdir("deep", 0777) == 0);
    make_archive("deep.tre", "a/x", "outer", "a/y", "outer y", NULL);
    make_archive("deep/a.tre", "x", "inner", NULL);
    HOLDS("deep/a/x", "inner");
    HOLDS("deep/a/y", "outer y");
    make_archive("a.b.c", "x", "dots", NULL);
    HOLDS("a.b/x", "dots");
    ABSENT("a/x");
}

static void one_archive_serves_a_stem(void) {
    put("stem.aaa", "not an archive");
    make_archive("stem.bak", "old", "bak", "both", "bak", NULL);
    make_archive("stem.new", "new", "new", "both", "new", NULL);
    HOLDS("stem/both", "bak");
    ABSENT("stem/new");
    make_archive("stem.tre", "both", "tre", NULL);
    HOLDS("stem/both", "tre");
    ABSENT("stem/old");
}

/* An empty ZIP has nothing but its end record. */
static void usual_suffixes_win_and_downloads_do_not_count(void) {
    static const char empty_zip[22] = "PK\5\6";
    make_archive("kept.bak", "a", "backup", NULL);
    HOLDS("kept/a", "backup");
    put_bytes("kept.zip", empty_zip, sizeof empty_zip);
    ABSENT("kept/a");
    put("half.part", "PK\3\4 and then the download stopped, long before the end of the archive");
    ABSENT("half/a");
    copy("half.part", "half.zip");
    FAILS(ppfopen("half/a", "rb"), NULL, EIO);
}

static void a_packed_directory_blocks_no_file(void) {
    const char *names[] = {"for-w", "for-a", "for-wx"};
    for (int i = 0; i < 3; i++) {
        char archive[32];
        snprintf(archive, sizeof archive, "%s.tre", names[i]);
        make_archive(archive, "a", "a", NULL);
        ppFile *file = ppfopen(names[i], names[i] + strlen("for-"));
        CHECK(file);
        CHECK(ppfclose(file) == 0);
        HOLDS(names[i], "");
    }
}

static void spellings(void) {
    char here[512], path[1024];
    make_archive("game.tre", "maps/one", "1", "top", "t", NULL);
    put("beside", "b");
    HOLDS("./game//maps/./one", "1");
    HOLDS("game/maps/../top", "t");
    HOLDS("game/maps/../../beside", "b");
    HOLDS("data/../game/top", "t");
    CHECK(getcwd(here, sizeof here));
    snprintf(path, sizeof path, "%s/game/maps/one", here);
    HOLDS(path, "1");
    CHECK(chdir("deep") == 0);
    HOLDS("a/x", "inner");
    HOLDS("../game/top", "t");
    ABSENT("game/top");
    CHECK(chdir("../data/textures/wall") == 0);
    HOLDS("02.png", "packed 2");
    CHECK(chdir(here) == 0);
#ifndef _WIN32
    ABSENT("game/nowhere/../top");
    ABSENT("game/TOP");
    FAILS(ppfopen("game/top/", "rb"), NULL, ENOTDIR);
    FAILS(ppfopen("game/top/x", "rb"), NULL, ENOTDIR);
    FAILS(ppfopen("game/top/../top", "rb"), NULL, ENOTDIR);
    FAILS(ppopendir("game/top"), NULL, ENOTDIR);
    ppFile *dir = ppfopen("game/maps", "rb");
    FAILS(ppfgetc(dir), EOF, EISDIR);
    CHECK(ppferror(dir) && ppfclose(dir) == 0);
#endif
}

static void writing_never_loses_packed_content(void) {
    make_archive("save.tre", "slots/one", "packed", NULL);
    FAILS(ppfopen("save/slots/one", "r+"), NULL, EROFS);
    FAILS(ppfopen("save/slots/one", "a"), NULL, EROFS);
    FAILS(ppfopen("save/slots/one", "wx"), NULL, EEXIST);
    FAILS(ppfopen("save/slots", "r+"), NULL, EISDIR);
    FAILS(ppfopen("save/other/one", "w"), NULL, ENOENT);
    FAILS(ppfopen("save/slots/two", "r+"), NULL, ENOENT);
    const char *modes[] = {"w", "a", "r+"};
    for (int i = 0; i < 3; i++) {
        ppFile *beside = ppfopen("save/slots/../../beside", modes[i]);
        CHECK(beside && ppfclose(beside) == 0 && access("beside", F_OK) == 0);
    }
    CHECK(access("save", F_OK) != 0);
    ppFile *file = ppfopen("save/slots/one", "wb");
    CHECK(file && ppfputs("new", file) >= 0 && ppfclose(file) == 0);
    file = ppfopen("save/slots/one", "ab");
    CHECK(file && ppfprintf(file, "%d", 2) == 1 && ppfclose(file) == 0);
    HOLDS("save/slots/one", "new2");
}

static void damage_is_not_absence(void) {
    make_archive("upper.tre", "a/x", "lower layer", NULL);
    CHECK(mkdir("upper", 0777) == 0);
    make_archive("whole", "x", "x", NULL);
    size_t size;
    unsigned char *bytes = slurp("whole", &size);
    put_bytes("upper/a.tre", bytes, 100);
    free(bytes);
    FAILS(ppfopen("upper/a/x", "rb"), NULL, EIO);
    SAYS("a.tre");
}

static void the_header_can_be_read(void) {
    const char *metadata[] = {"name", "Cave", "version", "1.2", "copyright", "(c)", "level", "9", NULL};
    ppPackOptions options = packing(PPF_PACK_DEFAULT);
    options.metadata = metadata;
    put("cave/x", "x");
    CHECK(ppf_pack("about.tre", "cave", &options) == 0);
    ppInfo *info = ppf_info_open("about.tre");
    CHECK(same(ppf_info_get(info, "name"), "Cave") && same(ppf_info_get(info, "level"), "9"));
    CHECK(same(ppf_info_key(info, 0), "format") && same(ppf_info_key(info, 7), "level") && !ppf_info_key(info, 8));
    ppf_info_close(info);
    metadata[0] = "requires", metadata[1] = "99.0";
    CHECK(ppf_pack("about.tre", "cave", &options) == 0);
    FAILS(ppfopen("about/x", "rb"), NULL, ENOTSUP);
    SAYS("requires ppfile 99.0.0");
}

int main(void) {
    a_real_file_wins();
    status_sees_the_same_tree();
    deeper_archives_come_first();
    one_archive_serves_a_stem();
    usual_suffixes_win_and_downloads_do_not_count();
    a_packed_directory_blocks_no_file();
    spellings();
    writing_never_loses_packed_content();
    damage_is_not_absence();
    the_header_can_be_read();
    return 0;
}

/* The resources of a TADS game and of a Blorb. tests/tads.rs holds every name against the original loaders' answers. */
#include "check.h"

static void copy_set(char **argv, const char *from, const char *to) {
    char name[64];
    snprintf(name, sizeof name, "tads/set/%s", from);
    copy(fixture(argv, name), to);
}

static void layers(void) {
    ResInfo info;
    ResSet *set = res_set_open("game/game.t3", NULL);
    CHECK(res_lookup(set, "note.TXT", &info) == 0);
    CHECK(info.layer == RES_LAYER_RESOURCE_FILE);
    CHECK(info.file_number == 9);
    CHECK(res_lookup(set, "loose.ogg", &info) == 0);
    CHECK(info.layer == RES_LAYER_LOOSE);
    CHECK(info.media_type == RES_MEDIA_OGG_VORBIS);
    CHECK(info.is_direct);
    CHECK(info.offset == 0);
    CHECK(info.size == 5);
    CHECK(holds(info.container, "loose"));
    CHECK(res_lookup(set, "rooms/cave.png", &info) == 0);
    CHECK(info.layer == RES_LAYER_GAME);
    CHECK(info.media_type == RES_MEDIA_PNG);

    /* As an old interpreter reads it, after a chdir. */
    char direct[79], opened[80];
    CHECK(chdir("game") == 0);
    CHECK(info.is_direct);
    CHECK(info.size == 79);
    FILE *container = fopen(info.container, "rb");
    CHECK(fseek(container, (long)info.offset, SEEK_SET) == 0);
    CHECK(fread(direct, 1, 79, container) == 79);
    CHECK(fclose(container) == 0);
    CHECK(reads(res_fopen(set, "loose.ogg"), "loose"));
    CHECK(chdir("..") == 0);
    ppFile *file = res_fopen(set, "Rooms/Cave.PNG");

    CHECK(res_count(set) == 11);
    CHECK(same(res_at(set, 0), "GameInfo.txt"));
    CHECK(!res_at(set, 11));
    CHECK(res_game_info(set, "name"));
    CHECK(!res_game_info(set, "Nonsense"));
    CHECK(same(res_cover_art(set), ".system/CoverArt.png"));
    FAILS(res_lookup(set, "absent.png", NULL), -1, ENOENT);
    FAILS(res_acquire(set, "title.png"), -1, ENOTSUP);
    const char *refused[] = {
        "../outside", "a/../../outside", "..\\outside", "/etc/passwd", "C:\\x", "\\x", "http://x/y", "file:x",
    };
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        FAILS(res_fopen(set, refused[i]), NULL, EACCES);
        SAYS("refused");
    }
    res_set_close(set);
    CHECK(ppfread(opened, 1, 80, file) == 79);
    CHECK(memcmp(direct, opened, 79) == 0);
    CHECK(ppfclose(file) == 0);
}

static void options_move_the_search(char **argv) {
    ResInfo info;
    ResOptions options;
    memset(&options, 0, sizeof options);
    options.resource_dir = "elsewhere";
    options.loose_dir = "root";
    copy_set(argv, "game.3r0", "elsewhere/game.3R0");
    put("root/other.txt", "other");
    ResSet *set = res_set_open("game/game.t3", &options);
    CHECK(res_lookup(set, "note.txt", &info) == 0);
    CHECK(info.file_number == 0);
    CHECK(reads(res_fopen(set, "other.txt"), "other"));
    FAILS(res_lookup(set, "loose.ogg", NULL), -1, ENOENT);
    res_set_close(set);
    put("elsewhere/game.3r5", "T3-image\r\n\x1a");
    FAILS(res_set_open("game/game.t3", &options), NULL, EIO);
    SAYS("game.3r5");
}

static void a_game_in_an_archive(void) {
    ResInfo info;
    pack("packed.tre", "game", PPF_PACK_DEFAULT);
    ResSet *set = res_set_open("packed/game.t3", NULL);
    CHECK(res_lookup(set, "note.txt", &info) == 0);
    CHECK(info.file_number == 9);
    CHECK(!info.is_direct);
    CHECK(res_lookup(set, "loose.ogg", &info) == 0);
    CHECK(!info.is_direct);
    CHECK(reads(res_fopen(set, "loose.ogg"), "loose"));
    res_set_close(set);
}

static void a_bundle_is_an_ordinary_archive(char **argv) {
    ppStat status;
    copy_set(argv, "game.gam", "story.gam");
    CHECK(ppstat("story/Rooms/Deep/pit.png", &status) == 0);
    CHECK(status.size == 82);
    CHECK(lists("story/Rooms", ". .. Cave.PNG Deep"));
    settle();
    ppFile *file = ppfopen("story/note.txt", "rb");
    damage("story.gam", -100, 90);
    FAILS(ppfgetc(file), EOF, EIO);
    CHECK(ppfclose(file) == 0);
}

static void a_blorb_answers_the_same_calls(void) {
    static const char blorb[] = "FORM\0\0\0\x34IFRS"
                                "RIdx\0\0\0\x10\0\0\0\1Pict\0\0\0\7\0\0\0\x24"
                                "PNG \0\0\0\3png\0"
                                "Fspc\0\0\0\4\0\0\0\7";
    put_bytes("tale.gblorb", blorb, sizeof blorb - 1);
    ResInfo info;
    ResSet *set = res_set_open("tale.gblorb", NULL);
    CHECK(same(res_cover_art(set), "Pict/7"));
    CHECK(res_lookup(set, "Pict/7", &info) == 0);
    CHECK(info.offset == 44);
    CHECK(info.size == 3);
    CHECK(info.media_type == RES_MEDIA_PNG);
    CHECK(reads(res_fopen(set, "Pict/7"), "png"));
    FAILS(res_game_info(set, "Name"), NULL, ENOENT);
    FAILS(res_acquire(set, "Pict/7"), -1, ENOTSUP);
    res_set_close(set);
    HOLDS("tale/Pict/7", "png");
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    copy_set(argv, "game.t3", "game/game.t3");
    copy_set(argv, "game.3r0", "game/game.3r0");
    copy_set(argv, "game.3r1", "game/game.3r9");
    put("game/loose.ogg", "loose");
    put("game/note.txt", "never seen");
    put("outside", "outside");
    layers();
    options_move_the_search(argv);
    a_game_in_an_archive();
    a_bundle_is_an_ordinary_archive(argv);
    a_blorb_answers_the_same_calls();
    return 0;
}

/* A TADS game's resources. tests/tads.rs holds every name against the original loaders' answers. */
#include "check.h"

static void copy_set(char **argv, const char *from, const char *to) {
    char name[64];
    snprintf(name, sizeof name, "tads/set/%s", from);
    copy(fixture(argv, name), to);
}

static void layers(void) {
    ResInfo info;
    ResSet *set = res_set_open("game/game.t3", NULL);
    CHECK(res_lookup(set, "note.TXT", &info) == 0 && info.layer == RES_LAYER_RESOURCE_FILE && info.file_number == 9);
    CHECK(res_lookup(set, "loose.ogg", &info) == 0 && info.layer == RES_LAYER_LOOSE && info.media_type == RES_MEDIA_OGG_VORBIS);
    CHECK(info.is_direct && info.offset == 0 && info.size == 5 && holds(info.container, "loose"));
    CHECK(res_lookup(set, "rooms/cave.png", &info) == 0 && info.layer == RES_LAYER_GAME && info.media_type == RES_MEDIA_PNG);

    /* As an old interpreter reads it, after a chdir. */
    char direct[79], opened[80];
    CHECK(chdir("game") == 0 && info.is_direct && info.size == 79);
    FILE *container = fopen(info.container, "rb");
    CHECK(fseek(container, (long)info.offset, SEEK_SET) == 0 && fread(direct, 1, 79, container) == 79 && fclose(container) == 0);
    CHECK(reads(res_fopen(set, "loose.ogg"), "loose") && chdir("..") == 0);
    ppFile *file = res_fopen(set, "Rooms/Cave.PNG");

    CHECK(res_count(set) == 11 && same(res_at(set, 0), "GameInfo.txt") && !res_at(set, 11));
    CHECK(res_game_info(set, "name") && !res_game_info(set, "Nonsense") && same(res_cover_art(set), ".system/CoverArt.png"));
    FAILS(res_lookup(set, "absent.png", NULL), -1, ENOENT);
    FAILS(res_acquire(set, "title.png"), -1, ENOTSUP);
    const char *refused[] = {"../outside", "a/../../outside", "..\\outside", "/etc/passwd", "C:\\x", "\\x", "http://x/y", "file:x"};
    for (int i = 0; i < 8; i++) {
        FAILS(res_fopen(set, refused[i]), NULL, EACCES);
        SAYS("refused");
    }
    res_set_close(set);
    CHECK(ppfread(opened, 1, 80, file) == 79 && memcmp(direct, opened, 79) == 0 && ppfclose(file) == 0);
}

static void options_move_the_search(char **argv) {
    ResInfo info;
    ResOptions options;
    memset(&options, 0, sizeof options);
    options.resource_dir = "elsewhere", options.loose_dir = "root";
    copy_set(argv, "game.3r0", "elsewhere/game.3R0");
    put("root/other.txt", "other");
    ResSet *set = res_set_open("game/game.t3", &options);
    CHECK(res_lookup(set, "note.txt", &info) == 0 && info.file_number == 0 && reads(res_fopen(set, "other.txt"), "other"));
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
    CHECK(res_lookup(set, "note.txt", &info) == 0 && info.file_number == 9 && !info.is_direct);
    CHECK(res_lookup(set, "loose.ogg", &info) == 0 && !info.is_direct && reads(res_fopen(set, "loose.ogg"), "loose"));
    res_set_close(set);
}

static void a_bundle_is_an_ordinary_archive(char **argv) {
    ppStat status;
    copy_set(argv, "game.gam", "story.gam");
    CHECK(ppstat("story/Rooms/Deep/pit.png", &status) == 0 && status.size == 82 && lists("story/Rooms", ". .. Cave.PNG Deep"));
    settle();
    ppFile *file = ppfopen("story/note.txt", "rb");
    damage("story.gam", -100, 90);
    FAILS(ppfgetc(file), EOF, EIO);
    CHECK(ppfclose(file) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    copy_set(argv, "game.t3", "game/game.t3");
    copy_set(argv, "game.3r0", "game/game.3r0");
    copy_set(argv, "game.3r1", "game/game.3r9");
    put("game/loose.ogg", "loose"), put("game/note.txt", "never seen"), put("outside", "outside");
    layers();
    options_move_the_search(argv);
    a_game_in_an_archive();
    a_bundle_is_an_ordinary_archive(argv);
    return 0;
}

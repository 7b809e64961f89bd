/* A sealed tree trusts what it has seen, but real files still win and the program's own writes still show. */
#include "check.h"

static void write_through_ppfile(const char *path, const char *text) {
    ppFile *file = ppfopen(path, "wb");
    CHECK(file);
    CHECK(ppfputs(text, file) >= 0);
    CHECK(ppfclose(file) == 0);
}

static void real_files_win(void) {
    HOLDS("data/loose", "loose");
    HOLDS("data/packed", "packed");
    ABSENT("data/nothing");
}

static void other_changes_wait_for_a_refresh(void) {
    put("data/packed", "behind our back");
    HOLDS("data/packed", "packed");
    ppf_refresh();
    HOLDS("data/packed", "behind our back");
    CHECK(remove("data/packed") == 0);
    ppf_refresh();
    HOLDS("data/packed", "packed");
}

static void own_writes_show(void) {
    HOLDS("data/saves/first", "packed save");
    write_through_ppfile("data/saves/first", "own save");
    HOLDS("data/saves/first", "own save");
    ABSENT("data/new");
    write_through_ppfile("data/new", "new");
    HOLDS("data/new", "new");
    CHECK(lists("data", ". .. loose new packed saves"));
}

static void own_archives_show(void) {
    ABSENT("extra/a");
    make_archive("extra.tre", "a", "first", NULL);
    HOLDS("extra/a", "first");
    make_archive("extra.tre", "a", "second", NULL);
    HOLDS("extra/a", "second");
}

static void a_new_file_can_be_mounted(void) {
    CHECK(mkdir("downloads", 0777) == 0);
    copy("extra.tre", "downloads/mod.tre");
    CHECK(ppf_mount("downloads/mod.tre", "data") == 0);
    HOLDS("data/a", "second");
}

static void unsealing_sees_all_again(void) {
    ABSENT("data/late");
    put("data/late", "late");
    ppf_seal(0);
    HOLDS("data/late", "late");
}

int main(void) {
    make_archive("data.tre", "loose", "hidden", "packed", "packed", "saves/first", "packed save", NULL);
    put("data/loose", "loose");
    ppf_seal(1);
    real_files_win();
    other_changes_wait_for_a_refresh();
    own_writes_show();
    own_archives_show();
    a_new_file_can_be_mounted();
    unsealing_sees_all_again();
    return 0;
}

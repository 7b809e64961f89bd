/* The name encoding, the precheck limit and a refresh each act on one private tree. */
/* Valgrind prints a warning for openat2, which confines a directory. */
/* test-not: valgrind */
#include "trees.h"

static ppTree *tree_with(const char *path) {
    ppTree *tree = ppf_tree_new();
    mount_in_front(tree, path, NULL);
    return tree;
}

static void name_encoding_belongs_to_one_tree(char **argv) {
    copy(fixture(argv, "zip/japanese.zip"), "japanese.zip");
    ppTree *tree = tree_with("japanese.zip");
    ppTree *other = tree_with("japanese.zip");
    TREE_REFUSES(tree, "絵/ソード.png", ENOENT);

    CHECK(ppf_tree_set_name_encoding(tree, "Shift_JIS") == 0);
    TREE_HOLDS(tree, "絵/ソード.png", "sword\n");
    CHECK(tree_lists(tree, "絵", ". .. ソード.png"));
    TREE_REFUSES(other, "絵/ソード.png", ENOENT);
    ABSENT("japanese/絵/ソード.png");

    FAILS(ppf_tree_set_name_encoding(tree, "klingon"), -1, EINVAL);
    SAYS("klingon");
    TREE_HOLDS(tree, "絵/ソード.png", "sword\n");

    CHECK(ppf_tree_set_name_encoding(tree, NULL) == 0);
    TREE_REFUSES(tree, "絵/ソード.png", ENOENT);
    ppf_tree_free(tree);
    ppf_tree_free(other);
}

/* Reads a damaged member up to its error, and closes it. Says whether any bytes came first. */
static int serves_before_failing(ppFile *file) {
    char bytes[4096];
    size_t total = 0;
    CHECK(file);
    for (size_t count; (count = ppfread(bytes, 1, sizeof bytes, file)) > 0;) total += count;
    CHECK(ppferror(file));
    ppfclose(file);
    return total > 0;
}

static void precheck_limit_belongs_to_one_tree(char **argv) {
    /* The damage is at the end of `large`. */
    copy(fixture(argv, "zip/deflate.zip"), "damaged.zip");
    damage("damaged.zip", -400, 4);
    ppTree *tree = tree_with("damaged.zip");
    ppTree *other = tree_with("damaged.zip");
    CHECK(!serves_before_failing(ppf_tree_fopen(tree, "large", "rb")));

    CHECK(ppf_tree_set_precheck_limit(tree, 1 << 20) == 0);
    CHECK(serves_before_failing(ppf_tree_fopen(tree, "large", "rb")));
    CHECK(!serves_before_failing(ppf_tree_fopen(other, "large", "rb")));
    CHECK(!serves_before_failing(ppfopen("damaged/large", "rb")));

    CHECK(ppf_tree_set_precheck_limit(tree, UINT64_MAX) == 0);
    CHECK(!serves_before_failing(ppf_tree_fopen(tree, "large", "rb")));
    ppf_tree_free(tree);
    ppf_tree_free(other);
}

static void refresh_belongs_to_one_tree(void) {
    make_archive("game.tre", "a", "old", NULL);
    make_archive("next.tre", "a", "newer", NULL);
    ppTree *tree = tree_with("game.tre");
    ppTree *other = tree_with("game.tre");
    ppf_tree_seal(tree, 1);
    ppf_tree_seal(other, 1);
    TREE_HOLDS(tree, "a", "old");
    TREE_HOLDS(other, "a", "old");

    CHECK(rename("game.tre", "previous.tre") == 0);
    CHECK(rename("next.tre", "game.tre") == 0);
    ppf_refresh();
    TREE_HOLDS(tree, "a", "old");
    ppf_tree_refresh(tree);
    TREE_HOLDS(tree, "a", "newer");
    TREE_HOLDS(other, "a", "old");
    ppf_tree_free(tree);
    ppf_tree_free(other);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    name_encoding_belongs_to_one_tree(argv);
    precheck_limit_belongs_to_one_tree(argv);
    refresh_belongs_to_one_tree();
    return 0;
}

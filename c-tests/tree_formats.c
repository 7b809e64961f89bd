/* An archive format that the program registers.
 *
 * The test's format is text: "RES", a key letter, and for each file a name of 12 letters, a method digit, a stored size
 * digit, a size digit and the stored bytes. Method 1 repeats the key letter and the stored bytes to fill the size. */
#include "trees.h"

static int open_archives;
static int releases;

static int open_res(void *user, ppIndex *index, uint64_t size, void **state) {
    char head[16];
    CHECK(user == &releases);
    if (ppf_index_read(index, 0, head, 4) != 0 || memcmp(head, "RES", 3) != 0) return 0;
    char key = head[3];
    for (uint64_t offset = 4; offset < size;) {
        if (ppf_index_read(index, offset, head, 15) != 0) return -1;
        uint64_t method = (uint64_t)(head[12] - '0');
        uint64_t stored_size = (uint64_t)(head[13] - '0');
        head[strcspn(head, " ")] = '\0';
        /* The result is ignored on purpose: the library must refuse the archive by itself. */
        ppf_index_add(index, head, offset + 15, stored_size, (uint64_t)(head[14] - '0'), method);
        offset += 15 + stored_size;
    }
    *state = memcpy(malloc(1), &key, 1);
    open_archives++;
    return 1;
}

static int decode_res(void *key, uint64_t method, const void *stored, size_t stored_size, void *decoded, size_t size) {
    if (method != 1) return -1;
    for (size_t at = 0; at < size; at++) {
        size_t place = at % (stored_size + 1);
        ((char *)decoded)[at] = place == 0 ? *(char *)key : ((const char *)stored)[place - 1];
    }
    return 0;
}

static void close_res(void *key) {
    open_archives--;
    free(key);
}

static void release_res(void *count) { ++*(int *)count; }

static const ppFormat res = {PPF_FORMAT_VERSION, "res", &releases, open_res, decode_res, close_res, release_res};

static void serves_its_files(ppTree *tree) {
    mount_in_front(tree, "game.res", NULL);
    TREE_HOLDS(tree, "plain", "hello");
    TREE_HOLDS(tree, "dir/coded", "#ab#ab#");
    CHECK(tree_lists(tree, "/", ". .. dir plain unknown"));

    ppStat status;
    CHECK(ppf_tree_stat(tree, "dir/coded", &status) == 0);
    CHECK(status.size == 7);
    CHECK(status.flags & PPF_COMPRESSED);

    ppFile *file = ppf_tree_fopen(tree, "dir/coded", "rb");
    CHECK(ppfseek(file, 4, SEEK_SET) == 0);
    CHECK(reads(file, "ab#"));

    FAILS(ppf_tree_load(tree, "unknown"), NULL, EIO);
    SAYS("game.res: unknown");
}

static void leaves_other_files_to_other_formats(ppTree *tree) {
    copy("game.res", "renamed.bin");
    mount_in_front(tree, "renamed.bin", "renamed");
    TREE_HOLDS(tree, "renamed/plain", "hello");
    make_archive("packed.res", "a", "packed", NULL);
    mount_in_front(tree, "packed.res", "packed");
    TREE_HOLDS(tree, "packed/a", "packed");
}

static void refuses_damage(ppTree *tree) {
    put("cut.res", "RES#plain   ");
    FAILS(ppf_tree_mount(tree, "cut.res", NULL, NULL, PPF_MOUNT_FRONT), -1, EIO);
    SAYS("cut.res");
    put("beyond.res", "RES#plain       099short");
    FAILS(ppf_tree_mount(tree, "beyond.res", NULL, NULL, PPF_MOUNT_FRONT), -1, EIO);
    SAYS("beyond.res: plain");
}

static void refuses_a_bad_table(ppTree *tree) {
    ppFormat table = res;
    table.version = 2;
    FAILS(ppf_tree_register_format(tree, &table), -1, EINVAL);
    table = res;
    table.open = NULL;
    FAILS(ppf_tree_register_format(tree, &table), -1, EINVAL);
    FAILS(ppf_tree_register_format(tree, NULL), -1, EINVAL);
}

static void provides_a_directory_in_the_default_tree(void) {
    ABSENT("game/plain");
    CHECK(ppf_tree_register_format(NULL, &res) == 0);
    HOLDS("game/plain", "hello");
    ABSENT("renamed/plain");
}

int main(void) {
    put("game.res", "RES#"
                    "plain       055hello"
                    "dir\\coded   127ab"
                    "../climbs   011x"
                    "unknown     211x");
    ppTree *tree = ppf_tree_new();
    ppTree *other = ppf_tree_new();
    refuses_a_bad_table(tree);
    CHECK(ppf_tree_register_format(tree, &res) == 0);
    FAILS(ppf_tree_mount(other, "game.res", NULL, NULL, PPF_MOUNT_FRONT), -1, EINVAL);
    serves_its_files(tree);
    leaves_other_files_to_other_formats(tree);
    refuses_damage(tree);

    ppFile *file = ppf_tree_fopen(tree, "dir/coded", "rb");
    ppf_tree_free(tree);
    ppf_tree_free(other);
    CHECK(releases == 0);
    CHECK(reads(file, "#ab#ab#"));
    CHECK(open_archives == 0);
    CHECK(releases == 1);

    provides_a_directory_in_the_default_tree();
    return 0;
}

/* Private trees: mounts of each kind, the write directory, and settings that no other tree sees. */
/* Valgrind prints a warning for openat2, which confines a directory. */
/* test-not: valgrind */
#include "trees.h"

#include "toy_cipher.h"

static int releases;

static void release_block(void *block) {
    releases++;
    free(block);
}

static int is_served_by(ppTree *tree, const char *path, const char *mount) {
    char name[64];
    return ppf_tree_which(tree, path, name, sizeof name) == (int64_t)strlen(mount) && same(name, mount);
}

static void holds_only_what_is_mounted(void) {
    ppTree *tree = ppf_tree_new();
    TREE_REFUSES(tree, "real.txt", ENOENT);
    TREE_REFUSES(tree, "base/a", ENOENT);
    CHECK(tree_lists(tree, "/", ". .."));

    mount_in_front(tree, "base.tre", NULL);
    TREE_HOLDS(tree, "a", "base a");
    TREE_HOLDS(tree, "/d//b", "base b");
    TREE_HOLDS(tree, "d/../a", "base a");
    TREE_REFUSES(tree, "real.txt", ENOENT);
    TREE_REFUSES(tree, "d", EISDIR);
    ABSENT("a");

    FAILS(ppf_tree_mount(tree, "absent.tre", NULL, NULL, PPF_MOUNT_FRONT), -1, ENOENT);
    FAILS(ppf_tree_mount(tree, "real.txt", NULL, NULL, PPF_MOUNT_FRONT), -1, EINVAL);
    FAILS(ppf_tree_mount(tree, "base.tre", "absent", NULL, PPF_MOUNT_FRONT), -1, ENOENT);
    FAILS(ppf_tree_mount(tree, "base.tre", NULL, NULL, 8), -1, EINVAL);
    FAILS(ppf_tree_mount(tree, NULL, NULL, NULL, PPF_MOUNT_FRONT), -1, EINVAL);

    ppFile *file = ppf_tree_fopen(tree, "a", "rb");
    ppf_tree_free(tree);
    CHECK(reads(file, "base a"));
    ppf_tree_free(NULL);
}

static void mounts_stand_in_front_or_behind(void) {
    ppTree *tree = ppf_tree_new();
    mount_in_front(tree, "base.tre", NULL);
    CHECK(ppf_tree_mount(tree, "loose", NULL, NULL, PPF_MOUNT_BEHIND) == 0);
    TREE_HOLDS(tree, "a", "base a");
    TREE_HOLDS(tree, "d/c", "loose c");
    mount_in_front(tree, "mod.tre", NULL);
    TREE_HOLDS(tree, "a", "mod a");
    CHECK(tree_lists(tree, "d", ". .. b c"));

    CHECK(is_served_by(tree, "a", "mod.tre"));
    CHECK(is_served_by(tree, "d/c", "loose"));
    char name[4];
    CHECK(ppf_tree_which(tree, "d/b", name, sizeof name) == 8);
    CHECK(same(name, "bas"));
    CHECK(ppf_tree_which(tree, "d/b", NULL, 0) == 8);
    FAILS(ppf_tree_which(tree, "absent", name, sizeof name), -1, ENOENT);

    CHECK(ppf_tree_unmount(tree, "mod.tre") == 0);
    FAILS(ppf_tree_unmount(tree, "mod.tre"), -1, ENOENT);
    TREE_HOLDS(tree, "a", "base a");

    CHECK(ppf_tree_mount(tree, "base.tre", "d", "deep/er", PPF_MOUNT_FRONT) == 0);
    CHECK(ppf_tree_mount(tree, "loose", "d", "deep/er", PPF_MOUNT_FRONT) == 0);
    CHECK(tree_lists(tree, "deep", ". .. er"));
    CHECK(tree_lists(tree, "deep/er", ". .. b c"));
    ppf_tree_free(tree);
}

static void gives_every_kind_of_handle(void) {
    static const char *const paths[] = {"d/b", "d/c"};
    static const char *const texts[] = {"base b", "loose c"};
    ppTree *tree = ppf_tree_new();
    mount_in_front(tree, "base.tre", NULL);
    mount_in_front(tree, "loose", NULL);
    for (int index = 0; index < 2; index++) {
        char line[16];
        FILE *file = ppf_tree_open_stdio(tree, paths[index], "rb");
        CHECK(file);
        CHECK(same(fgets(line, sizeof line, file), texts[index]));
        CHECK(fclose(file) == 0);

        const ppData *data = ppf_tree_load(tree, paths[index]);
        CHECK(data);
        CHECK(data->size == strlen(texts[index]));
        CHECK(memcmp(data->bytes, texts[index], data->size) == 0);
        ppf_unload(data);

        ppStat status;
        CHECK(ppf_tree_stat(tree, paths[index], &status) == 0);
        CHECK(status.type == PPF_FILE);
        CHECK(status.size == (int64_t)strlen(texts[index]));
    }
#ifndef _WIN32
    FAILS(ppf_tree_opendir(tree, "d/b"), NULL, ENOTDIR);
#endif
    ppf_tree_free(tree);
}

static int source_is_broken;

static int read_block(void *block, uint64_t offset, void *buffer, size_t size) {
    memcpy(buffer, (char *)block + offset, size);
    return source_is_broken ? -1 : 0;
}

static void mounts_memory_streams_and_callbacks(ppTree *tree) {
    size_t size;
    releases = 0;
    void *block = slurp("base.tre", &size);
    CHECK(ppf_tree_mount_memory(tree, "block", block, size, release_block, "d", "memory", PPF_MOUNT_FRONT) == 0);
    TREE_HOLDS(tree, "memory/b", "base b");
    CHECK(ppf_tree_unmount(tree, "block") == 0);
    CHECK(releases == 1);

    CHECK(ppf_tree_mount_stream(tree, "real", ppfopen("outer.tre", "rb"), NULL, "outer", PPF_MOUNT_FRONT) == 0);
    ppFile *inner = ppf_tree_fopen(tree, "outer/mod.tre", "rb");
    CHECK(ppfgetc(inner) != EOF);
    CHECK(ppf_tree_mount_stream(tree, "member", inner, NULL, "inner", PPF_MOUNT_FRONT) == 0);
    CHECK(ppf_tree_unmount(tree, "real") == 0);
    TREE_HOLDS(tree, "inner/a", "mod a");
    CHECK(is_served_by(tree, "inner/a", "member"));
    CHECK(ppf_tree_unmount(tree, "member") == 0);
    FAILS(ppf_tree_mount_stream(tree, "text", ppfopen("real.txt", "rb"), NULL, NULL, PPF_MOUNT_FRONT), -1, EINVAL);
    FAILS(ppf_tree_mount_stream(tree, "none", NULL, NULL, NULL, PPF_MOUNT_FRONT), -1, EINVAL);

    ppSource source = {PPF_SOURCE_VERSION, size, slurp("base.tre", &size), read_block, release_block};
    CHECK(ppf_tree_mount_source(tree, "asset", &source, NULL, "called", PPF_MOUNT_FRONT) == 0);
    ppFile *file = ppf_tree_fopen(tree, "called/a", "rb");
    CHECK(ppf_tree_unmount(tree, "asset") == 0);
    CHECK(releases == 1);
    CHECK(reads(file, "base a"));
    CHECK(releases == 2);

    source.user = slurp("base.tre", &size);
    source_is_broken = 1;
    FAILS(ppf_tree_mount_source(tree, "asset", &source, NULL, NULL, PPF_MOUNT_FRONT), -1, EIO);
    SAYS("asset");
    CHECK(releases == 3);
    source_is_broken = 0;
    source.version = 2;
    FAILS(ppf_tree_mount_source(tree, "asset", &source, NULL, NULL, PPF_MOUNT_FRONT), -1, EINVAL);
}

static void writes_only_to_the_write_directory(ppTree *tree) {
    FAILS(ppf_tree_fopen(tree, "game.sav", "wb"), NULL, EROFS);
    FAILS(ppf_tree_mkdir(tree, "slots"), -1, EROFS);
    FAILS(ppf_tree_remove(tree, "real.txt"), -1, EROFS);
    FAILS(ppf_tree_set_write_dir(tree, "absent"), -1, ENOENT);

    CHECK(mkdir("saves", 0777) == 0);
    CHECK(ppf_tree_set_write_dir(tree, "saves") == 0);
    CHECK(ppf_tree_mkdir(tree, "slots/one") == 0);
    CHECK(ppf_tree_mkdir(tree, "slots/one/") == 0);
    write_text(tree, "/slots/one/game.sav", "wb", "first");
    write_text(tree, "slots/one/game.sav", "ab", " second");
    write_text(tree, "slots/one/game.sav", "r+b", "F");
    HOLDS("saves/slots/one/game.sav", "First second");
    ppFile *appending = ppf_tree_fopen(tree, "slots/one/game.sav", "ab");
    CHECK(ppftell(appending) == 12);
    CHECK(ppfclose(appending) == 0);
    FAILS(ppf_tree_fopen(tree, "slots/one/game.sav", "wbx"), NULL, EEXIST);
    FAILS(ppf_tree_fopen(tree, "absent", "r+b"), NULL, ENOENT);
    FAILS(ppf_tree_mkdir(tree, "slots/one/game.sav"), -1, EEXIST);

    TREE_REFUSES(tree, "slots/one/game.sav", ENOENT);
    mount_in_front(tree, "saves", NULL);
    TREE_HOLDS(tree, "slots/one/game.sav", "First second");

    /* A sealed tree learns of its own changes. */
    ppf_tree_seal(tree, 1);
    TREE_REFUSES(tree, "notes", ENOENT);
    FILE *file = ppf_tree_open_stdio(tree, "notes", "wb");
    CHECK(file);
    CHECK(fputs("noted", file) >= 0);
    CHECK(fclose(file) == 0);
    TREE_HOLDS(tree, "notes", "noted");
    CHECK(ppf_tree_remove(tree, "notes") == 0);
    TREE_REFUSES(tree, "notes", ENOENT);
    ppf_tree_seal(tree, 0);

#ifdef _WIN32
    /* Wine reports a directory that is not empty with a code that has no errno of its own. */
    CHECK(ppf_tree_remove(tree, "slots") == -1);
#else
    FAILS(ppf_tree_remove(tree, "slots"), -1, ENOTEMPTY);
#endif
    CHECK(ppf_tree_remove(tree, "slots/one/game.sav") == 0);
    CHECK(ppf_tree_remove(tree, "slots/one") == 0);
    CHECK(ppf_tree_remove(tree, "slots") == 0);
    CHECK(ppf_tree_remove(tree, "/") == -1);
    CHECK(ppf_tree_unmount(tree, "saves") == 0);
    CHECK(ppf_tree_set_write_dir(tree, NULL) == 0);
    FAILS(ppf_tree_mkdir(tree, "slots"), -1, EROFS);
    CHECK(rmdir("saves") == 0);
}

static void a_change_of_mode_cannot_write_to_a_mount(void) {
    static const char *const paths[] = {"d/b", "d/c"};
    static const char *const modes[] = {"wb", "ab", "r+b", "w+b"};
    ppTree *tree = ppf_tree_new();
    mount_in_front(tree, "base.tre", NULL);
    mount_in_front(tree, "loose", NULL);
    for (int path = 0; path < 2; path++) {
        for (int mode = 0; mode < 4; mode++) {
            ppFile *file = ppf_tree_fopen(tree, paths[path], "rb");
            CHECK(file);
            FAILS(ppfreopen(NULL, modes[mode], file), NULL, EROFS);
            ppfclose(file);
        }
    }
    HOLDS("loose/d/c", "loose c");

    /* The Windows C library changes no real file's mode. */
#ifndef _WIN32
    ppFile *reading = ppf_tree_fopen(tree, "d/c", "rb");
    CHECK(ppfreopen(NULL, "r", reading) == reading);
    CHECK(ppfgetc(reading) == 'l');
    FAILS(ppfreopen(NULL, "w", reading), NULL, EROFS);
    ppfclose(reading);
#endif
    ppf_tree_free(tree);
}

static void dos_paths_belong_to_one_tree(void) {
    ppTree *dos = ppf_tree_new();
    ppTree *other = ppf_tree_new();
    put("dos/Slots/Game.sav", "old");
    mount_in_front(dos, "base.tre", NULL);
    mount_in_front(dos, "dos", NULL);
    mount_in_front(other, "base.tre", NULL);
    ppf_tree_set_dos_paths(dos, 1);
    TREE_HOLDS(dos, "D\\B", "base b");
#ifndef _WIN32
    TREE_REFUSES(other, "D\\B", ENOENT);
    ABSENT("BASE\\A");
#endif
    CHECK(ppf_tree_set_write_dir(dos, "dos") == 0);
    write_text(dos, "SLOTS\\GAME.SAV", "wb", "new");
    HOLDS("dos/Slots/Game.sav", "new");
    TREE_HOLDS(dos, "slots\\game.sav", "new");
    ppf_tree_free(dos);
    ppf_tree_free(other);
}

static void pack_encrypted(const char *archive, uint32_t cipher) {
    static const char *const everything[] = {"**", NULL};
    ppPackOptions options = packing(PPF_PACK_DEFAULT);
    options.cipher_id = cipher;
    options.encrypt = everything;
    CHECK(ppf_pack(archive, "loose", &options) == 0);
}

/* Whether a tree can read a file of an archive. The format decides whether the mount or the open is refused. */
static int can_read(ppTree *tree, const char *archive, const char *path) {
    const ppData *data = NULL;
    if (ppf_tree_mount(tree, archive, NULL, NULL, PPF_MOUNT_FRONT) == 0) data = ppf_tree_load(tree, path);
    CHECK(data || errno == EACCES);
    ppf_unload(data);
    ppf_tree_unmount(tree, archive);
    return data != NULL;
}

static void keys_belong_to_one_tree(char **argv) {
    static const char key[] = "0123456789abcdef0123456789abcdef";
    static uint64_t toy_key = 42;
    ppCipher toy = {PPF_CIPHER_VERSION, TOY_ID, TOY_TAG, &toy_key, toy_encrypt, toy_decrypt, NULL};
    ppTree *keyed = ppf_tree_new();
    ppTree *other = ppf_tree_new();
    CHECK(ppf_set_key(key, 32) == 0);
    CHECK(ppf_register_cipher(&toy) == 0);
    pack_encrypted("builtin.tre", PPF_CIPHER_BUILTIN);
    pack_encrypted("toy.tre", TOY_ID);
    CHECK(!can_read(keyed, "builtin.tre", "a"));
    CHECK(ppf_unregister_cipher(PPF_CIPHER_BUILTIN) == 0);
    CHECK(ppf_unregister_cipher(TOY_ID) == 0);

    FAILS(ppf_tree_set_key(keyed, key, 5), -1, EINVAL);
    CHECK(ppf_tree_set_key(keyed, key, 32) == 0);
    CHECK(ppf_tree_register_cipher(keyed, &toy) == 0);
    CHECK(can_read(keyed, "builtin.tre", "a"));
    CHECK(can_read(keyed, "toy.tre", "a"));
    CHECK(!can_read(other, "builtin.tre", "a"));
    CHECK(!can_read(other, "toy.tre", "a"));
    CHECK(!can_read(NULL, "builtin.tre", "d/c"));

    const char *secret = fixture(argv, "formats/secret-files.7z");
    CHECK(ppf_tree_set_password(keyed, "sesame") == 0);
    CHECK(can_read(keyed, secret, "Title.txt"));
    CHECK(!can_read(other, secret, "Title.txt"));
    CHECK(ppf_tree_set_password(keyed, NULL) == 0);
    CHECK(!can_read(keyed, secret, "Title.txt"));
    ppf_tree_free(keyed);
    ppf_tree_free(other);
}

static void null_is_the_default_tree(void) {
    mount_in_front(NULL, "base.tre", "game");
    CHECK(ppf_tree_mount(NULL, "mod.tre", NULL, "game", PPF_MOUNT_BEHIND) == 0);
    CHECK(ppf_tree_mount(NULL, "loose", "d", "game", PPF_MOUNT_BEHIND) == 0);
    HOLDS("game/a", "base a");
    HOLDS("game/c", "loose c");
    CHECK(is_served_by(NULL, "game/a", "base.tre"));
    TREE_HOLDS(NULL, "real.txt", "real");
    CHECK(is_served_by(NULL, "real.txt", ""));
    CHECK(ppf_unmount("base.tre") == 0);
    HOLDS("game/a", "mod a");
}

int main(int argc, char **argv) {
    (void)argc;
    put("real.txt", "real");
    put("loose/a", "loose a");
    put("loose/d/c", "loose c");
    make_archive("base.tre", "a", "base a", "d/b", "base b", NULL);
    make_archive("mod.tre", "a", "mod a", NULL);
    copy("mod.tre", "nest/mod.tre");
    pack("outer.tre", "nest", PPF_PACK_DEFAULT);

    holds_only_what_is_mounted();
    mounts_stand_in_front_or_behind();
    gives_every_kind_of_handle();
    ppTree *tree = ppf_tree_new();
    mounts_memory_streams_and_callbacks(tree);
    mounts_memory_streams_and_callbacks(NULL);
    writes_only_to_the_write_directory(tree);
    writes_only_to_the_write_directory(NULL);
    ppf_tree_free(tree);
    a_change_of_mode_cannot_write_to_a_mount();
    dos_paths_belong_to_one_tree();
    keys_belong_to_one_tree(argv);
    null_is_the_default_tree();
    return 0;
}

/* Checks what our library does differently from PhysicsFS, or in addition. It runs in a directory that fixtures.py has
 * filled, and that also holds "two" packed as packed.tre, "v1" as v1.tre, and the patches v2.tre and v3.tre. */
#define _GNU_SOURCE
#include "program_io.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("%s:%d: %s (error %d)\n", __FILE__, __LINE__, #condition, PHYSFS_getLastErrorCode()); \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#define FAILS(call, code)                         \
    do {                                          \
        CHECK(!(call));                           \
        CHECK(PHYSFS_getLastErrorCode() == code); \
    } while (0)

enum { ROOM = 1 << 20 };

static size_t read_real(const char *path, char *bytes) {
    FILE *file = fopen(path, "rb");
    CHECK(file);
    size_t size = fread(bytes, 1, ROOM, file);
    fclose(file);
    return size;
}

/* A digest of a file's bytes, or 0 if it cannot be opened. */
static unsigned digest(const char *path) {
    PHYSFS_File *file = PHYSFS_openRead(path);
    if (!file) return 0;
    unsigned char bytes[5000];
    unsigned result = 1;
    for (PHYSFS_sint64 count; (count = PHYSFS_readBytes(file, bytes, sizeof bytes)) > 0;)
        for (PHYSFS_sint64 at = 0; at < count; at++) result = result * 31 + bytes[at];
    CHECK(PHYSFS_eof(file));
    CHECK(PHYSFS_close(file));
    return result;
}

static void reads_tre_and_sets_a_root(void) {
    int (*set_root)(const char *, const char *) = dlsym(RTLD_DEFAULT, "PHYSFS_setRoot");
    CHECK(PHYSFS_mount("two", "loose", 0));
    CHECK(PHYSFS_mount("packed.tre", "packed", 0));
    CHECK(digest("loose/e/a/a") != 0);
    CHECK(digest("packed/e/a/a") == digest("loose/e/a/a"));
    CHECK(set_root("packed.tre", "/e/a"));
    CHECK(digest("packed/a") == digest("loose/e/a/a"));
    CHECK(!PHYSFS_exists("packed/e"));
    CHECK(set_root("packed.tre", NULL));
    CHECK(PHYSFS_exists("packed/e"));
}

static int holds(const char *path, const char *text) {
    char bytes[64] = "";
    PHYSFS_File *file = PHYSFS_openRead(path);
    CHECK(file);
    CHECK(PHYSFS_readBytes(file, bytes, sizeof bytes - 1) >= 0);
    CHECK(PHYSFS_close(file));
    return strcmp(bytes, text) == 0;
}

/* Whether the names in a directory, each followed by a space, are `expected`. */
static int lists(const char *dir, const char *expected) {
    char all[256] = "";
    char **names = PHYSFS_enumerateFiles(dir);
    CHECK(names);
    for (char **name = names; *name; name++) strcat(strcat(all, *name), " ");
    PHYSFS_freeList(names);
    return strcmp(all, expected) == 0;
}

static void applies_a_patch_to(const char *base) {
    PHYSFS_Stat stat;
    CHECK(PHYSFS_mount(base, "game", 0));
    CHECK(PHYSFS_mount("v2.tre", "game", 0));
    CHECK(holds("game/d/kept", "kept"));
    CHECK(holds("game/changed", "second"));
    CHECK(holds("game/added", "added"));
    FAILS(PHYSFS_openRead("game/d/gone"), PHYSFS_ERR_NOT_FOUND);
    FAILS(PHYSFS_stat("game/old", &stat), PHYSFS_ERR_NOT_FOUND);
    FAILS(PHYSFS_exists("game/old/a"), PHYSFS_ERR_NOT_FOUND);
    CHECK(lists("", "game "));
    CHECK(lists("game", "added changed d was-dir was-file "));
    CHECK(lists("game/d", "kept "));
    CHECK(lists("game/old", ""));

    FAILS(PHYSFS_openRead("game/was-file"), PHYSFS_ERR_NOT_A_FILE);
    CHECK(holds("game/was-file/a", "inside"));
    CHECK(holds("game/was-dir", "file"));
    FAILS(PHYSFS_openRead("game/was-dir/a"), PHYSFS_ERR_NOT_FOUND);
    CHECK(lists("game/was-dir", ""));

    CHECK(PHYSFS_mount("v3.tre", "game", 0));
    CHECK(holds("game/d/gone", "back"));
    CHECK(lists("game", "d locked "));
    CHECK(lists("game/d", "gone kept "));

    CHECK(PHYSFS_unmount("v3.tre"));
    CHECK(PHYSFS_unmount("v2.tre"));
    CHECK(holds("game/d/gone", "gone"));
    CHECK(PHYSFS_unmount(base));
}

static void applies_patches(void) {
    applies_a_patch_to("v1.tre");
    applies_a_patch_to("v1");
}

static void patches_a_file_that_is_named_with_its_password(void) {
    CHECK(PHYSFS_mount("v1.tre", NULL, 0));
    CHECK(PHYSFS_mount("locked.zip", NULL, 0));
    CHECK(holds("locked$sesame", "behind a password"));
    CHECK(PHYSFS_mount("v2.tre", NULL, 0));
    FAILS(PHYSFS_openRead("locked$sesame"), PHYSFS_ERR_NOT_FOUND);
    CHECK(PHYSFS_mount("v3.tre", NULL, 0));
    CHECK(holds("locked$sesame", "new"));
}

static void refuses_a_patch_over_the_wrong_base(void) {
    CHECK(PHYSFS_mount("v1.tre", NULL, 0));
    FAILS(PHYSFS_mount("v3.tre", NULL, 0), PHYSFS_ERR_CORRUPT);
    CHECK(holds("changed", "first"));

    CHECK(PHYSFS_mount("v2.tre", NULL, 0));
    CHECK(PHYSFS_mount("v3.tre", NULL, 0));
    CHECK(PHYSFS_unmount("v2.tre"));
    FAILS(PHYSFS_openRead("d/kept"), PHYSFS_ERR_CORRUPT);
    FAILS(PHYSFS_enumerateFiles("d"), PHYSFS_ERR_CORRUPT);
    CHECK(PHYSFS_unmount("v3.tre"));
    CHECK(holds("d/kept", "kept"));
}

static void refuses_damaged_bytes(void) {
    static char archive[ROOM];
    char bytes[64];
    size_t size = read_real("known.zip", archive);
    char *content = memmem(archive, size, "known text", 10);
    content[3] ^= 1;
    CHECK(PHYSFS_mountMemory(archive, size, NULL, "damaged", NULL, 0));
    PHYSFS_File *file = PHYSFS_openRead("known");
    CHECK(PHYSFS_readBytes(file, bytes, sizeof bytes) == -1);
    CHECK(PHYSFS_getLastErrorCode() == PHYSFS_ERR_CORRUPT);
}

static void decodes_surrogate_pairs(void) {
    static const PHYSFS_uint16 smile[] = {0xd83d, 0xde00, 0};
    char utf8[8];
    PHYSFS_utf8FromUtf16(smile, utf8, sizeof utf8);
    CHECK(strcmp(utf8, "\xf0\x9f\x98\x80") == 0);
}

static int releases;

static void count_release(void *block) { releases += block != NULL; }

static void releases_memory_once(void) {
    static char archive[ROOM];
    size_t size = read_real("known.zip", archive);
    FAILS(PHYSFS_mountMemory("no archive", 10, count_release, "memory", NULL, 0), PHYSFS_ERR_UNSUPPORTED);
    CHECK(PHYSFS_mountMemory(archive, size, count_release, "memory", NULL, 0));
    CHECK(releases == 0);
    CHECK(PHYSFS_unmount("memory"));
    CHECK(releases == 1);
}

static void keeps_names_inside_a_mount(void) {
    CHECK(PHYSFS_mount("one", "m", 0));
    FAILS(PHYSFS_exists("m/.."), PHYSFS_ERR_BAD_FILENAME);
}

static void follows_links_only_inside_an_archive(void) {
    CHECK(PHYSFS_mount("links.zip", NULL, 0));
    CHECK(digest("inner") != 0);
    FAILS(PHYSFS_openRead("outer"), PHYSFS_ERR_SYMLINK_FORBIDDEN);
    char **names = PHYSFS_enumerateFiles("");
    CHECK(strcmp(names[0], "inner") == 0);
    CHECK(strcmp(names[1], "locked") == 0);
    CHECK(names[2] == NULL);
    PHYSFS_freeList(names);
}

static void *open_for_writing(PHYSFS_Io *io, const char *name, int writes, int *claimed) {
    CHECK(writes);
    return toy_open(io, name, 0, claimed);
}

/* Whatever is written goes to the end of the archive. */
static PHYSFS_Io *append_to_archive(void *archive, const char *path) {
    PHYSFS_Io *io = ((PHYSFS_Io *)archive)->duplicate(archive);
    (void)path;
    CHECK(io->seek(io, (PHYSFS_uint64)io->length(io)));
    return io;
}

static void writes_through_an_archiver(void) {
    static char bytes[ROOM];
    PHYSFS_Archiver archiver = toy_archiver;
    archiver.openArchive = open_for_writing;
    archiver.openWrite = append_to_archive;
    CHECK(PHYSFS_registerArchiver(&archiver));
    CHECK(PHYSFS_setWriteDir("own.other"));
    PHYSFS_File *file = PHYSFS_openWrite("a");
    CHECK(PHYSFS_writeBytes(file, " and more", 9) == 9);
    CHECK(PHYSFS_close(file));
    FAILS(PHYSFS_delete("a"), PHYSFS_ERR_READ_ONLY);
    read_real("own.other", bytes);
    CHECK(strcmp(bytes, "TOY!under another extension and more") == 0);
}

static void loses_nothing(void) {
    static char bytes[ROOM];
    FAILS(PHYSFS_setWriteDir("own.toy"), PHYSFS_ERR_UNSUPPORTED);
    CHECK(read_real("own.toy", bytes) > 4);

    CHECK(PHYSFS_setWriteDir("saves"));
    FAILS(PHYSFS_mkdir("a"), PHYSFS_ERR_DUPLICATE);
    PHYSFS_File *file = PHYSFS_openWrite("buffered");
    CHECK(PHYSFS_setBuffer(file, 100));
    CHECK(PHYSFS_writeBytes(file, "kept", 4) == 4);
    CHECK(PHYSFS_deinit());
    CHECK(read_real("saves/buffered", bytes) == 4);
    CHECK(PHYSFS_init(NULL));
}

static void needs_no_descriptor_for_a_member(void) {
    CHECK(PHYSFS_mount("known.zip", NULL, 0));
    int lowest_free = dup(0);
    close(lowest_free);
    for (int count = 0; count < 2000; count++) CHECK(PHYSFS_openRead("known"));
    CHECK(dup(0) == lowest_free);
}

static void *read_known(void *result) {
    *(unsigned *)result = digest("known");
    return NULL;
}

static PHYSFS_EnumerateCallbackResult wait_for_a_reader(void *result, const char *dir, const char *name) {
    pthread_t thread;
    (void)dir;
    (void)name;
    CHECK(pthread_create(&thread, NULL, read_known, result) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(PHYSFS_unmount("known.zip"));
    return PHYSFS_ENUM_STOP;
}

static void holds_no_lock_during_a_callback(void) {
    unsigned result = 0;
    CHECK(PHYSFS_mount("known.zip", NULL, 0));
    CHECK(PHYSFS_enumerate("", wait_for_a_reader, &result));
    CHECK(result != 0);
}

static void *read_known_often(void *expected) {
    for (int count = 0; count < 2000; count++) CHECK(digest("known") == *(unsigned *)expected);
    return NULL;
}

static void shares_a_stream_between_threads(void) {
    static char archive[ROOM];
    pthread_t threads[4];
    size_t size = read_real("known.zip", archive);
    CHECK(PHYSFS_mountIo(memory_io(archive, size), "stream", NULL, 0));
    unsigned expected = digest("known");
    CHECK(expected != 0);
    for (int index = 0; index < 4; index++)
        CHECK(pthread_create(&threads[index], NULL, read_known_often, &expected) == 0);
    for (int count = 0; count < 200; count++) {
        CHECK(PHYSFS_mount("flat.grp", "elsewhere", 0));
        CHECK(PHYSFS_unmount("flat.grp"));
    }
    for (int index = 0; index < 4; index++) CHECK(pthread_join(threads[index], NULL) == 0);
    CHECK(PHYSFS_unmount("stream"));
    CHECK(live_objects == 0);
}

static void lets_an_archiver_take_the_tre_extension(void) {
    PHYSFS_Archiver archiver = toy_archiver;
    archiver.info.extension = "tre";
    CHECK(PHYSFS_registerArchiver(&archiver));
    FAILS(PHYSFS_registerArchiver(&archiver), PHYSFS_ERR_DUPLICATE);
}

static atomic_int is_swapping = 1;

static void *swap_link(void *unused) {
    while (is_swapping) CHECK(renameat2(AT_FDCWD, "swapped/d", AT_FDCWD, "swapped/other", RENAME_EXCHANGE) == 0);
    return unused;
}

static void follows_no_link_that_is_swapped_in(void) {
    pthread_t thread;
    CHECK(mkdir("swapped", 0700) == 0);
    CHECK(mkdir("swapped/d", 0700) == 0);
    CHECK(symlink("../outside", "swapped/other") == 0);
    CHECK(PHYSFS_mount("swapped", NULL, 0));
    CHECK(pthread_create(&thread, NULL, swap_link, NULL) == 0);
    for (int count = 0; count < 20000; count++) CHECK(!PHYSFS_openRead("d/a"));
    is_swapping = 0;
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(void) {
    static void (*const cases[])(void) = {
        reads_tre_and_sets_a_root,
        applies_patches,
        patches_a_file_that_is_named_with_its_password,
        refuses_a_patch_over_the_wrong_base,
        refuses_damaged_bytes,
        decodes_surrogate_pairs,
        releases_memory_once,
        keeps_names_inside_a_mount,
        follows_links_only_inside_an_archive,
        writes_through_an_archiver,
        loses_nothing,
        needs_no_descriptor_for_a_member,
        holds_no_lock_during_a_callback,
        shares_a_stream_between_threads,
        lets_an_archiver_take_the_tre_extension,
        follows_no_link_that_is_swapped_in,
    };
    FAILS(PHYSFS_openRead("a"), PHYSFS_ERR_NOT_INITIALIZED);
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        CHECK(PHYSFS_init(NULL));
        cases[index]();
        CHECK(PHYSFS_deinit());
    }
    return 0;
}

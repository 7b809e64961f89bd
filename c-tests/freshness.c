/* Nothing that is cached goes stale, and an open stream never gives a wrong byte. */
#include "check.h"

#include <utime.h>

#ifdef _WIN32
/* Wine gives no sign that an open file has been deleted, so the name is taken away first. */
static int remove_now(const char *path) {
    static int count;
    char gone[32];
    snprintf(gone, sizeof gone, "gone%d", count++);
    return rename(path, gone) || remove(gone);
}
#define remove remove_now
#endif

static void nothing(void) {}

/* At once, and again after a pause, which leaves the answer cached. */
#define SEES(text) CHECK(holds("data/x", text) && (wait(), holds("data/x", text)))

/* Each change must count at once, both within one tick of the last and after the caches have settled. */
static void changes_count_from_the_next_open(void (*wait)(void)) {
    wait();
    ABSENT("data/x");
    copy("one", "data.bin");
    SEES("one");
    copy("two", "data.bin"); /* in place, and of the same size */
    SEES("two");
    copy("one", "data.tre");
    SEES("one");
    CHECK(ppf_pack("data.tre", "two", NULL) == 0); /* by a rename */
    SEES("two");
    put("data/x", "loose");
    HOLDS("data/x", "loose");
    CHECK(remove("data/x") == 0);
    SEES("two");
    CHECK(rmdir("data") == 0 && remove("data.tre") == 0);
    put("data.bin", "no archive now");
    ABSENT("data/x");
    wait();
    ABSENT("data/x");
    copy("one", "data.bin");
    SEES("one");
    CHECK(remove("data.bin") == 0);
    ABSENT("data/x");
}

static void open_streams_outlast_changes(uint32_t compression) {
    enum { SIZE = 2 << 20 };
    static unsigned char bytes[SIZE];
    put_pattern("old/big", SIZE);
    memset(bytes, 'x', SIZE);
    put_bytes("new/big", bytes, SIZE);
    pack("new.bin", "new", compression);

    pack("live.tre", "old", compression);
    ppFile *file = ppfopen("live/big", "rb");
    pack("live.tre", "new", compression);
    CHECK(ppfread(bytes, 1, SIZE, file) == SIZE && is_pattern(bytes, 0, SIZE) && ppfclose(file) == 0);

    for (int truncating = 0; truncating < 2; truncating++) {
        pack("live.tre", "old", compression);
        file = ppfopen("live/big", "rb");
        CHECK(ppfread(bytes, 1, 10, file) == 10);
        truncating ? put("live.tre", "") : copy("new.bin", "live.tre");
        errno = 0;
        size_t got = ppfread(bytes, 1, SIZE, file);
        CHECK(got < SIZE - 10 && errno == EIO && ppferror(file) && !ppfeof(file) && is_pattern(bytes, 10, got));
        SAYS("live.tre");
        CHECK(memcmp(bytes + got + 1000, "xxxxxxxx", 8) != 0);
        CHECK(ppfclose(file) == 0);
    }
}

#ifndef _WIN32
enum { GRP_MEMBER_SIZE = 1 << 20 };

/* A GRP has no checksums. Every one that this writes has the same size and time, as after cp -p of a reproducible build. */
static void put_grp(const char *path, int filler) {
    static const char header[32] = "KenSilverman\1\0\0\0BIG\0\0\0\0\0\0\0\0\0\0\0\x10";
    static char bytes[sizeof header + GRP_MEMBER_SIZE];
    struct utimbuf times = {1700000000, 1700000000};
    memcpy(bytes, header, sizeof header);
    memset(bytes + sizeof header, filler, GRP_MEMBER_SIZE);
    put_bytes(path, bytes, sizeof bytes);
    CHECK(utime(path, &times) == 0);
}

static int byte_at(ppFile *file, long offset) {
    CHECK(ppfseek(file, offset, SEEK_SET) == 0);
    return ppfgetc(file);
}

static void an_overwrite_shows_though_size_and_time_stay(void) {
    put_grp("build.grp", 'a');
    settle();
    ppFile *file = ppfopen("build/BIG", "rb");
    ppFile *moved = ppfopen("build/BIG", "rb");
    CHECK(chmod("build.grp", 0600) == 0);
    CHECK(byte_at(file, 0) == 'a');
    CHECK(rename("build.grp", "elsewhere") == 0);
    CHECK(byte_at(moved, 300000) == 'a');
    CHECK(ppfclose(moved) == 0);
    CHECK(ppfclose(file) == 0);

    put_grp("build.grp", 'a');
    settle();
    file = ppfopen("build/BIG", "rb");
    CHECK(byte_at(file, 0) == 'a');
    put_grp("build.grp", 'b');
    FAILS(byte_at(file, 600000), EOF, EIO);
    CHECK(ppfclose(file) == 0);
}
#endif

static void a_mounted_archive_is_followed(void) {
    copy("one", "mod.pak");
    CHECK(ppf_mount("mod.pak", "game") == 0);
    settle();
    HOLDS("game/x", "one");
    CHECK(ppf_pack("mod.pak", "two", NULL) == 0);
    HOLDS("game/x", "two");
    settle();
    HOLDS("game/x", "two");
    copy("one", "mod.pak");
    HOLDS("game/x", "one");
    CHECK(remove("mod.pak") == 0);
    ABSENT("game/x");
    CHECK(ppf_unmount("mod.pak") == 0);
}

int main(void) {
    make_archive("one", "x", "one", NULL);
    make_archive("two", "x", "two", NULL);
    for (int round = 0; round < 20; round++) changes_count_from_the_next_open(nothing);
    changes_count_from_the_next_open(settle);
    open_streams_outlast_changes(PPF_PACK_STORE);
    open_streams_outlast_changes(PPF_PACK_DEFAULT);
#ifndef _WIN32
    an_overwrite_shows_though_size_and_time_stay();
#endif
    a_mounted_archive_is_followed();
    return 0;
}

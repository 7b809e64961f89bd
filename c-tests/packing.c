/* ppf_pack: what it replaces, what it keeps, and how it calls back. */
#include "check.h"

#include <pthread.h>

enum { SIZE = 3 << 20 };

static const char key[] = "0123456789abcdef0123456789abcdef";

static void only_an_archive_is_replaced(void) {
    put("notes.txt", "notes");
    put("game.key", key);
    FAILS(ppf_pack("notes.txt", "input", NULL), -1, EEXIST);
    HOLDS("notes.txt", "notes");

    ppPackOptions options = packing(PPF_PACK_DEFAULT);
    options.flags = PPF_PACK_FORCE;
    FAILS(ppf_pack("game.key", "input", &options), -1, EEXIST);
    HOLDS("game.key", key);
    CHECK(ppf_pack("notes.txt", "input", &options) == 0);
    HOLDS("notes/title", "Cave");

    options.flags = 1 << 20;
    FAILS(ppf_pack("other.tre", "input", &options), -1, EINVAL);
}

static long size_of(const char *path) {
    struct stat status;
    CHECK(stat(path, &status) == 0);
    return (long)status.st_size;
}

static void repacking_keeps_protection_unless_told_otherwise(void) {
    ppPackOptions options = packing(PPF_PACK_DEFAULT);
    options.cipher_id = PPF_CIPHER_BUILTIN;
    options.parity_percent = 10;
    CHECK(ppf_set_key(key, 32) == 0);
    CHECK(ppf_pack("first.tre", "input", &options) == 0);
    CHECK(ppf_pack("kept.tre", "first.tre", NULL) == 0);
    options = packing(PPF_PACK_DEFAULT);
    options.flags = PPF_PACK_DECRYPT | PPF_PACK_NO_PARITY;
    CHECK(ppf_pack("plain.tre", "first.tre", &options) == 0);

    CHECK(ppf_unregister_cipher(PPF_CIPHER_BUILTIN) == 0);
    FAILS(ppfopen("kept/title", "rb"), NULL, EACCES);
    HOLDS("plain/title", "Cave");
    CHECK(size_of("kept.tre") == size_of("first.tre"));
    CHECK(size_of("plain.tre") < size_of("first.tre") - 4096);
}

static pthread_t packing_thread;

static void note_progress(void *user, uint64_t done, uint64_t total) {
    uint64_t *last_done = user;
    CHECK(pthread_equal(pthread_self(), packing_thread));
    CHECK(done > *last_done);
    CHECK(total == SIZE);
    *last_done = done;
    /* The callback may use the library, even to pack. */
    CHECK(ppf_pack("nested.tre", "input", NULL) == 0);
}

static void progress_is_reported_on_the_callers_thread(void) {
    uint64_t done = 0;
    put_pattern("large/file", SIZE);
    ppPackOptions options = packing(PPF_PACK_STORE);
    options.progress = note_progress;
    options.user = &done;
    packing_thread = pthread_self();
    CHECK(ppf_pack("large.tre", "large", &options) == 0);
    CHECK(done == SIZE);
}

int main(void) {
    put("input/title", "Cave");
    only_an_archive_is_replaced();
    repacking_keeps_protection_unless_told_otherwise();
    progress_is_reported_on_the_callers_thread();
    return 0;
}

/* ppf_pack: what it replaces, what it keeps, and how it calls back. */
#include "check.h"

#include <pthread.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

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
    /* It would wait for ever for the archive that is being written. */
    FAILS(ppf_pack("large.tre", "input", NULL), -1, EDEADLK);
    FAILS(ppf_pack("./LARGE.tre", "input", NULL), -1, EDEADLK);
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
    CHECK(ppf_pack("large.tre", "large", NULL) == 0);
}

static void compression_is_kept_unless_told_otherwise(void) {
    pack("same.tre", "large", PPF_PACK_STORE);
    CHECK(ppf_pack("same.tre", "same.tre", NULL) == 0);
    CHECK(size_of("same.tre") > SIZE);
    ppPackOptions options = packing(PPF_PACK_DEFAULT);
    options.flags = PPF_PACK_RECOMPRESS;
    CHECK(ppf_pack("same.tre", "same.tre", &options) == 0);
    CHECK(size_of("same.tre") < SIZE);
}

#ifndef _WIN32
/* This must come first, since the library reads the environment at its first call. */
static void secrets_that_the_environment_names_are_neither_packed_nor_replaced(void) {
    put("source/passwords", "sesame");
    CHECK(setenv("PPFILE_PASSWORD_FILE", "source/passwords", 1) == 0);
    CHECK(ppf_pack("public.tre", "source", NULL) == 0);
    ABSENT("public/passwords");

    ppPackOptions options = packing(PPF_PACK_DEFAULT);
    options.flags = PPF_PACK_FORCE;
    FAILS(ppf_pack("source/passwords", "source", &options), -1, EEXIST);
    CHECK(chdir("source") == 0);
    FAILS(ppf_pack("passwords", ".", &options), -1, EEXIST);
    HOLDS("passwords", "sesame");
    CHECK(chdir("..") == 0);
}

static void a_limit_on_file_sizes_raises_no_signal(void) {
    struct rlimit old;
    CHECK(getrlimit(RLIMIT_FSIZE, &old) == 0);
    struct rlimit low = old;
    low.rlim_cur = 4096;
    CHECK(setrlimit(RLIMIT_FSIZE, &low) == 0);
    FAILS(ppf_real_path("same/file"), NULL, EFBIG);
    ppPackOptions options = packing(PPF_PACK_STORE);
    FAILS(ppf_pack("limited.tre", "large", &options), -1, EFBIG);
    CHECK(setrlimit(RLIMIT_FSIZE, &old) == 0);
}
#endif

int main(void) {
#ifndef _WIN32
    secrets_that_the_environment_names_are_neither_packed_nor_replaced();
#endif
    put("input/title", "Cave");
    only_an_archive_is_replaced();
    repacking_keeps_protection_unless_told_otherwise();
    progress_is_reported_on_the_callers_thread();
    compression_is_kept_unless_told_otherwise();
#ifndef _WIN32
    a_limit_on_file_sizes_raises_no_signal();
#endif
    return 0;
}

/* ppf_set_threads: one large read decodes on several threads, but only when the program has asked. */
#include "check.h"

#include <pthread.h>
#include <stdatomic.h>

#include "toy_cipher.h"

enum { SIZE = (2 << 20) + 1234, BLOCK = 8192 };

static unsigned char bytes[SIZE];
static uint64_t key = 1;

/* The cipher's hook shows which threads decode. A thread-specific value shows when each of them exits. */
static pthread_t main_thread;
static pthread_key_t exit_notice;
static atomic_int helpers_started;
static atomic_int helpers_ended;
static atomic_int expects_helper;

static void note_exit(void *unused) {
    (void)unused;
    helpers_ended++;
}

static int watched_decrypt(void *user, const ppCipherBlock *block, uint8_t *data, size_t size, const uint8_t *tag) {
    if (pthread_equal(pthread_self(), main_thread)) {
        /* On a busy machine the caller could else finish all blocks before the helper has started. */
        while (expects_helper && helpers_started == 0) usleep(1000);
    } else if (!pthread_getspecific(exit_notice)) {
        pthread_setspecific(exit_notice, &key);
        helpers_started++;
    }
    return toy_decrypt(user, block, data, size, tag);
}

/* Reads the whole file, by one ppfread or by ppf_load, and checks how many threads helped. */
static void check_read(int by_load, int helpers) {
    ppFile *file = ppfopen("data/big", "rb");
    CHECK(file);
    helpers_started = 0;
    helpers_ended = 0;
    expects_helper = helpers > 0;
    if (by_load) {
        const ppData *data = ppf_load("data/big");
        CHECK(data && data->size == SIZE);
        CHECK(is_pattern(data->bytes, 0, SIZE));
        ppf_unload(data);
    } else {
        memset(bytes, 0, SIZE);
        CHECK(ppfread(bytes, 1, SIZE, file) == SIZE);
        CHECK(is_pattern(bytes, 0, SIZE));
    }
    expects_helper = 0;
    CHECK(helpers_started == helpers);
#ifndef _WIN32 /* There, only a thread that pthread_create has started is sure to run destructors. */
    CHECK(helpers_ended == helpers);
#endif
    CHECK(ppfclose(file) == 0);
}

static void threads_are_used_only_on_request(void) {
    check_read(0, 0);
    ppf_set_threads(2);
    check_read(0, 1);
    check_read(1, 1);
    ppf_set_threads(-1);
    check_read(1, 0);
}

static void a_read_stops_at_the_first_damaged_block(void) {
    copy("data.tre", "hurt.tre");
    damage("hurt.tre", 1200000, 1);
    ppf_set_threads(4);
    ppFile *file = ppfopen("hurt/big", "rb");
    CHECK(file);
    memset(bytes, 0, SIZE);
    size_t got = ppfread(bytes, 1, SIZE, file);
    CHECK(errno == EIO);
    CHECK(got > 1200000 - 3 * BLOCK && got < 1200000);
    CHECK(is_pattern(bytes, 0, got));
    for (size_t at = got; at < SIZE; at++) CHECK(bytes[at] == 0 || bytes[at] == pattern(at));
    CHECK(ppfclose(file) == 0);
}

int main(void) {
    main_thread = pthread_self();
    CHECK(pthread_key_create(&exit_notice, note_exit) == 0);
    ppCipher table = {PPF_CIPHER_VERSION, TOY_ID, TOY_TAG, &key, toy_encrypt, watched_decrypt, NULL};
    CHECK(ppf_register_cipher(&table) == 0);
    put_pattern("input/big", SIZE);
    ppPackOptions options = packing(PPF_PACK_STORE);
    options.cipher_id = TOY_ID;
    CHECK(ppf_pack("data.tre", "input", &options) == 0);

    threads_are_used_only_on_request();
    a_read_stops_at_the_first_damaged_block();
    return 0;
}

/* Encryption hooks, and the built-in cipher. */
#include "check.h"

#include <pthread.h>
#include <stdatomic.h>

#include "toy_cipher.h"

enum { SIZE = 3 << 20, MOST_NONCES = 4096, NONCE_SIZE = 24, NO_PART = -1 };

static uint64_t right_key = 1;
static uint64_t wrong_key = 2;

/* What the hooks have seen. */
static atomic_int decryptions[PPF_PART_DATA + 1];
static atomic_int releases;
static atomic_int nonce_count;
static uint8_t nonces[MOST_NONCES][NONCE_SIZE];

/* The hooks fail for this part. */
static atomic_int failing_part = NO_PART;

/* Once this is PAUSE_NEXT, the next thread to decrypt data sets it to PAUSED, and waits until it is changed again. */
enum { RUN, PAUSE_NEXT, PAUSED };
static atomic_int hook_state = RUN;

static int spy_encrypt(void *key, const ppCipherBlock *block, uint8_t *data, size_t size, uint8_t *tag) {
    memcpy(nonces[nonce_count++ % MOST_NONCES], block->nonce, NONCE_SIZE);
    if ((int)block->part == failing_part) return -1;
    return toy_encrypt(key, block, data, size, tag);
}

static int spy_decrypt(void *key, const ppCipherBlock *block, uint8_t *data, size_t size, const uint8_t *tag) {
    decryptions[block->part]++;
    int expected = PAUSE_NEXT;
    if (block->part == PPF_PART_DATA && atomic_compare_exchange_strong(&hook_state, &expected, PAUSED)) {
        while (hook_state == PAUSED) usleep(1000);
    }
    if ((int)block->part == failing_part) return -1;
    return toy_decrypt(key, block, data, size, tag);
}

static void spy_release(void *key) {
    CHECK(key == &right_key || key == &wrong_key);
    releases++;
}

static void register_key(uint64_t *key) {
    ppCipher table = {PPF_CIPHER_VERSION, TOY_ID, TOY_TAG, key, spy_encrypt, spy_decrypt, spy_release};
    CHECK(ppf_register_cipher(&table) == 0);
}

/* Packs `input`, and encrypts the files that match `pattern`, or all if that is NULL. */
static int pack_with(const char *archive, uint32_t cipher, const char *pattern) {
    const char *metadata[] = {"name", "Secret Game", NULL};
    const char *patterns[] = {pattern, NULL};
    ppPackOptions options = packing(PPF_PACK_STORE);
    options.cipher_id = cipher;
    options.metadata = metadata;
    options.encrypt = patterns;
    return ppf_pack(archive, "input", &options);
}

static int contains(const char *path, const char *text) {
    size_t size;
    unsigned char *bytes = slurp(path, &size);
    size_t length = strlen(text);
    int found = 0;
    for (size_t at = 0; !found && at + length <= size; at++) {
        found = bytes[at] == text[0] && memcmp(bytes + at, text, length) == 0;
    }
    free(bytes);
    return found;
}

static int by_nonce(const void *a, const void *b) { return memcmp(a, b, NONCE_SIZE); }

static void packing_hides_everything(void) {
    FAILS(pack_with("data.tre", TOY_ID, NULL), -1, EACCES);
    register_key(&right_key);
    CHECK(pack_with("data.tre", TOY_ID, NULL) == 0);
    CHECK(pack_with("some.tre", TOY_ID, "*.txt") == 0);
    CHECK(!contains("data.tre", "Secret Game"));
    CHECK(!contains("data.tre", "ending"));
    CHECK(!contains("data.tre", "butler"));
    CHECK(!contains("data.tre", "in the open"));
    CHECK(contains("some.tre", "in the open"));
    CHECK(!contains("some.tre", "ending"));
    CHECK(!contains("some.tre", "butler"));

    /* No nonce was used twice. */
    qsort(nonces, (size_t)nonce_count, NONCE_SIZE, by_nonce);
    CHECK(nonce_count > 100);
    CHECK(nonce_count < MOST_NONCES);
    for (int i = 1; i < nonce_count; i++) CHECK(by_nonce(nonces[i - 1], nonces[i]) != 0);

    /* A hook that fails leaves the old archive as it was. */
    for (failing_part = PPF_PART_HEADER; failing_part <= (int)PPF_PART_DATA; failing_part++) {
        FAILS(pack_with("data.tre", TOY_ID, NULL), -1, EIO);
    }
    failing_part = NO_PART;
    HOLDS("data/ending.txt", "the butler");
    CHECK(ppf_unregister_cipher(TOY_ID) == 0);
    CHECK(releases == 1);
}

static void only_the_right_key_opens(void) {
    settle();
    FAILS(ppfopen("data/ending.txt", "rb"), NULL, EACCES);
    SAYS("no such cipher is registered");
    register_key(&wrong_key);
    FAILS(ppfopen("data/absent", "rb"), NULL, EACCES);
    SAYS("wrong key");
    FAILS(ppf_info_open("data.tre"), NULL, EACCES);
    register_key(&right_key);

    failing_part = PPF_PART_HEADER;
    FAILS(ppfopen("data/ending.txt", "rb"), NULL, EACCES);
    failing_part = PPF_PART_INDEX;
    FAILS(ppfopen("data/ending.txt", "rb"), NULL, EIO);
    failing_part = PPF_PART_DATA;
    ppFile *file = ppfopen("data/ending.txt", "rb");
    FAILS(ppfgetc(file), EOF, EIO);
    failing_part = NO_PART;
    CHECK(reads(file, "the butler"));
    HOLDS("some/open", "in the open");
    ppInfo *info = ppf_info_open("data.tre");
    CHECK(same(ppf_info_get(info, "name"), "Secret Game"));
    ppf_info_close(info);
}

static void a_seek_costs_one_block(void) {
    ppFile *file = ppfopen("data/big", "rb");
    decryptions[PPF_PART_DATA] = 0;
    CHECK(ppfseek(file, 0, SEEK_END) == 0);
    CHECK(ppftell(file) == SIZE);
    CHECK(decryptions[PPF_PART_DATA] == 0);
    CHECK(ppfseek(file, 2000000, SEEK_SET) == 0);
    CHECK(ppfgetc(file) == pattern(2000000));
    CHECK(decryptions[PPF_PART_DATA] == 1);
    CHECK(ppfclose(file) == 0);
}

static void *read_big(void *unused) {
    const ppData *data = ppf_load("data/big");
    CHECK(data);
    CHECK(data->size == SIZE);
    CHECK(is_pattern(data->bytes, 0, SIZE));
    ppf_unload(data);
    return unused;
}

/* While one thread stands still in the hook, the others get on. */
static void threads_call_the_hook_at_once(void) {
    pthread_t threads[4];
    hook_state = PAUSE_NEXT;
    CHECK(pthread_create(&threads[0], NULL, read_big, NULL) == 0);
    while (hook_state != PAUSED) usleep(1000);
    for (int i = 1; i < 4; i++) CHECK(pthread_create(&threads[i], NULL, read_big, NULL) == 0);
    for (int i = 1; i < 4; i++) CHECK(pthread_join(threads[i], NULL) == 0);

    /* The right key is released only when the paused read has ended. */
    CHECK(ppf_unregister_cipher(TOY_ID) == 0);
    CHECK(releases == 2);
    hook_state = RUN;
    CHECK(pthread_join(threads[0], NULL) == 0);
    CHECK(releases == 3);
}

static int do_nothing(void *key, const ppCipherBlock *block, uint8_t *data, size_t size, const uint8_t *tag) {
    (void)key;
    (void)block;
    (void)data;
    (void)size;
    (void)tag;
    return 0;
}

static void a_careless_hook_gives_no_garbage(void) {
    ppCipher table = {PPF_CIPHER_VERSION, TOY_ID, TOY_TAG, NULL, NULL, do_nothing, NULL};
    CHECK(ppf_register_cipher(&table) == 0);
    FAILS(ppfopen("data/ending.txt", "rb"), NULL, EACCES);
    table.version++;
    FAILS(ppf_register_cipher(&table), -1, EINVAL);
}

static void the_builtin_cipher(void) {
    const char first[] = "0123456789abcdef0123456789abcdef";
    const char second[] = "another key, also of 32 bytes...";
    FAILS(ppf_set_key(first, 31), -1, EINVAL);
    CHECK(ppf_set_key(first, 32) == 0);
    CHECK(pack_with("first.tre", PPF_CIPHER_BUILTIN, NULL) == 0);
    CHECK(ppf_set_key(second, 32) == 0);
    CHECK(pack_with("second.tre", PPF_CIPHER_BUILTIN, NULL) == 0);
    HOLDS("first/ending.txt", "the butler");
    CHECK(ppf_unregister_cipher(PPF_CIPHER_BUILTIN) == 0);
    FAILS(ppfopen("first/ending.txt", "rb"), NULL, EACCES);
    SAYS("no key has been set");
    CHECK(ppf_set_key(second, 32) == 0);
    HOLDS("second/ending.txt", "the butler");
    FAILS(ppfopen("first/ending.txt", "rb"), NULL, EACCES);
    SAYS("wrong key");
#ifdef __linux__
    struct stat status;
    const char *path = ppf_real_path("second/ending.txt");
    HOLDS(path, "the butler");
    CHECK(lstat(path, &status) == 0);
    CHECK(S_ISLNK(status.st_mode));
    CHECK(ppf_release_path(path) == 0);
#else
    FAILS(ppf_real_path("second/ending.txt"), NULL, EACCES);
    ppf_allow_decrypted_on_disk(1);
    const char *path = ppf_real_path("second/ending.txt");
    HOLDS(path, "the butler");
    CHECK(ppf_release_path(path) == 0);
#endif
}

int main(void) {
    put("input/ending.txt", "the butler");
    put("input/open", "in the open");
    put_pattern("input/big", SIZE);
    packing_hides_everything();
    only_the_right_key_opens();
    a_seek_costs_one_block();
    threads_call_the_hook_at_once();
    a_careless_hook_gives_no_garbage();
    the_builtin_cipher();
    return 0;
}

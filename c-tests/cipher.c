/* Encryption hooks, and the built-in cipher. */
#include "check.h"

#include <pthread.h>
#include <stdatomic.h>

#include "toy_cipher.h"

enum { SIZE = 3 << 20, MOST_NONCES = 4096 };

static uint64_t right = 1, wrong = 2;
static atomic_int calls[3], failing_part = -1, released, nonce_count, blocked, may_go_on;
static uint8_t nonces[MOST_NONCES][24];

static int spy_encrypt(void *key, const ppCipherBlock *block, uint8_t *data, size_t size, uint8_t *tag) {
    memcpy(nonces[nonce_count++ % MOST_NONCES], block->nonce, 24);
    return (int)block->part == failing_part || toy_encrypt(key, block, data, size, tag);
}

static int spy_decrypt(void *key, const ppCipherBlock *block, uint8_t *data, size_t size, const uint8_t *tag) {
    int expected = 1;
    calls[block->part]++;
    if (block->part == PPF_PART_DATA && atomic_compare_exchange_strong(&blocked, &expected, 2))
        while (!may_go_on) usleep(1000);
    return (int)block->part == failing_part || toy_decrypt(key, block, data, size, tag);
}

static void release(void *key) { released += key != NULL; }

static void use(uint64_t *key) {
    ppCipher table = {PPF_CIPHER_VERSION, TOY_ID, TOY_TAG, key, spy_encrypt, spy_decrypt, release};
    CHECK(ppf_register_cipher(&table) == 0);
}

static int pack_with(const char *archive, uint32_t cipher, const char *only) {
    const char *metadata[] = {"name", "Secret Game", NULL}, *patterns[] = {only, NULL};
    ppPackOptions options = packing(PPF_PACK_STORE);
    options.cipher_id = cipher, options.metadata = metadata, options.encrypt = patterns;
    return ppf_pack(archive, "input", &options);
}

static int contains(const char *path, const char *text) {
    size_t size, length = strlen(text), found = 0;
    unsigned char *bytes = slurp(path, &size);
    for (size_t at = 0; at + length <= size; at++) found |= bytes[at] == text[0] && memcmp(bytes + at, text, length) == 0;
    free(bytes);
    return (int)found;
}

static int by_nonce(const void *a, const void *b) { return memcmp(a, b, 24); }

static void packing_hides_everything(void) {
    FAILS(pack_with("data.tre", TOY_ID, NULL), -1, EACCES);
    use(&right);
    CHECK(pack_with("data.tre", TOY_ID, NULL) == 0 && pack_with("some.tre", TOY_ID, "*.txt") == 0);
    CHECK(!contains("data.tre", "Secret Game") && !contains("data.tre", "ending") && !contains("data.tre", "butler"));
    CHECK(!contains("data.tre", "in the open") && contains("some.tre", "in the open"));
    CHECK(!contains("some.tre", "ending") && !contains("some.tre", "butler"));
    qsort(nonces, (size_t)nonce_count, 24, by_nonce);
    CHECK(nonce_count > 100 && nonce_count < MOST_NONCES);
    for (int i = 1; i < nonce_count; i++) CHECK(by_nonce(nonces[i - 1], nonces[i]) != 0);
    for (failing_part = PPF_PART_DATA; failing_part >= 0; failing_part--) FAILS(pack_with("data.tre", TOY_ID, NULL), -1, EIO);
    HOLDS("data/ending.txt", "the butler");
    CHECK(ppf_unregister_cipher(TOY_ID) == 0 && released == 1);
}

static void only_the_right_key_opens(void) {
    settle();
    FAILS(ppfopen("data/ending.txt", "rb"), NULL, EACCES);
    SAYS("no such cipher is registered");
    use(&wrong);
    FAILS(ppfopen("data/absent", "rb"), NULL, EACCES);
    SAYS("wrong key");
    FAILS(ppf_info_open("data.tre"), NULL, EACCES);
    use(&right);
    failing_part = PPF_PART_HEADER;
    FAILS(ppfopen("data/ending.txt", "rb"), NULL, EACCES);
    failing_part = PPF_PART_INDEX;
    FAILS(ppfopen("data/ending.txt", "rb"), NULL, EIO);
    failing_part = PPF_PART_DATA;
    ppFile *file = ppfopen("data/ending.txt", "rb");
    FAILS(ppfgetc(file), EOF, EIO);
    failing_part = -1;
    CHECK(reads(file, "the butler") && holds("some/open", "in the open"));
    ppInfo *info = ppf_info_open("data.tre");
    CHECK(same(ppf_info_get(info, "name"), "Secret Game"));
    ppf_info_close(info);
}

static void a_seek_costs_one_block(void) {
    ppFile *file = ppfopen("data/big", "rb");
    calls[PPF_PART_DATA] = 0;
    CHECK(ppfseek(file, 0, SEEK_END) == 0 && ppftell(file) == SIZE && calls[PPF_PART_DATA] == 0);
    CHECK(ppfseek(file, 2000000, SEEK_SET) == 0 && ppfgetc(file) == pattern(2000000) && calls[PPF_PART_DATA] == 1);
    CHECK(ppfclose(file) == 0);
}

static void *read_big(void *unused) {
    const ppData *data = ppf_load("data/big");
    CHECK(data && data->size == SIZE && is_pattern(data->bytes, 0, SIZE));
    ppf_unload(data);
    return unused;
}

/* While one thread stands still in the hook, the others get on. */
static void threads_call_the_hook_at_once(void) {
    pthread_t threads[4];
    blocked = 1;
    CHECK(pthread_create(&threads[0], NULL, read_big, NULL) == 0);
    while (blocked != 2) usleep(1000);
    for (int i = 1; i < 4; i++) CHECK(pthread_create(&threads[i], NULL, read_big, NULL) == 0);
    for (int i = 1; i < 4; i++) CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK(ppf_unregister_cipher(TOY_ID) == 0 && released == 2);
    may_go_on = 1;
    CHECK(pthread_join(threads[0], NULL) == 0 && released == 3);
}

static int do_nothing(void *key, const ppCipherBlock *block, uint8_t *data, size_t size, const uint8_t *tag) {
    return (void)key, (void)block, (void)data, (void)size, (void)tag, 0;
}

static void a_careless_hook_gives_no_garbage(void) {
    ppCipher table = {PPF_CIPHER_VERSION, TOY_ID, TOY_TAG, NULL, NULL, do_nothing, NULL};
    CHECK(ppf_register_cipher(&table) == 0);
    FAILS(ppfopen("data/ending.txt", "rb"), NULL, EACCES);
    table.version++;
    FAILS(ppf_register_cipher(&table), -1, EINVAL);
}

static void the_builtin_cipher(void) {
    const char first[] = "0123456789abcdef0123456789abcdef", second[] = "another key, also of 32 bytes...";
    FAILS(ppf_set_key(first, 31), -1, EINVAL);
    CHECK(ppf_set_key(first, 32) == 0 && pack_with("first.tre", PPF_CIPHER_BUILTIN, NULL) == 0);
    CHECK(ppf_set_key(second, 32) == 0 && pack_with("second.tre", PPF_CIPHER_BUILTIN, NULL) == 0);
    CHECK(holds("first/ending.txt", "the butler") && ppf_unregister_cipher(PPF_CIPHER_BUILTIN) == 0);
    FAILS(ppfopen("first/ending.txt", "rb"), NULL, EACCES);
    SAYS("no key has been set");
    CHECK(ppf_set_key(second, 32) == 0 && holds("second/ending.txt", "the butler"));
    FAILS(ppfopen("first/ending.txt", "rb"), NULL, EACCES);
    SAYS("wrong key");
#ifdef __linux__
    struct stat status;
    const char *path = ppf_real_path("second/ending.txt");
    CHECK(holds(path, "the butler") && lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && ppf_release_path(path) == 0);
#else
    FAILS(ppf_real_path("second/ending.txt"), NULL, EACCES);
    ppf_allow_decrypted_on_disk(1);
    const char *path = ppf_real_path("second/ending.txt");
    CHECK(holds(path, "the butler") && ppf_release_path(path) == 0);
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

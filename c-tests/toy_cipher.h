/* A cipher written in C, with a tag. It is for testing the hooks, and keeps no secret from anyone who tries. */
#include <ppfile.h>
#include <string.h>

enum { TOY_ID = 1000, TOY_TAG = 8 };

/* The FNV-1a hash of `bytes`, continued from `state`. */
static uint64_t toy_hash(uint64_t state, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) state = (state ^ bytes[i]) * 0x100000001b3u;
    return state;
}

/* What both the key stream and the tag of a block start from. */
static uint64_t toy_seed(const void *key, const ppCipherBlock *block) {
    return toy_hash(*(const uint64_t *)key, block->nonce, sizeof block->nonce);
}

/* XORs `data` with a key stream, which both encrypts and decrypts. */
static void toy_scramble(uint64_t state, uint8_t *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        state = state * 6364136223846793005u + 1;
        data[i] ^= (uint8_t)(state >> 56);
    }
}

static int toy_encrypt(void *key, const ppCipherBlock *block, uint8_t *data, size_t size, uint8_t *tag) {
    uint64_t seed = toy_seed(key, block);
    toy_scramble(seed, data, size);
    uint64_t hash = toy_hash(seed, data, size);
    memcpy(tag, &hash, TOY_TAG);
    return 0;
}

static int toy_decrypt(void *key, const ppCipherBlock *block, uint8_t *data, size_t size, const uint8_t *tag) {
    uint64_t seed = toy_seed(key, block);
    uint64_t hash = toy_hash(seed, data, size);
    toy_scramble(seed, data, size);
    return memcmp(tag, &hash, TOY_TAG);
}

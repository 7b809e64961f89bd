/* A cipher written in C, with a tag. It is for testing the hooks, and keeps no secret from anyone who tries. */
#include <ppfile.h>
#include <string.h>

enum { TOY_ID = 1000, TOY_TAG = 8 };

static uint64_t toy_mix(uint64_t state, const uint8_t *bytes, size_t size) {
    while (size--) state = (state ^ *bytes++) * 0x100000001b3u;
    return state;
}

/* Its own inverse. Gives the state that the tag starts from. */
static uint64_t toy_scramble(uint64_t key, const ppCipherBlock *block, uint8_t *data, size_t size) {
    uint64_t start = toy_mix(key, block->nonce, sizeof block->nonce), state = start;
    for (size_t i = 0; i < size; i++) data[i] ^= (uint8_t)((state = state * 6364136223846793005u + 1) >> 56);
    return start;
}

static int toy_encrypt(void *key, const ppCipherBlock *block, uint8_t *data, size_t size, uint8_t *tag) {
    uint64_t sum = toy_mix(toy_scramble(*(uint64_t *)key, block, data, size), data, size);
    memcpy(tag, &sum, TOY_TAG);
    return 0;
}

static int toy_decrypt(void *key, const ppCipherBlock *block, uint8_t *data, size_t size, const uint8_t *tag) {
    uint64_t sum = toy_mix(toy_scramble(*(uint64_t *)key, block, NULL, 0), data, size);
    toy_scramble(*(uint64_t *)key, block, data, size);
    return memcmp(tag, &sum, TOY_TAG);
}

/* The toy cipher as a plug-in for ppak --cipher. */
#include "toy_cipher.h"

const ppCipher *ppak_cipher(const void *key, size_t length) {
    static uint64_t hashed_key;
    static const ppCipher table = {PPF_CIPHER_VERSION, TOY_ID, TOY_TAG, &hashed_key, toy_encrypt, toy_decrypt, NULL};
    if (!key) return NULL;
    hashed_key = toy_hash(0, key, length);
    return &table;
}

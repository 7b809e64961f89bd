/* The toy cipher as a plug-in for ppak --cipher. */
#include "toy_cipher.h"

const ppCipher *ppak_cipher(const void *key, size_t length) {
    static uint64_t state;
    static const ppCipher table = {PPF_CIPHER_VERSION, TOY_ID, TOY_TAG, &state, toy_encrypt, toy_decrypt, NULL};
    state = toy_mix(0, key, length);
    return key ? &table : NULL;
}

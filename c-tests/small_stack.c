/* Packing, encrypting, decoding and healing, all on a thread with a stack of 64 KiB. */
/* test-not: valgrind */
#include "check.h"

#include <limits.h>
#include <pthread.h>

enum { SIZE = 300000, STACK = 64 << 10 };

/* The file is small enough for the packer to start no other thread, so all its work is done on this one. */
static void pack_damage_and_read(uint32_t compression, uint32_t cipher, uint32_t parity) {
    ppPackOptions options = packing(compression);
    options.cipher_id = cipher;
    options.parity_percent = parity;
    /* The archive of the last round may be encrypted. */
    options.flags = cipher ? 0 : PPF_PACK_DECRYPT;
    CHECK(ppf_pack("data.tre", "input", &options) == 0);
    damage("data.tre", 700, 10);

    uint64_t healed_before = ppf_healed_reads();
    const ppData *data = ppf_load("data/file");
    CHECK(data);
    CHECK(data->size == SIZE);
    CHECK(is_pattern(data->bytes, 0, SIZE));
    CHECK(ppf_healed_reads() > healed_before);
    ppf_unload(data);
}

static void *work(void *unused) {
    CHECK(ppf_set_key("0123456789abcdef0123456789abcdef", 32) == 0);
    pack_damage_and_read(PPF_PACK_STORE, 0, 100);
    pack_damage_and_read(PPF_PACK_DEFAULT, PPF_CIPHER_BUILTIN, 10);
    pack_damage_and_read(PPF_PACK_FAST, 0, 10);
    pack_damage_and_read(PPF_PACK_BEST, PPF_CIPHER_BUILTIN, 10);
    return unused;
}

int main(void) {
    put_pattern("input/file", SIZE);

    size_t stack = STACK;
#ifdef PTHREAD_STACK_MIN
    if (stack < (size_t)PTHREAD_STACK_MIN) stack = PTHREAD_STACK_MIN;
#endif
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, stack) == 0);
    CHECK(pthread_create(&thread, &attributes, work, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    return 0;
}

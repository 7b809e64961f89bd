/* An open that races with a change of mounts, keys or files leaves no old answer behind. */
#include "check.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { ROUNDS = 150 };
static const char key[] = "0123456789abcdef0123456789abcdef";
static atomic_int is_over;

/* Its answers may be the old or the new ones, so it checks only that they are whole. */
static void *keep_opening(void *unused) {
    const char *paths[] = {"locked/a", "data/a", "data/b"};
    for (int i = 0; !atomic_load(&is_over); i++) {
        char text[16] = "";
        ppFile *file = ppfopen(paths[i % 3], "rb");
        if (file) {
            CHECK(ppfread(text, 1, sizeof text - 1, file) == 4);
            CHECK(ppfclose(file) == 0);
        }
        sched_yield();
    }
    return unused;
}

static void change_everything(void) {
    CHECK(ppf_set_key(key, 32) == 0);
    HOLDS("locked/a", "gold");
    CHECK(ppf_unregister_cipher(PPF_CIPHER_BUILTIN) == 0);
    FAILS(ppfopen("locked/a", "rb"), NULL, EACCES);

    CHECK(ppf_mount("mod.tre", "data") == 0);
    HOLDS("data/a", "mods");
    CHECK(ppf_unmount("mod.tre") == 0);
    HOLDS("data/a", "base");

#ifndef _WIN32 /* Windows cannot rename a file that the other thread has open. */
    CHECK(rename("spare", "data/b") == 0);
    HOLDS("data/b", "real");
    CHECK(rename("data/b", "spare") == 0);
    HOLDS("data/b", "base");
#endif
}

int main(void) {
    ppPackOptions options = packing(PPF_PACK_DEFAULT);
    options.cipher_id = PPF_CIPHER_BUILTIN;
    put("secret/a", "gold");
    CHECK(ppf_set_key(key, 32) == 0);
    CHECK(ppf_pack("locked.tre", "secret", &options) == 0);
    make_archive("data.tre", "a", "base", "b", "base", NULL);
    make_archive("mod.tre", "a", "mods", NULL);
    put("spare", "real");
    CHECK(mkdir("data", 0777) == 0);

    pthread_t other;
    CHECK(pthread_create(&other, NULL, keep_opening, NULL) == 0);
    for (int round = 0; round < ROUNDS; round++) change_everything();
    atomic_store(&is_over, 1);
    CHECK(pthread_join(other, NULL) == 0);
    return 0;
}

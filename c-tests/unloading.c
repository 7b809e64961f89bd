/* Loading the library, using it from a thread and unloading it, over and over, leaks no descriptor. */
/* test-only: glibc */
/* test-not: static */
/* test-libs: -ldl */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <ppfile.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* This program calls nothing of the library directly, so that the linker need not keep it loaded. */
#define ppf_last_error() "see dlerror"
#include "check.h"

#define FUNCTION(library, name) ((__typeof__(&name))dlsym(library, #name))

static void *read_member(void *library) {
    ppFile *file = FUNCTION(library, ppfopen)("data/a", "rb");
    CHECK(file);
    CHECK(FUNCTION(library, ppfgetc)(file) == 'f');
    CHECK(FUNCTION(library, ppfclose)(file) == 0);
    return NULL;
}

static void *pack_data(void *library) {
    CHECK(FUNCTION(library, ppf_pack)("data.tre", "input", NULL) == 0);
    return NULL;
}

static void load_use_and_unload(void *(*use)(void *)) {
    pthread_t thread;
    void *library = dlopen("libppfile.so.0", RTLD_NOW);
    CHECK(library);
    CHECK(pthread_create(&thread, NULL, use, library) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(dlclose(library) == 0);
}

static int next_descriptor(void) {
    int descriptor = open("/dev/null", O_RDONLY);
    CHECK(close(descriptor) == 0);
    return descriptor;
}

int main(void) {
    put("input/a", "first");
    load_use_and_unload(pack_data);
    settle();
    load_use_and_unload(read_member);
    int before = next_descriptor();
    for (int i = 0; i < 20; i++) load_use_and_unload(read_member);
    CHECK(next_descriptor() == before);
    return 0;
}

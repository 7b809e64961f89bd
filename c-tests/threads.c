/* Any call from any thread. */
#include "check.h"

#include <pthread.h>
#include <stdatomic.h>
#ifndef _WIN32
#include <sys/wait.h>
#endif

enum { THREADS = 4, SIZE = 400000 };

static void on_threads(void *(*work)(void *), void *argument) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, work, argument) == 0);
    for (int i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

static atomic_long total, count;

static void *take_bytes(void *file) {
    unsigned char bytes[3];
    for (int byte; (byte = ppfgetc((ppFile *)file)) != EOF;) {
        size_t got = ppfread(bytes, 1, 3, (ppFile *)file);
        count += 1 + (long)got;
        for (total += byte; got > 0; got--) total += bytes[got - 1];
    }
    return NULL;
}

static void *seek_and_read(void *file) {
    uint64_t state = (uint64_t)++count;
    for (int i = 0; i < 300; i++) {
        long at = (long)random_below(&state, SIZE - 1);
        ppflockfile(file);
        CHECK(ppfseek(file, at, SEEK_SET) == 0 && ppfgetc_unlocked((ppFile *)file) == pattern((size_t)at) && ppftell(file) == at + 1);
        ppfunlockfile(file);
    }
    return NULL;
}

static void a_stream_can_be_shared(const char *path) {
    long expected = 0;
    for (size_t at = 0; at < SIZE; at++) expected += pattern(at);
    ppFile *file = ppfopen(path, "rb");
    total = count = 0;
    on_threads(take_bytes, file);
    CHECK(count == SIZE && total == expected);
    on_threads(seek_and_read, file);
    CHECK(ppfclose(file) == 0);
}

static atomic_int stopping;

static void *keep_opening(void *unused) {
    char absent[32];
    snprintf(absent, sizeof absent, "data/absent%ld", ++count);
    while (!stopping) {
        char text[8] = "";
        ppFile *file = ppfopen("data/small", "rb");
        CHECK(file && ppfgets(text, sizeof text, file) && (same(text, "base") || same(text, "mod")) && ppfclose(file) == 0);
        ABSENT(absent);
        SAYS(absent); /* each thread has its own message */
    }
    return unused;
}

static void *readers(void *unused) { return on_threads(keep_opening, NULL), unused; }

static void layers_change_under_readers(void) {
    pthread_t thread;
    make_archive("mod.pak", "small", "mod", NULL);
    ppDir *paused = ppopendir("data");
    CHECK(ppreaddir(paused) && pthread_create(&thread, NULL, readers, NULL) == 0);
    for (int round = 0; round < 30; round++) {
        CHECK(ppf_mount("mod.pak", "data") == 0);
        HOLDS("data/small", "mod");
        CHECK(ppf_unmount("mod.pak") == 0);
        HOLDS("data/small", "base");
#ifndef _WIN32 /* where an open file is replaced in two steps */
        pack("data.tre", "input", PPF_PACK_FAST);
#endif
#if !defined(_WIN32) && !defined(NO_FORK_WITH_THREADS)
        /* No lock of another thread's is left held in the child. */
        int status;
        pid_t child = fork();
        if (child == 0) _exit(!(alarm(20), holds("data/small", "base") && ppf_mount("mod.pak", "m") == 0));
        CHECK(waitpid(child, &status, 0) == child && status == 0);
#endif
    }
    stopping = 1;
    CHECK(pthread_join(thread, NULL) == 0 && ppclosedir(paused) == 0);
}

int main(void) {
    put_pattern("input/big", SIZE);
    put("input/small", "base");
    pack("data.tre", "input", PPF_PACK_DEFAULT);
    a_stream_can_be_shared("data/big");
#ifndef __SANITIZE_THREAD__ /* a real file has the C library's own lock, which ThreadSanitizer cannot see */
    a_stream_can_be_shared("input/big");
#endif
    layers_change_under_readers();
    return 0;
}

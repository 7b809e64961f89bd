/* Any call from any thread. */
#include "check.h"

#include <pthread.h>
#include <stdatomic.h>
#ifndef _WIN32
#include <sys/wait.h>
#endif

enum { THREADS = 4, SIZE = 400000 };

#ifdef __SANITIZE_THREAD__
enum { HAS_THREAD_SANITIZER = 1 };
#else
enum { HAS_THREAD_SANITIZER = 0 };
#endif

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
        total += byte;
        for (size_t i = 0; i < got; i++) total += bytes[i];
    }
    return NULL;
}

static void *seek_and_read(void *file) {
    uint64_t state = (uint64_t)++count;
    for (int i = 0; i < 300; i++) {
        long at = (long)random_below(&state, SIZE - 1);
        ppflockfile(file);
        CHECK(ppfseek(file, at, SEEK_SET) == 0);
        CHECK(ppfgetc_unlocked((ppFile *)file) == pattern((size_t)at));
        CHECK(ppftell(file) == at + 1);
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
    CHECK(count == SIZE);
    CHECK(total == expected);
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
        CHECK(file);
        CHECK(ppfgets(text, sizeof text, file));
        CHECK((same(text, "base") || same(text, "mod")));
        CHECK(ppfclose(file) == 0);
        ABSENT(absent);
        SAYS(absent); /* each thread has its own message */
    }
    return unused;
}

static void *readers(void *unused) {
    on_threads(keep_opening, NULL);
    return unused;
}

static void layers_change_under_readers(void) {
    pthread_t thread;
    make_archive("mod.pak", "small", "mod", NULL);
    ppDir *paused = ppopendir("data");
    CHECK(ppreaddir(paused));
    CHECK(pthread_create(&thread, NULL, readers, NULL) == 0);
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
        if (child == 0) {
            alarm(20);
            HOLDS("data/small", "base");
            CHECK(ppf_mount("mod.pak", "m") == 0);
            _exit(0);
        }
        CHECK(waitpid(child, &status, 0) == child);
        CHECK(status == 0);
#endif
    }
    stopping = 1;
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(ppclosedir(paused) == 0);
}

static void *keep_logging(void *file) {
    while (!stopping) {
        CHECK(ppfputs("a line", file) >= 0);
        CHECK(ppfputc('\n', (ppFile *)file) == '\n');
        count++;
    }
    return NULL;
}

static void rotating_a_log_loses_no_line(void) {
    pthread_t thread;
    size_t first_size, second_size;
    put("log2", "");
    ppFile *file = ppfopen("log1", "wb");
    stopping = 0;
    count = 0;
    CHECK(pthread_create(&thread, NULL, keep_logging, file) == 0);
    while (count == 0) usleep(100);
    for (int round = 0; round < 20; round++) CHECK(ppfreopen(round % 2 ? "log1" : "log2", "ab", file) == file);
    stopping = 1;
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(ppfclose(file) == 0);
    free(slurp("log1", &first_size));
    free(slurp("log2", &second_size));
    CHECK(first_size + second_size == (size_t)count * strlen("a line\n"));
}

static void a_locked_stream_takes_no_other_writes(void) {
    pthread_t thread;
    ppFile *file = ppfopen("locked", "wb");
    stopping = 0;
    count = 0;
    CHECK(pthread_create(&thread, NULL, keep_logging, file) == 0);
    while (count == 0) usleep(100);
    ppflockfile(file);
    long length = ppftell(file);
    usleep(5000);
    CHECK(ppftell(file) == length);
    ppfunlockfile(file);
    stopping = 1;
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(ppfclose(file) == 0);
}

static void *keep_rereading(void *file) {
    while (!stopping) {
        ppflockfile(file);
        pprewind(file);
        CHECK(ppfgetc_unlocked((ppFile *)file) == 'b');
        ppfunlockfile(file);
        count++;
    }
    return NULL;
}

static void a_reader_never_sees_the_stream_closed(void) {
    pthread_t thread;
    ppFile *file = ppfopen("data/small", "rb");
    stopping = 0;
    count = 0;
    CHECK(pthread_create(&thread, NULL, keep_rereading, file) == 0);
    for (int round = 0; round < 200 || count == 0; round++) {
        CHECK(ppfreopen(round % 2 ? "data/small" : "input/small", "rb", file) == file);
    }
    stopping = 1;
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(ppfclose(file) == 0);
}

int main(void) {
    put_pattern("input/big", SIZE);
    put("input/small", "base");
    pack("data.tre", "input", PPF_PACK_DEFAULT);
    a_stream_can_be_shared("data/big");
    a_stream_can_be_shared("input/big");
    layers_change_under_readers();
    /* These writes are ordered by the C library's own lock, which ThreadSanitizer cannot see. */
    if (!HAS_THREAD_SANITIZER) {
        for (int i = 0; i < 5; i++) rotating_a_log_loses_no_line();
        a_locked_stream_takes_no_other_writes();
    }
    a_reader_never_sees_the_stream_closed();
    return 0;
}

/* fork, while other threads use streams of every kind, leaves the parent and the child able to go on. */
/* test-only: unix */
/* test-not: valgrind qemu */
#include "make_zip.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

enum { SIZE = 3 << 20, PIECE = 100000, FORKS = 15, PATIENCE_SECONDS = 60 };

static atomic_int stopping;

static void in_children(void (*check)(void *), void *stream) {
    for (int i = 0; i < FORKS; i++) {
        int status;
        usleep(500);
        pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) {
            alarm(PATIENCE_SECONDS);
            check(stream);
            _exit(0);
        }
        CHECK(waitpid(child, &status, 0) == child);
        CHECK(status == 0);
    }
}

static pthread_t start(void *(*work)(void *), void *argument) {
    pthread_t thread;
    stopping = 0;
    CHECK(pthread_create(&thread, NULL, work, argument) == 0);
    return thread;
}

static void stop(pthread_t thread) {
    stopping = 1;
    CHECK(pthread_join(thread, NULL) == 0);
}

static void *keep_reading(void *file) {
    static char bytes[PIECE];
    while (!stopping) {
        if (ppfread(bytes, 1, PIECE, (ppFile *)file) == 0) pprewind(file);
        ppfscanf(file, "%50c", bytes);
    }
    return NULL;
}

static void check_stream(void *file) {
    static unsigned char bytes[PIECE];
    CHECK(ppfseek(file, SIZE - PIECE, SEEK_SET) == 0);
    CHECK(ppfread(bytes, 1, PIECE, (ppFile *)file) == PIECE);
    CHECK(is_pattern(bytes, SIZE - PIECE, PIECE));
    pprewind(file);
    CHECK(ppfscanf(file, "%50c", (char *)bytes) == 1);
    CHECK(is_pattern(bytes, 0, 50));
    CHECK(ppfclose(file) == 0);
}

static void close_stream(void *file) { CHECK(ppfclose(file) == 0); }

static void during_reads_of_a_stream(const char *path) {
    ppFile *file = ppfopen(path, "rb");
    CHECK(file);
    pthread_t reader = start(keep_reading, file);
    in_children(check_stream, file);
    in_children(close_stream, file);
    stop(reader);
    check_stream(file);
}

static atomic_int is_locked;

static void *keep_locked(void *file) {
    ppflockfile(file);
    ppflockfile(file);
    is_locked = 1;
    while (!stopping) usleep(1000);
    ppfunlockfile(file);
    ppfunlockfile(file);
    return NULL;
}

static void read_first_byte(void *file) {
    ppflockfile(file);
    CHECK(ppfgetc((ppFile *)file) == 's');
    ppfunlockfile(file);
}

static void while_another_thread_holds_the_lock(const char *path) {
    ppFile *file = ppfopen(path, "rb");
    /* A real file is buffered now, so that the children do not move the offset that they share. */
    CHECK(ppungetc(ppfgetc(file), file) == 's');
    is_locked = 0;
    pthread_t holder = start(keep_locked, file);
    while (!is_locked) usleep(100);
    in_children(read_first_byte, file);
    stop(holder);
    CHECK(ppfclose(file) == 0);
}

/* Only glibc frees the locks of its streams in a child. */
#ifdef __GLIBC__
static void *keep_reading_file(void *file) {
    static char bytes[PIECE];
    while (!stopping) {
        if (fread(bytes, 1, PIECE, file) == 0) rewind(file);
        /* An open takes our own locks, here after that of the FILE. */
        flockfile(file);
        CHECK(ppaccess("data/small", R_OK) == 0);
        funlockfile(file);
        usleep(1);
    }
    return NULL;
}

static void *keep_flushing(void *unused) {
    while (!stopping) {
        fflush(NULL);
        usleep(1);
    }
    return unused;
}

static void check_file(void *file) {
    static unsigned char bytes[PIECE];
    CHECK(fseek(file, SIZE - PIECE, SEEK_SET) == 0);
    CHECK(fread(bytes, 1, PIECE, file) == PIECE);
    CHECK(is_pattern(bytes, SIZE - PIECE, PIECE));
    CHECK(fclose(file) == 0);
}

/* fflush(NULL) holds the C library's list of streams, which fork wants too, and waits for the reader. */
static void during_reads_of_a_file_and_flushes(const char *path) {
    FILE *file = ppf_open_stdio(path, "rb");
    CHECK(file);
    pthread_t reader = start(keep_reading_file, file);
    pthread_t flusher = start(keep_flushing, NULL);
    in_children(check_file, file);
    stop(reader);
    stop(flusher);
    check_file(file);
}
#endif

int main(void) {
    static const char *members[] = {"data/big", "zipped/big"};
    alarm(2 * PATIENCE_SECONDS);
    put_pattern("input/big", SIZE);
    put("input/small", "small");
    pack("data.tre", "input", PPF_PACK_FAST);
    make_zip("zipped.zip", "big", "input/big", ZIP_DEFLATED);
    for (int i = 0; i < 2; i++) {
        during_reads_of_a_stream(members[i]);
#ifdef __GLIBC__
        during_reads_of_a_file_and_flushes(members[i]);
#endif
    }
    while_another_thread_holds_the_lock("data/small");
    while_another_thread_holds_the_lock("input/small");
    return 0;
}

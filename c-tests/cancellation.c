/* pthread_cancel never ends a thread in the middle of our work, but does end one that waits on a real file. */
/* test-only: unix */
#include "check.h"

#include <fcntl.h>
#include <pthread.h>

#if defined __ANDROID__ || defined __EMSCRIPTEN__
int main(void) { return 0; } /* These cannot cancel a thread. */
#else

static void expect_cancelled(pthread_t thread) {
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED);
}

static int has_finished;

static void *work_while_cancelled(void *unused) {
    char word[8];
    ppStat status;
    pthread_cancel(pthread_self());

    ppFile *file = ppfopen("data/a", "rb");
    CHECK(ppfscanf(file, "%7s", word) == 1);
    CHECK(ppfreopen("input/a", "rb", file) == file);
    CHECK(ppfclose(file) == 0);

    FILE *bridged = ppf_open_stdio("data/a", "rb");
    CHECK(fseek(bridged, 1, SEEK_SET) == 0);
    CHECK(fclose(bridged) == 0);

    CHECK(ppstat("data/a", &status) == 0);
    CHECK(lists("data", ". .. a"));
    CHECK(ppf_mount("data.tre", "mounted") == 0);
    CHECK(ppf_unmount("data.tre") == 0);
    CHECK(ppf_release_path(ppf_real_path("data/a")) == 0);
    ppf_unload(ppf_load("input/a"));
    pack("another.tre", "input", PPF_PACK_DEFAULT);

    has_finished = 1;
    pthread_testcancel();
    return unused;
}

static void the_request_waits_until_our_calls_have_returned(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work_while_cancelled, NULL) == 0);
    expect_cancelled(thread);
    CHECK(has_finished);
}

/* Other C libraries cannot cancel a thread inside stdio. */
#ifdef __GLIBC__
static void *wait_for_byte(void *file) {
    ppfgetc((ppFile *)file);
    return NULL;
}

static void *wait_for_bytes(void *file) {
    char bytes[8];
    ppfread(bytes, 1, sizeof bytes, (ppFile *)file);
    return NULL;
}

static void *wait_for_line(void *file) {
    char line[8];
    ppfgets(line, sizeof line, file);
    return NULL;
}

static void *wait_for_number(void *file) {
    int number;
    ppfscanf(file, "%d", &number);
    return NULL;
}

static void *read_for_ever(void *file) {
    while (!ferror(file)) {
        if (fgetc(file) == EOF) rewind(file);
    }
    return NULL;
}

static void reading_a_member_as_a_true_file_is_cancelled(void) {
    pthread_t thread;
    FILE *file = ppf_open_stdio("data/a", "rb");
    CHECK(pthread_create(&thread, NULL, read_for_ever, file) == 0);
    CHECK(pthread_cancel(thread) == 0);
    expect_cancelled(thread);
    rewind(file);
    CHECK(fgetc(file) == 'f');
    CHECK(fclose(file) == 0);
}

static void *wait_for_other_end(void *mode) { return fopen("pipe", mode); }

/* This matters where the preload library is linked. */
static void opening_a_pipe_is_cancelled(char *mode) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, wait_for_other_end, mode) == 0);
    CHECK(pthread_cancel(thread) == 0);
    expect_cancelled(thread);
}

static void a_wait_on_a_pipe_is_cancelled(void *(*wait)(void *)) {
    pthread_t thread;
    int writer = open("pipe", O_RDWR);
    ppFile *file = ppfopen("pipe", "r");
    CHECK(file);
    CHECK(pthread_create(&thread, NULL, wait, file) == 0);
    CHECK(pthread_cancel(thread) == 0);
    expect_cancelled(thread);

    /* The stream is not left locked. */
    CHECK(write(writer, "x", 1) == 1);
    CHECK(ppfgetc(file) == 'x');
    CHECK(ppfclose(file) == 0);
    CHECK(close(writer) == 0);
}
#endif

int main(void) {
    alarm(30);
    put("input/a", "first");
    pack("data.tre", "input", PPF_PACK_DEFAULT);
    the_request_waits_until_our_calls_have_returned();
#ifdef __GLIBC__
    CHECK(mkfifo("pipe", 0600) == 0);
    reading_a_member_as_a_true_file_is_cancelled();
    opening_a_pipe_is_cancelled("r");
    opening_a_pipe_is_cancelled("w");
    a_wait_on_a_pipe_is_cancelled(wait_for_byte);
    a_wait_on_a_pipe_is_cancelled(wait_for_bytes);
    a_wait_on_a_pipe_is_cancelled(wait_for_line);
    a_wait_on_a_pipe_is_cancelled(wait_for_number);
#endif
    return 0;
}
#endif

/* Fork handlers that were registered before ours run between ours and the fork. They may call us, and may wait for a
 * thread that does. */
/* test-only: glibc */
/* test-not: valgrind qemu */
#include "check.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t lock_is_held, fork_has_begun;

static void prepare(void) {
    HOLDS("data/a", "packed");
    sem_post(&fork_has_begun);
    pthread_mutex_lock(&library_lock);
}

static void finish(void) {
    pthread_mutex_unlock(&library_lock);
    HOLDS("data/a", "packed");
}

static void register_handlers(void) { pthread_atfork(prepare, finish, finish); }

/* This runs before every library's constructor. */
__attribute__((section(".preinit_array"), used)) static void (*const run_first)(void) = register_handlers;

static void *work_under_the_lock(void *unused) {
    pthread_mutex_lock(&library_lock);
    sem_post(&lock_is_held);
    sem_wait(&fork_has_begun);
    HOLDS("data/a", "packed");
    /* A sanitizer brings an allocator, for whose sake the C library's list of streams is locked by now. */
#if !defined __SANITIZE_THREAD__ && !defined __SANITIZE_ADDRESS__
    HOLDS("real", "real");
#endif
    pthread_mutex_unlock(&library_lock);
    return unused;
}

int main(void) {
    pthread_t worker;
    int status;
    alarm(60);
    make_archive("data.tre", "a", "packed", NULL);
    put("real", "real");
    sem_init(&lock_is_held, 0, 0);
    sem_init(&fork_has_begun, 0, 0);
    CHECK(pthread_create(&worker, NULL, work_under_the_lock, NULL) == 0);
    sem_wait(&lock_is_held);

    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        alarm(60);
        HOLDS("data/a", "packed");
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
    CHECK(pthread_join(worker, NULL) == 0);
    return 0;
}

/* A child of fork can use a resource set, whatever the parent's other threads were doing with it. */
/* test-only: unix */
/* test-not: valgrind qemu */
#include "check.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

static atomic_int is_parsing, may_finish, should_stop;

static void in_child(void (*work)(ResSet *), ResSet *set) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        alarm(20); /* A hang becomes a failure. */
        work(set);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

static void *parse_slowly(void *user, ResSet *set, const char *id, const ResElement *definition) {
    (void)user, (void)id, (void)definition;
    is_parsing = 1;
    while (!may_finish) usleep(1000);
    return set;
}

static void *acquire_banner(void *set) {
    CHECK(res_acquire(set, "banner") == 0);
    return NULL;
}

static void ask_for_banner(ResSet *set) {
    may_finish = 1;
    CHECK(res_data(set, "banner") == set);
}

static void a_parser_that_was_running_runs_again(ResSet *set) {
    pthread_t thread;
    CHECK(res_register_parser(set, "banner", parse_slowly, NULL, NULL) == 0);
    CHECK(pthread_create(&thread, NULL, acquire_banner, set) == 0);
    while (!is_parsing) usleep(1000);
    in_child(ask_for_banner, set);
    may_finish = 1;
    CHECK(pthread_join(thread, NULL) == 0);
}

static void take_every_lock(ResSet *set) {
    ResInfo info;
    CHECK(res_set_locale(set, "de") == 0);
    CHECK(res_acquire(set, "unitTank") == 0);
    CHECK(same(res_text(set, "textUnits/nameTankUnit"), "Panzer"));
    CHECK(res_lookup(set, "badge", &info) == 0);
    CHECK(res_problem(set, 0, NULL) == -1);
    CHECK(res_release(set, "unitTank") == 0);
}

static void *keep_taking_locks(void *set) {
    while (!should_stop) take_every_lock(set);
    return NULL;
}

static void no_lock_is_found_taken(ResSet *set) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, keep_taking_locks, set) == 0);
    for (int i = 0; i < 100; i++) in_child(take_every_lock, set);
    should_stop = 1;
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    ResSet *set = res_set_open(fixture(argv, "army/resources.xml"), NULL);
    CHECK(set);
    a_parser_that_was_running_runs_again(set);
    no_lock_is_found_taken(set);
    res_set_close(set);
    return 0;
}

/* Uses the C library at the worst moments: before main, in a signal handler, and after fork while other threads are
 * busy. It knows nothing of ppfile, and is run where data/title.txt exists. */
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int can_read(const char *path) {
    char byte;
    int descriptor = open(path, O_RDONLY);
    int result = read(descriptor, &byte, 1) == 1;
    close(descriptor);
    return result;
}

/* This runs before the C library has set up the environment. */
static void look_early(void) { can_read("absent"); }
__attribute__((section(".preinit_array"), used)) static void (*early)(void) = look_early;

static void *keep_busy(void *unused) {
    for (int round = 0; round < 300; round++) {
        DIR *dir = opendir("data/rooms");
        while (readdir(dir)) continue;
        closedir(dir);
        if (!can_read("data/rooms/hall.txt")) abort();
    }
    return unused;
}

static void on_signal(int number) {
    struct stat status;
    if (stat("/", &status) != 0 || !can_read("/bin/sh")) _exit(number);
}

static void *wait_for_fifo(void *path) {
    open(path, O_RDONLY);
    return NULL;
}

int main(void) {
    pthread_t threads[2];
    int failures = 0;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, keep_busy, NULL);
    for (int round = 0; round < 20; round++) {
        int status;
        pthread_kill(threads[round % 2], SIGUSR1);
        pid_t child = fork();
        if (child == 0) {
            alarm(30);
            if (chdir("data/bin") == 0) execl("./echo", "echo", "-n", (char *)NULL);
            _exit(1);
        }
        failures += waitpid(child, &status, 0) != child || status != 0;
    }
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    printf("children that failed: %d\n", failures);

    void *result;
    mkfifo("data/rooms/fifo", 0600);
    pthread_create(&threads[0], NULL, wait_for_fifo, "data/rooms/fifo");
    pthread_cancel(threads[0]);
    pthread_join(threads[0], &result);
    printf("cancelled: %d\n", result == PTHREAD_CANCELED);
    return 0;
}

/* Does the same thing many times between two marks, so that strace can count its system calls.
 * usage: opens read|miss|create PATH [MOD...] */
#include <ppfile.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 1000 };

static void fail(void) {
    fprintf(stderr, "%s\n", ppf_last_error());
    exit(1);
}

static void run_once(const char *work, const char *path, int round) {
    char name[256];
    ppFile *file;
    if (strcmp(work, "create") == 0) {
        snprintf(name, sizeof name, "%s/file%d", path, round);
        if (ppaccess(name, F_OK) == 0 || !(file = ppfopen(name, "w"))) fail();
        ppfclose(file);
    } else if (strcmp(work, "miss") == 0) {
        if (ppfopen(path, "rb")) fail();
    } else {
        if (!(file = ppfopen(path, "rb")) || ppfgetc(file) == EOF) fail();
        ppfclose(file);
    }
}

int main(int count, char **arguments) {
    for (int i = 3; i < count; i++)
        if (ppf_mount(arguments[i], "data") != 0) fail();
    for (int round = 0; round < ROUNDS; round++) run_once(arguments[1], arguments[2], round);
    getppid();
    for (int round = ROUNDS; round < 2 * ROUNDS; round++) run_once(arguments[1], arguments[2], round);
    getppid();
    return 0;
}

/* Loads each file that NAMES lists, and prints the nanoseconds for each.
 * usage: tre read|load NAMES THREADS */
#include <ppfile.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROOM = 64 << 20 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static int read_whole(const char *name, char *room) {
    ppFile *file = ppfopen(name, "rb");
    if (!file) return 0;
    ppfread(room, 1, ROOM, file);
    int worked = !ppferror(file);
    ppfclose(file);
    return worked;
}

static int load(const char *name) {
    const ppData *data = ppf_load(name);
    if (!data) return 0;
    ppf_unload(data);
    return 1;
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    int by_load = strcmp(argv[1], "load") == 0;
    FILE *names = fopen(argv[2], "r");
    char *room = malloc(ROOM);
    if (!names || !room) return 1;
    memset(room, 1, ROOM);
    ppf_set_key("0123456789abcdef0123456789abcdef", 32);
    ppf_set_threads(atoi(argv[3]));

    char name[4096];
    long count = 0;
    double start = now();
    while (fgets(name, sizeof name, names)) {
        name[strcspn(name, "\n")] = 0;
        if (!(by_load ? load(name) : read_whole(name, room))) {
            fprintf(stderr, "%s\n", ppf_last_error());
            return 1;
        }
        count++;
    }
    printf("%.0f\n", (now() - start) / count);
    return 0;
}

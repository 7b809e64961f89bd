/* One workload, through stdio or (with -DOURS) through ppfile. Prints "<nanoseconds per operation> <digest>".
 * usage: wide WORKLOAD NAMES [key | threaded | mount ARCHIVE DIR]... */
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <ppfile.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef OURS
#define CALL(name) pp##name
#define GETC ppfgetc
typedef ppFile File;
typedef ppDir Dir;
typedef ppStat Status;
#define SIZE(status) (status).size
#else
#define CALL(name) name
#define GETC getc
typedef FILE File;
typedef DIR Dir;
typedef struct stat Status;
#define SIZE(status) (status).st_size
#endif

static char **names, buffer[1 << 18];
static size_t name_count;
static uint64_t operations, digest;
static double started;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static void *must(void *result) {
    if (!result) fprintf(stderr, "%s\n", ppf_last_error()), exit(1);
    return result;
}

static File *first(void) { return must(CALL(fopen)(names[0], "rb")); }

static void load(void) {
    for (; operations < name_count; operations++) {
        File *file = must(CALL(fopen)(names[operations], "rb"));
        for (size_t got = sizeof buffer; got == sizeof buffer; digest += got + (got ? buffer[got - 1] : 0))
            got = CALL(fread)(buffer, 1, sizeof buffer, file);
        CALL(fclose)(file);
    }
}

static void whole(void) {
    for (; operations < name_count; operations++) {
#ifdef OURS
        const ppData *data = must((void *)ppf_load(names[operations]));
        digest += data->size;
        ppf_unload(data);
#else
        Status status;
        FILE *file = must(fopen(names[operations], "rb"));
        void *bytes = malloc(stat(names[operations], &status) ? 0 : status.st_size);
        digest += fread(bytes, 1, status.st_size, file);
        free(bytes), fclose(file);
#endif
    }
}

static void status(void) {
    for (Status status; operations < name_count; operations++) digest += CALL(stat)(names[operations], &status) ? 0 : SIZE(status);
}

static void miss(void) {
    for (; operations < name_count; operations++) digest += !CALL(fopen)(strcat(names[operations], "~"), "rb");
}

static void list(void) {
    Dir *dir = must(CALL(opendir)(names[0]));
    for (struct dirent *entry; (entry = CALL(readdir)(dir)); operations++) digest += strlen(entry->d_name);
    CALL(closedir)(dir);
}

static void bytes(void) {
    File *file = first();
    uint64_t sum = 0, count = 0;
    for (int byte; (byte = GETC(file)) != EOF; count++) sum += byte;
    digest = sum, operations = count;
}

static void lines(void) {
    for (File *file = first(); CALL(fgets)(buffer, 256, file); operations++) digest += buffer[0];
}

static void numbers(void) {
    int number;
    for (File *file = first(); CALL(fscanf)(file, "%d %99s", &number, buffer) == 2; operations++) digest += number;
}

static void seeks(void) {
    uint64_t state = 1;
    for (File *file = first(); operations < 20000; operations++) {
        CALL(fseek)(file, ((state = state * 6364136223846793005u + 1) >> 33) % (24 << 20), SEEK_SET);
        digest += CALL(fread)(buffer, 1, 4096, file) + buffer[0];
    }
}

static void writes(void) {
    File *file = must(CALL(fopen)("/dev/null", "wb"));
    for (; operations < 1 << 22; operations++) digest += CALL(fputc)('x', file);
}

/* The first name is a game. The same 100 resources are asked for whatever its size, which keeps cache misses out. */
static void lookups(void) {
    ResInfo info;
    ResSet *set = must(res_set_open(names[0], NULL));
    for (started = now(); operations < 1 << 21; operations++) digest += res_lookup(set, names[1 + operations % 100], &info) + info.size;
}

/* The system calls that a fresh read of a tiny member cannot do without, and nothing else. The digest is load's. */
static void bare_calls(void) {
    struct stat status;
    uint64_t state = 1;
    int archive = open("data.tre", O_RDONLY | O_NOATIME);
    load();
    struct epoll_event event;
    char directory[4096];
    int reports = epoll_create1(0);
    if (fstat(archive, &status) != 0) exit(1);
    started = now();
    for (size_t i = 0; i < name_count; i++) {
        state = state * 6364136223846793005u + 1;
        if (epoll_wait(reports, &event, 1, 0) != 0) exit(1);
        if (!getcwd(directory, sizeof directory)) exit(1);
        if (pread(archive, buffer, 270, (state >> 33) % status.st_size) < 0) exit(1);
    }
}

/* Kilobytes of resident memory that reading the first name adds, the library's own code included. */
static void memory(void) {
    long pages[2];
    for (int i = 0; i < 2; i++) {
        FILE *file = fopen("/proc/self/statm", "r");
        if (i) digest = CALL(fread)(buffer, 1, 100, first());
        if (fscanf(file, "%*d %ld", &pages[i]) != 1) exit(1);
    }
    printf("%ld %llu\n", (pages[1] - pages[0]) * 4, (unsigned long long)digest);
    exit(0);
}

static void *idle(void *unused) { return unused; }

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } workloads[] = {{"load", load},   {"whole", whole},   {"stat", status},   {"miss", miss},       {"list", list},      {"getc", bytes},
                     {"fgets", lines}, {"fscanf", numbers}, {"seek", seeks}, {"fputc", writes}, {"lookup", lookups}, {"memory", memory},
                     {"calls", bare_calls}};
    FILE *file = must(fopen(argv[2], "r"));
    names = malloc(sizeof *names << 20);
    while (fgets(buffer, 4096, file)) names[name_count++] = strcpy(malloc(strlen(buffer) + 2), strtok(buffer, "\n"));
    for (int i = 3; i < argc; i++) {
        pthread_t thread;
        if (!strcmp(argv[i], "key")) ppf_set_key("0123456789abcdef0123456789abcdef", 32);
        if (!strcmp(argv[i], "threaded")) pthread_create(&thread, NULL, idle, NULL), pthread_join(thread, NULL);
        if (!strcmp(argv[i], "mount") && ppf_mount(argv[i + 1], argv[i + 2]) != 0) must(NULL);
    }
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        if (!strcmp(argv[1], workloads[i].name)) started = now(), workloads[i].run();
    printf("%.3f %llu\n", (now() - started) / operations, (unsigned long long)digest);
    return 0;
}

/* When the buffers of open streams have used up the memory, a read fails with ENOMEM, and works again later. */
/* test-only: linux */
/* test-not: valgrind qemu */
#include "make_zip.h"

#include <sys/resource.h>

enum { SIZE = 1500000, MOST_STREAMS = 2000, SPARE_MEMORY = 24 << 20 };

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
int main(void) { return 0; } /* A sanitizer's allocator cannot work under a limit. */
#else

static void limit_memory(void) {
    unsigned long pages;
    struct rlimit limit;
    FILE *statistics = fopen("/proc/self/statm", "r");
    CHECK(fscanf(statistics, "%lu", &pages) == 1);
    CHECK(fclose(statistics) == 0);
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
    limit.rlim_cur = (rlim_t)pages * (rlim_t)sysconf(_SC_PAGESIZE) + SPARE_MEMORY;
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
}

static void runs_out_and_recovers(const char *path) {
    /* Opening takes little, and is done first so that it is a buffer that cannot be had. */
    static ppFile *files[MOST_STREAMS];
    for (int i = 0; i < MOST_STREAMS; i++) {
        files[i] = ppfopen(path, "rb");
        CHECK(files[i]);
    }
    void *margin = malloc(20000);
    int starved = 0;
    while (ppfgetc(files[starved]) != EOF) CHECK(++starved < MOST_STREAMS);
    CHECK(errno == ENOMEM);
    free(margin);
    CHECK(ppferror(files[starved]));
    FAILS(ppf_load(path), NULL, ENOMEM);

    for (int i = 0; i < MOST_STREAMS; i++) {
        if (i != starved) CHECK(ppfclose(files[i]) == 0);
    }
    ppclearerr(files[starved]);
    CHECK(ppfgetc(files[starved]) == pattern(0));
    CHECK(ppfclose(files[starved]) == 0);
}

int main(void) {
    put_pattern("input/file", SIZE);
    make_zip("zipped.zip", "file", "input/file", ZIP_DEFLATED);
    limit_memory();
    runs_out_and_recovers("zipped/file");
    return 0;
}
#endif

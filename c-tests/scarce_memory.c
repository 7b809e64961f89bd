/* When there is no memory for a block or a table, reading, healing and packing a .tre fail with ENOMEM. */
/* test-only: glibc */
/* test-not: valgrind qemu */
#include "check.h"

#include <sys/resource.h>
#include <sys/wait.h>

enum { SIZE = 400000, WORKED = 10, NO_MEMORY = 11 };

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
enum { HAS_SANITIZER = 1 }; /* Its own allocator cannot work under a limit. */
#else
enum { HAS_SANITIZER = 0 };
#endif

static unsigned char bytes[SIZE];

static int pack_with_parity(const char *archive) {
    ppPackOptions options = packing(PPF_PACK_DEFAULT);
    options.parity_percent = 10;
    return ppf_pack(archive, "input", &options) == 0;
}

static int pack_data(void) { return pack_with_parity("data.tre"); }

static int pack_another(void) { return pack_with_parity("another.tre"); }

static int read_and_heal(void) {
    ppFile *file = ppfopen("data/file", "rb");
    if (!file || ppfread(bytes, 1, SIZE, file) != SIZE) return 0;
    CHECK(is_pattern(bytes, 0, SIZE));
    CHECK(ppf_was_healed(file));
    return 1;
}

static rlim_t memory_in_use(void) {
    unsigned long pages;
    FILE *statistics = fopen("/proc/self/statm", "r");
    CHECK(statistics && fscanf(statistics, "%lu", &pages) == 1);
    fclose(statistics);
    return (rlim_t)pages * (rlim_t)sysconf(_SC_PAGESIZE);
}

/* Runs `job` in a child that may take `spare` more bytes of memory. Gives WORKED or NO_MEMORY. */
static int run_with(rlim_t spare, int (*job)(void)) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        struct rlimit limit;
        limit.rlim_cur = limit.rlim_max = memory_in_use() + spare;
        CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
        if (job()) _exit(WORKED);
        CHECK(errno == ENOMEM);
        _exit(NO_MEMORY);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(WIFEXITED(status));
    CHECK(WEXITSTATUS(status) == WORKED || WEXITSTATUS(status) == NO_MEMORY);
    return WEXITSTATUS(status);
}

static void fails_cleanly_until_it_works(int (*job)(void)) {
    rlim_t spare = 1 << 20;
    CHECK(run_with(spare, job) == NO_MEMORY);
    while (run_with(spare, job) == NO_MEMORY) {
        spare += 1 << 20;
        CHECK(spare < 64 << 20);
    }
}

/* Leaves holes in the heap, from which small allocations succeed under any limit. */
static void make_room_for_small_allocations(void) {
    enum { HOLES = 32, HOLE_SIZE = 32 << 10 };
    static void *volatile holes[HOLES];
    static void *volatile separators[HOLES];
    for (int i = 0; i < HOLES; i++) {
        holes[i] = malloc(HOLE_SIZE);
        separators[i] = malloc(HOLE_SIZE);
        CHECK(holes[i] && separators[i]);
    }
    for (int i = 0; i < HOLES; i++) free(holes[i]);
}

int main(void) {
    if (HAS_SANITIZER) return 0;
    put_pattern("input/file", SIZE);
    /* A child packs, so that this process has none of the library's tables yet. */
    CHECK(run_with(1 << 30, pack_data) == WORKED);
    damage("data.tre", 700, 10);
    make_room_for_small_allocations();
    fails_cleanly_until_it_works(read_and_heal);
    fails_cleanly_until_it_works(pack_another);
    return 0;
}

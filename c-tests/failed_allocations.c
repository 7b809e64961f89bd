/* A large allocation that fails is ENOMEM, and the same call then works. scarce_memory.c tests under a real limit. */
/* test-only: glibc */
/* test-not: valgrind qemu */
#include "make_zip.h"

#include <sys/wait.h>

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
int main(void) { return 0; } /* A sanitizer needs its own allocator. */
#else

enum { LARGE = 64 << 10, MANY = 9000, WORKED = 10, RECOVERED = 11, NOTHING_FAILED = 12 };

/* ---- An allocator that refuses on demand ---- */

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static size_t least_refused = SIZE_MAX;
/* Which allocation of at least that size fails, counting from 1. With 0 they all do. */
static size_t refused_number;
static size_t large_count;
static int has_refused;

static int refuses(size_t size) {
    if (size < least_refused) return 0;
    large_count++;
    if (refused_number != 0 && large_count != refused_number) return 0;
    has_refused = 1;
    errno = ENOMEM;
    return 1;
}

void *malloc(size_t size) { return refuses(size) ? NULL : __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return refuses(count * size) ? NULL : __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return refuses(size) ? NULL : __libc_realloc(old, size); }

/* ---- Running a job ---- */

/* A job gives 0 if a call fails, and leaves errno as that call set it. It checks what a call that works gives. */
typedef int Job(const char *path);

/* Runs `job` in a child, where nothing is cached. Gives WORKED, RECOVERED or NOTHING_FAILED. */
static int run(Job *job, const char *path, size_t least, size_t number) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        least_refused = least;
        refused_number = number;
        int has_worked = job(path);
        least_refused = SIZE_MAX;
        if (has_worked) _exit(has_refused ? WORKED : NOTHING_FAILED);
        CHECK(errno == ENOMEM);
        CHECK(has_refused);
        CHECK(job(path));
        _exit(RECOVERED);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    if (!WIFEXITED(status) || WEXITSTATUS(status) < WORKED) {
        printf("%s: allocation %zu of at least %zu bytes gave the status %d\n", path, number, least, status);
        exit(1);
    }
    return WEXITSTATUS(status);
}

/* Fails each large allocation in turn. */
static void fail_each(Job *job, const char *path) {
    size_t number = 1;
    while (run(job, path, LARGE, number) != NOTHING_FAILED) number++;
    if (number == 1) printf("%s needs no large allocation, so it tests nothing\n", path);
}

/* Fails all allocations above a rising size. This is for the libraries that abort, before which ppfile only probes. */
static void fail_by_size(Job *job, const char *path) {
    size_t least = LARGE;
    CHECK(run(job, path, least, 0) == RECOVERED);
    while (run(job, path, least, 0) != NOTHING_FAILED) least += least / 2;
}

/* ---- The jobs ---- */

static int load(const char *path) {
    static const char line[] = "The quick brown fox jumps over the lazy dog\n";
    static char bytes[80000];
    ppFile *file = ppfopen(path, "rb");
    if (!file) return 0;
    size_t size = ppfread(bytes, 1, sizeof bytes, file);
    if (ppferror(file)) return 0;
    CHECK(size == 70000);
    for (size_t at = 0; at < size; at++) CHECK(bytes[at] == line[at % strlen(line)]);
    return ppfclose(file) == 0;
}

static int list(const char *path) {
    ppDir *dir = ppopendir(path);
    if (!dir) return 0;
    int count = 0;
    while (ppreaddir(dir)) count++;
    CHECK(count == MANY + 2);
    return ppclosedir(dir) == 0;
}

/* Looking for an archive that could provide a directory takes an index of the names beside it. */
static int miss(const char *path) {
    for (int number = 0; number < 200; number++) {
        char absent[64];
        snprintf(absent, sizeof absent, "%s/absent%d/file", path, number);
        CHECK(!ppfopen(absent, "rb"));
        if (errno != ENOENT) return 0;
    }
    return 1;
}

static int refuse_wrong_base(const char *path) {
    CHECK(ppf_mount(path, "patched") == -1);
    if (errno != EINVAL) return 0;
    SAYS("wrong base");
    return 1;
}

static int pack_fast(const char *path) {
    ppPackOptions options = packing(PPF_PACK_FAST);
    return ppf_pack("fast.tre", path, &options) == 0;
}

static int count_resources(const char *path) {
    ResSet *set = res_set_open(path, NULL);
    if (!set) return 0;
    CHECK(res_count(set) == MANY);
    res_set_close(set);
    return 1;
}

/* The set stays open after a failure, so that the second call is made on what the first left behind. */
static int acquire_all(const char *path) {
    static ResSet *set;
    if (!set) set = res_set_open(path, NULL);
    if (!set) return 0;
    CHECK(res_refcount(set, "r0") == 0);
    if (res_acquire(set, "all") < 0) return 0;
    CHECK(res_refcount(set, "r0") == 1);
    CHECK(res_refcount(set, "r8999") == 1);
    ResProblem problem;
    CHECK(res_problem(set, 0, &problem) != 0);
    return 1;
}

/* ---- Files of many entries ---- */

static FILE *create(const char *path) {
    FILE *file = fopen(path, "wb");
    CHECK(file);
    return file;
}

static void put_big_endian(FILE *file, size_t number) {
    for (int shift = 24; shift >= 0; shift -= 8) fputc((int)((number >> shift) & 0xff), file);
}

static void make_directory(void) {
    char path[64];
    put("real/0", "");
    for (int number = 1; number < MANY; number++) {
        snprintf(path, sizeof path, "real/%d", number);
        CHECK(link("real/0", path) == 0);
    }
}

static void make_wad(void) {
    FILE *file = create("doom.wad");
    fputs("IWAD", file);
    put_little_endian(file, MANY, 4);
    put_little_endian(file, 12, 4); /* where the table is */
    for (int number = 0; number < MANY; number++) {
        put_little_endian(file, 0, 4); /* offset */
        put_little_endian(file, 0, 4); /* size */
        fprintf(file, "%08d", number);
    }
    CHECK(fclose(file) == 0);
}

/* Every picture is the same empty chunk. */
static void make_blorb(void) {
    size_t index_size = 4 + 12 * MANY;
    size_t picture = 20 + index_size;
    FILE *file = create("story.blb");
    fputs("FORM", file);
    put_big_endian(file, picture);
    fputs("IFRSRIdx", file);
    put_big_endian(file, index_size);
    put_big_endian(file, MANY);
    for (size_t number = 0; number < MANY; number++) {
        fputs("Pict", file);
        put_big_endian(file, number);
        put_big_endian(file, picture);
    }
    fputs("PNG ", file);
    put_big_endian(file, 0);
    CHECK(fclose(file) == 0);
}

static void make_tads(void) {
    FILE *file = create("game.t3");
    fputs("T3-image\r\n\x1a", file);
    put_little_endian(file, 1, 2); /* version */
    fprintf(file, "%56sMRES", "");
    put_little_endian(file, 2 + 13 * MANY, 4);
    put_little_endian(file, 0, 2); /* flags */
    put_little_endian(file, MANY, 2);
    for (int number = 0; number < MANY; number++) {
        put_little_endian(file, 0, 4); /* offset */
        put_little_endian(file, 0, 4); /* size */
        fputc(4, file);                /* length of the name, whose bytes are inverted */
        for (int unit = 1000; unit > 0; unit /= 10) fputc(~('0' + number / unit % 10), file);
    }
    fputs("EOF ", file);
    put_little_endian(file, 0, 6);
    CHECK(fclose(file) == 0);
}

static void make_tetragon(void) {
    FILE *index = create("resources.xml");
    FILE *items = create("items.xml");
    fputs("<resources><dataFiles><file id='items' path='items.xml'/></dataFiles>", index);
    fputs("<data><group id='all' type='Item' fileID='items'>", index);
    fputs("<items>", items);
    for (int number = 0; number < MANY; number++) {
        fprintf(index, "<resource id='r%d'/>", number);
        fprintf(items, "<item id='r%d'/>", number);
    }
    fputs("</group></data></resources>", index);
    fputs("</items>", items);
    CHECK(fclose(index) == 0);
    CHECK(fclose(items) == 0);
}

int main(int argc, char **argv) {
    (void)argc;
    setbuf(stdout, NULL);
    ppf_set_password("sesame");

    fail_each(load, fixture(argv, "memory/BZip2/file"));
    fail_each(load, fixture(argv, "memory/Deflate/file"));
    fail_each(load, fixture(argv, "memory/LZMA/file"));
    fail_each(load, fixture(argv, "memory/LZMA2/file"));
    fail_each(load, fixture(argv, "memory/PPMd/file"));
    fail_each(load, fixture(argv, "memory/secret/file"));
    fail_each(load, fixture(argv, "memory/zip-BZip2/file"));
    fail_each(load, fixture(argv, "memory/zip-LZMA/file"));
    fail_each(load, fixture(argv, "memory/zip-XZ/file"));
    fail_each(load, fixture(argv, "memory/zip-Deflate64/file"));
    fail_by_size(load, fixture(argv, "memory/BCJ2/file"));
    fail_by_size(load, fixture(argv, "memory/large-model/file"));
    fail_by_size(list, fixture(argv, "memory/many"));
    fail_by_size(list, fixture(argv, "memory/many-secret"));

    make_directory();
    make_wad();
    make_blorb();
    make_tads();
    make_tetragon();
    fail_each(list, "real");
    fail_each(list, "doom");
    fail_each(list, "story/Pict");
    fail_each(list, "game");
    fail_each(miss, "real");
    fail_each(miss, "doom");
    fail_each(count_resources, "story.blb");
    fail_each(count_resources, "game.t3");
    fail_each(acquire_all, "resources.xml");

    /* Checking a patch walks all of the archive below it. */
    CHECK(ppf_mount(fixture(argv, "memory/many.7z"), "patched") == 0);
    fail_each(refuse_wrong_base, fixture(argv, "golden/v2-patch.tre"));

    put_pattern("input/file", 70000);
    fail_by_size(pack_fast, "input");

    pack("packed.tre", "real", PPF_PACK_FAST);
    fail_each(list, "packed");
    return 0;
}

#endif

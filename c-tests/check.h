/* What the tests share. Each runs in an empty directory of its own, and is given the directory of the fixtures. */
#ifndef CHECK_H
#define CHECK_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <ppfile.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _WIN32
#define mkdir(path, mode) mkdir(path)
#endif

#define CHECK(condition)                                                                                          \
    do {                                                                                                          \
        if (!(condition)) {                                                                                       \
            int failed_with = errno;                                                                              \
            printf("%s:%d: %s (errno %d; %s)\n", __FILE__, __LINE__, #condition, failed_with, ppf_last_error());  \
            exit(1);                                                                                              \
        }                                                                                                         \
    } while (0)

/* `call` gives `failure` and sets errno to `number`. */
#define FAILS(call, failure, number) CHECK((errno = 0, (call) == (failure)) && errno == (number))
#define SAYS(words) CHECK(strstr(ppf_last_error(), words))
#define HOLDS(path, text) CHECK(holds(path, text))
#define ABSENT(path) FAILS(ppfopen(path, "rb"), NULL, ENOENT)

static inline int same(const char *text, const char *expected) { return text && strcmp(text, expected) == 0; }

/* Writes a file, making its directories. The C library's own call keeps this independent of what is tested. */
static inline void put_bytes(const char *path, const void *bytes, size_t size) {
    char dir[512];
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(dir, sizeof dir, "%.*s", (int)(slash - path), path);
        mkdir(dir, 0777);
    }
    FILE *file = fopen(path, "wb");
    CHECK(file);
    CHECK(fwrite(bytes, 1, size, file) == size);
    CHECK(fclose(file) == 0);
}

static inline void put(const char *path, const char *text) { put_bytes(path, text, strlen(text)); }

/* A file's bytes, for the caller to free. */
static inline unsigned char *slurp(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    CHECK(file);
    CHECK(fseek(file, 0, SEEK_END) == 0);
    *size = (size_t)ftell(file);
    unsigned char *bytes = (unsigned char *)malloc(*size + 1);
    rewind(file);
    CHECK(fread(bytes, 1, *size, file) == *size);
    CHECK(fclose(file) == 0);
    return bytes;
}

/* Writes over `to` in place. */
static inline void copy(const char *from, const char *to) {
    size_t size;
    unsigned char *bytes = slurp(from, &size);
    put_bytes(to, bytes, size);
    free(bytes);
}

/* Inverts `count` bytes at `offset`, which counts from the end if it is negative. */
static inline void damage(const char *path, long offset, size_t count) {
    size_t size;
    unsigned char *bytes = slurp(path, &size);
    size_t start = offset < 0 ? size + offset : (size_t)offset;
    for (size_t i = 0; i < count; i++) bytes[start + i] ^= 0xff;
    put_bytes(path, bytes, size);
    free(bytes);
}

/* Whether the rest of `file` is `text`. It is closed. */
static inline int reads(ppFile *file, const char *text) {
    char bytes[256] = "";
    if (!file) return 0;
    size_t size = ppfread(bytes, 1, sizeof bytes - 1, file);
    if (ppfclose(file) != 0) return 0;
    return size == strlen(text) && same(bytes, text);
}

static inline int holds(const char *path, const char *text) { return reads(ppfopen(path, "rb"), text); }

static inline ppPackOptions packing(uint32_t compression) {
    ppPackOptions options;
    memset(&options, 0, sizeof options);
    options.compression = compression;
    return options;
}

static inline void pack(const char *archive, const char *dir, uint32_t compression) {
    ppPackOptions options = packing(compression);
    CHECK(ppf_pack(archive, dir, &options) == 0);
}

/* Makes an archive of names and texts in turn, ending with NULL. */
static inline void make_archive(const char *archive, ...) {
    static int count;
    char dir[32], path[512];
    va_list arguments;
    va_start(arguments, archive);
    snprintf(dir, sizeof dir, "input%d", count++);
    for (const char *name; (name = va_arg(arguments, const char *));) {
        snprintf(path, sizeof path, "%s/%s", dir, name);
        put(path, va_arg(arguments, const char *));
    }
    va_end(arguments);
    pack(archive, dir, PPF_PACK_DEFAULT);
}

/* Waits until file times can vouch for what is cached, so that the next calls take the cached path. */
static inline void settle(void) { usleep(60000); }

static inline uint32_t random_below(uint64_t *state, uint32_t limit) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*state >> 33) % limit;
}

/* Bytes that compress, and that say where they stand. */
static inline unsigned char pattern(size_t at) { return (unsigned char)(at / 7 + at / 65521); }

static inline void put_pattern(const char *path, size_t size) {
    unsigned char *bytes = (unsigned char *)malloc(size);
    for (size_t at = 0; at < size; at++) bytes[at] = pattern(at);
    put_bytes(path, bytes, size);
    free(bytes);
}

static inline int is_pattern(const unsigned char *bytes, size_t at, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (bytes[i] != pattern(at + i)) return 0;
    return 1;
}

static inline int by_name(const void *a, const void *b) { return strcmp((const char *)a, (const char *)b); }

/* Whether the sorted names in `path`, with spaces between them, are `expected`. */
static inline int lists(const char *path, const char *expected) {
    char names[32][64], all[1024] = "";
    size_t count = 0;
    ppDir *dir = ppopendir(path);
    if (!dir) return 0;
    for (; count < 32; count++) {
        struct dirent *entry = ppreaddir(dir);
        if (!entry) break;
        snprintf(names[count], sizeof names[count], "%.63s", entry->d_name);
    }
    qsort(names, count, sizeof names[0], by_name);
    for (size_t i = 0; i < count; i++) {
        if (i > 0) strcat(all, " ");
        strcat(all, names[i]);
    }
    if (!same(all, expected)) printf("%s lists: %s\n", path, all);
    return ppclosedir(dir) == 0 && same(all, expected);
}

/* The path of a fixture. It lasts until the next call. */
static inline const char *fixture(char **argv, const char *name) {
    static char path[1024];
    snprintf(path, sizeof path, "%s/%s", argv[1], name);
    return path;
}

#endif

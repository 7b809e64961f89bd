/* Plain C, compiled with -include ppfile_stdio.h. */
/* test-flags: -include ppfile_stdio.h */
/* test-flags: -include ppfile_stdio.h -D_FILE_OFFSET_BITS=64 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 */
#include "check.h"

#include <fcntl.h>
#ifndef _WIN32
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#endif

static int file_reads(FILE *file, const char *text) {
    char line[64] = "";
    return file && fgets(line, sizeof line, file) && same(line, text);
}

static int ends_with(const char *text, const char *end) {
    return text && strlen(text) >= strlen(end) && same(text + strlen(text) - strlen(end), end);
}

static void streams(void) {
    FILE *(*volatile opener)(const char *, const char *) = fopen;
    FILE *file = opener("data/a", "rb");
    CHECK(getc(file) == 'f');
    CHECK(fgetc(file) == 'i');
    CHECK(ungetc('I', file) == 'I');
    CHECK(file_reads(file, "Irst"));
    CHECK(fclose(file) == 0);
    FAILS(fopen("data/a", "ab"), NULL, EROFS);
}

static void reopening(void) {
    FILE *file = fopen("data/a", "rb");
    CHECK(file_reads(freopen("data/sub/b", "rb", file), "second"));
    CHECK(file_reads(freopen("real", "rb", file), "real"));
    CHECK(freopen("data/a", "rb", file) == file);
    CHECK(file_reads(file, "first"));
    CHECK(fclose(file) == 0);

    CHECK(freopen("data/a", "rb", stdin) == stdin);
    CHECK(getchar() == 'f');

    file = fopen("real", "rb");
    CHECK(freopen("data/sub/save", "wb", file) == file);
    CHECK(fputs("saved", file) >= 0);
    CHECK(fclose(file) == 0);
    HOLDS("data/sub/save", "saved");
    FAILS(freopen("data/absent", "rb", stdin), NULL, ENOENT);
}

static void status(void) {
    struct stat status;
    int (*volatile asker)(const char *, struct stat *) = stat;
    CHECK(asker("data/a", &status) == 0);
    CHECK(S_ISREG(status.st_mode));
    CHECK(status.st_size == 5);
    CHECK(status.st_mtime > 1000000000);
    CHECK(stat("data/deep", &status) == 0);
    CHECK(S_ISDIR(status.st_mode));
    CHECK(stat("real", &status) == 0);
    CHECK(status.st_size == 4);
    CHECK(access("data/a", R_OK) == 0);
    FAILS(stat("data/absent", &status), -1, ENOENT);
#ifndef _WIN32
    CHECK(symlink("data/a", "link") == 0);
    CHECK(lstat("link", &status) == 0);
    CHECK(S_ISLNK(status.st_mode));
    CHECK(stat("link", &status) == 0);
    CHECK(status.st_size == 5);
    char resolved[PATH_MAX];
    CHECK(ends_with(realpath("data/deep/../../link", resolved), "/data/a"));
#endif
}

static void descriptors(void) {
    char text[8] = "";
    struct stat status;
    volatile int flags = O_RDONLY;
    errno = EDOM;
    int descriptor = open("data/a", flags);
    CHECK(errno == EDOM);
    CHECK(read(descriptor, text, 7) == 5);
    CHECK(same(text, "first"));
    CHECK(write(descriptor, "x", 1) == -1);
    CHECK(close(descriptor) == 0);
    FAILS(open("data/a", O_RDWR), -1, EROFS);
    FAILS(open("data/a", O_WRONLY | O_CREAT | O_EXCL, 0600), -1, EEXIST);

    descriptor = open("made", O_WRONLY | O_CREAT | O_EXCL, 0600);
    CHECK(close(descriptor) == 0);
    FILE *file = fopen("data/sub/b", "rb");
#ifndef _WIN32
    int next = dup(1);
    CHECK(next == descriptor); /* the stream has taken none yet */
    CHECK(close(next) == 0);
    CHECK(stat("made", &status) == 0);
    CHECK((status.st_mode & 0777) == 0600);
    char *mapped = mmap(NULL, 6, PROT_READ, MAP_SHARED, fileno(file), 0);
    CHECK(mapped != MAP_FAILED);
    CHECK(memcmp(mapped, "second", 6) == 0);
    CHECK(munmap(mapped, 6) == 0);
#endif
    CHECK(fstat(fileno(file), &status) == 0);
    CHECK(S_ISREG(status.st_mode));
    CHECK(status.st_size == 6);
    FILE *twin = fdopen(dup(fileno(file)), "rb");
    CHECK(fclose(file) == 0);
    CHECK(file_reads(twin, "second"));
    CHECK(fclose(twin) == 0);
}

/* Lists `path`, which has `count` entries, and goes back to each in turn. */
static void lists_and_seeks(const char *path, int count, const char *wanted) {
    char names[8][64];
    long positions[8];
    int has_wanted = 0;
    DIR *dir = opendir(path);
    CHECK(dir);
    for (int i = 0; i < count; i++) {
        positions[i] = telldir(dir);
        struct dirent *entry = readdir(dir);
        CHECK(entry);
        snprintf(names[i], sizeof names[i], "%.63s", entry->d_name);
        has_wanted |= same(names[i], wanted);
    }
    FAILS(readdir(dir), NULL, 0);
    CHECK(has_wanted);
    for (int i = count - 1; i >= 0; i--) {
        seekdir(dir, positions[i]);
        CHECK(same(readdir(dir)->d_name, names[i]));
    }
    rewinddir(dir);
    CHECK(same(readdir(dir)->d_name, names[0]));
    CHECK(closedir(dir) == 0);
}

static void directories(void) {
    lists_and_seeks("data/deep", 3, "c"); /* only packed */
    lists_and_seeks("data/sub", 4, "b");  /* packed, and real since the save */
    CHECK(mkdir("shelf", 0777) == 0);
    make_archive("shelf/book.tre", "page", "page", NULL);
    lists_and_seeks("shelf", 4, "book"); /* real, with an archive in it */
    FAILS(opendir("data/absent"), NULL, ENOENT);
    FAILS(opendir("data/a"), NULL, ENOTDIR);
}

static void changing_names(void) {
    make_archive("save.tre", "old/slot", "old", "spare/x", "x", NULL);
    FAILS(remove("save/old/slot"), -1, EROFS);
    FAILS(unlink("save/old/slot"), -1, EROFS);
    FAILS(rmdir("save/old"), -1, EROFS);
    FAILS(rename("save/old/slot", "slot"), -1, EROFS);
    FAILS(mkdir("save/old/slot", 0777), -1, EEXIST);
    FAILS(mkdir("save/absent/new", 0777), -1, ENOENT);
    FAILS(rename("absent", "save/old/new"), -1, ENOENT);

    put("slot.tmp", "new");
    CHECK(rename("slot.tmp", "save/old/slot") == 0);
    HOLDS("save/old/slot", "new");
    CHECK(remove("save/old/slot") == 0);
    HOLDS("save/old/slot", "old");
    CHECK(mkdir("save/spare/new", 0777) == 0);
    CHECK(rmdir("save/spare/new") == 0);
    CHECK(close(creat("save/spare/made", 0666)) == 0);
    HOLDS("save/spare/made", "");
}

static void working_directory(void) {
    char here[1024];
    struct stat status;
    make_archive("world.tre", "north/cave", "cave", "south/lake", "lake", NULL);
    FAILS(chdir("world/north/cave"), -1, ENOTDIR);
    CHECK(chdir("world/north") == 0);
    CHECK(ends_with(getcwd(here, sizeof here), "north"));
    FAILS(getcwd(here, 4), NULL, ERANGE);
    HOLDS("cave", "cave");
    CHECK(stat("../south/lake", &status) == 0);
    CHECK(access("../../real", R_OK) == 0);
    lists_and_seeks(".", 3, "cave");
    CHECK(chdir("../south") == 0);
#ifndef _WIN32
    char name[] = "saveXXXXXX";
    CHECK(close(mkstemp(name)) == 0);
    CHECK(rename(name, "save") == 0);
#else
    put("save", "");
#endif
    CHECK(chdir("../..") == 0);
    HOLDS("world/south/save", "");
}

#ifdef __linux__
static void has_the_status_of(int descriptor, const char *path) {
    struct stat of_descriptor, of_path;
    CHECK(fstat(descriptor, &of_descriptor) == 0);
    CHECK(stat(path, &of_path) == 0);
    CHECK(memcmp(&of_descriptor, &of_path, sizeof of_path) == 0);
}

static void descriptors_are_like_their_paths(void) {
    FILE *file = fopen("data/a", "rb");
    CHECK(getc(file) == 'f');
    has_the_status_of(fileno(file), "data/a");
    CHECK(fclose(file) == 0);

    int directory = open("data/deep", O_RDONLY | O_DIRECTORY);
    int member = openat(directory, "c", O_RDONLY);
    has_the_status_of(directory, "data/deep");
    has_the_status_of(member, "data/deep/c");
    CHECK(close(member) == 0);
    CHECK(faccessat(directory, "../../real", R_OK, 0) == 0);
    FAILS(unlinkat(directory, "c", 0), -1, EROFS);
    FAILS(open("data/a", O_RDONLY | O_DIRECTORY), -1, ENOTDIR);

    int top = open(".", O_RDONLY);
    CHECK(fchdir(directory) == 0);
    HOLDS("c", "c");
    CHECK(fchdir(top) == 0);
    CHECK(close(top) == 0);

    int count = 0;
    DIR *dir = fdopendir(directory);
    CHECK(dirfd(dir) == directory);
    while (readdir(dir)) count++;
    CHECK(count == 3);
    CHECK(closedir(dir) == 0);
}
#endif

#ifndef _WIN32
static void *count_bytes(void *file) {
    intptr_t count = 0;
    while (getc(file) != EOF) count++;
    return (void *)count;
}

static void getc_is_safe_with_threads(void) {
    pthread_t thread;
    void *theirs;
    put_pattern("input/big", 1000000);
    pack("big.tre", "input", PPF_PACK_FAST);
    FILE *file = fopen("big/big", "rb");
    CHECK(getc(file) == pattern(0));
    CHECK(pthread_create(&thread, NULL, count_bytes, file) == 0);
    intptr_t ours = (intptr_t)count_bytes(file);
    CHECK(pthread_join(thread, &theirs) == 0);
    CHECK(ours + (intptr_t)theirs == 999999);
    CHECK(fclose(file) == 0);
}
#endif

int main(void) {
    make_archive("data.tre", "a", "first", "sub/b", "second", "deep/c", "c", NULL);
    put("real", "real");
    streams();
    reopening();
    status();
    descriptors();
    directories();
    changing_names();
    working_directory();
#ifdef __linux__
    descriptors_are_like_their_paths();
#endif
#ifndef _WIN32
    getc_is_safe_with_threads();
#endif
    return 0;
}

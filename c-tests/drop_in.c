/* Plain C, compiled with -include ppfile_stdio.h. */
/* test-flags: -include ppfile_stdio.h */
/* test-flags: -include ppfile_stdio.h -D_FILE_OFFSET_BITS=64 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 */
#include "check.h"

#include <fcntl.h>
#ifndef _WIN32
#include <pthread.h>
#include <sys/mman.h>
#endif

static int file_reads(FILE *file, const char *text) {
    char line[64] = "";
    return file && fgets(line, sizeof line, file) && same(line, text);
}

static void streams(void) {
    FILE *(*volatile opener)(const char *, const char *) = fopen;
    FILE *file = opener("data/a", "rb");
    CHECK(getc(file) == 'f' && fgetc(file) == 'i' && ungetc('I', file) == 'I' && file_reads(file, "Irst"));
    CHECK(freopen("data/sub/b", "rb", file) == file && file_reads(file, "second"));
    CHECK(freopen("real", "rb", file) == file && file_reads(file, "real"));
    CHECK(freopen("data/a", "rb", file) == file && file_reads(file, "first") && fclose(file) == 0);
    CHECK(freopen("data/a", "rb", stdin) == stdin && getchar() == 'f');
    file = fopen("real", "rb");
    CHECK(freopen("data/sub/save", "wb", file) == file && fputs("saved", file) >= 0 && fclose(file) == 0);
    HOLDS("data/sub/save", "saved");
    FAILS(fopen("data/a", "ab"), NULL, EROFS);
    FAILS(freopen("data/absent", "rb", stdin), NULL, ENOENT);
}

static void status(void) {
    struct stat status;
    int (*volatile asker)(const char *, struct stat *) = stat;
    CHECK(asker("data/a", &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 5 && status.st_mtime > 1000000000);
    CHECK(stat("data/deep", &status) == 0 && S_ISDIR(status.st_mode) && access("data/a", R_OK) == 0);
    CHECK(stat("real", &status) == 0 && status.st_size == 4);
    FAILS(stat("data/absent", &status), -1, ENOENT);
#ifndef _WIN32
    CHECK(lstat("data/a", &status) == 0 && status.st_size == 5);
    CHECK(symlink("data/a", "link") == 0 && lstat("link", &status) == 0 && S_ISLNK(status.st_mode));
    CHECK(stat("link", &status) == 0 && status.st_size == 5);
#endif
}

static void descriptors(void) {
    char text[8] = "";
    struct stat status;
    volatile int flags = O_RDONLY;
    int descriptor = open("data/a", flags);
    CHECK(read(descriptor, text, 7) == 5 && same(text, "first") && write(descriptor, "x", 1) == -1 && close(descriptor) == 0);
    FAILS(open("data/a", O_RDWR), -1, EROFS);
    descriptor = open("made", O_WRONLY | O_CREAT | O_EXCL, 0600);
    CHECK(descriptor >= 0 && close(descriptor) == 0);
    FILE *file = fopen("data/sub/b", "rb");
#ifndef _WIN32
    int next = dup(1);
    CHECK(next == descriptor && close(next) == 0); /* the stream has taken none yet */
    CHECK(stat("made", &status) == 0 && (status.st_mode & 0777) == 0600);
    char *mapped = mmap(NULL, 6, PROT_READ, MAP_SHARED, fileno(file), 0);
    CHECK(mapped != MAP_FAILED && memcmp(mapped, "second", 6) == 0 && munmap(mapped, 6) == 0);
#endif
    CHECK(fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 6);
    FILE *twin = fdopen(dup(fileno(file)), "rb");
    CHECK(fclose(file) == 0 && file_reads(twin, "second") && fclose(twin) == 0);
}

static void directories(void) {
    int count = 0, has_packed = 0, has_real = 0;
    DIR *dir = opendir("data/sub");
    for (struct dirent *entry; (entry = readdir(dir)); count++) {
        has_packed |= same(entry->d_name, "b");
        has_real |= same(entry->d_name, "save");
    }
    CHECK(count == 4 && has_packed && has_real);
    rewinddir(dir);
    CHECK(readdir(dir));
#ifndef _WIN32
    DIR *theirs = fdopendir(dup(dirfd(dir)));
    CHECK(readdir(theirs) && closedir(theirs) == 0);
#endif
    CHECK(closedir(dir) == 0);
    FAILS(opendir("data/absent"), NULL, ENOENT);
}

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
    CHECK(getc(file) == pattern(0) && pthread_create(&thread, NULL, count_bytes, file) == 0);
    intptr_t ours = (intptr_t)count_bytes(file);
    CHECK(pthread_join(thread, &theirs) == 0 && ours + (intptr_t)theirs == 999999 && fclose(file) == 0);
}
#endif

int main(void) {
    make_archive("data.tre", "a", "first", "sub/b", "second", "deep/c", "c", NULL);
    put("real", "real");
    streams();
    status();
    descriptors();
    directories();
#ifndef _WIN32
    getc_is_safe_with_threads();
#endif
    return 0;
}

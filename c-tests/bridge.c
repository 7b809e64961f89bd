/* A member as a true FILE *, as bytes in memory, and as a real path. */
#include "check.h"

#include <fcntl.h>

enum { SIZE = 200000 };

static void a_true_file(void) {
    static unsigned char bytes[SIZE];
    FILE *file = ppf_open_stdio("data/big.png", "rb");
    CHECK(fread(bytes, 1, SIZE, file) == SIZE);
    CHECK(is_pattern(bytes, 0, SIZE));
    CHECK(fgetc(file) == EOF);
    CHECK(feof(file));
    CHECK(fseek(file, -70001, SEEK_END) == 0);
    CHECK(fgetc(file) == pattern(SIZE - 70001));
    CHECK(ungetc('x', file) == 'x');
    CHECK(ftell(file) == SIZE - 70001);
    CHECK(fgetc(file) == 'x');
    CHECK(fseek(file, -9, SEEK_CUR) == 0);
    CHECK(fgetc(file) == pattern(SIZE - 70009));
    CHECK(fseek(file, SIZE + 9999, SEEK_SET) == 0);
    CHECK(ftell(file) == SIZE + 9999);
    CHECK(fgetc(file) == EOF);
    CHECK(fseek(file, -1, SEEK_SET) != 0);
    CHECK(fputc('x', file) == EOF);
    clearerr(file);
    CHECK(fclose(file) == 0);
    FAILS(ppf_open_stdio("data/absent", "rb"), NULL, ENOENT);
    FAILS(ppf_open_stdio("data/big.png", "r+b"), NULL, EROFS);
    file = ppf_open_stdio("real", "wb");
    CHECK(fileno(file) > 2);
    CHECK(fputs("real", file) >= 0);
    CHECK(fclose(file) == 0);
    CHECK(holds("real", "real"));
}

static void whole_files(void) {
    const char *paths[] = {"data/big.png", "stored/big.png", "input/big.png"};
    for (int i = 0; i < 3; i++) {
        const ppData *data = ppf_load(paths[i]);
        CHECK(data);
        CHECK(data->size == SIZE);
        CHECK(is_pattern(data->bytes, 0, SIZE));
        ppf_unload(data);
        data = ppf_map(paths[i]);
        CHECK(data);
        CHECK(data->size == SIZE);
        CHECK(is_pattern(data->bytes, 0, SIZE));
        ppf_unload(data);
    }
    const ppData *empty = ppf_load("data/empty");
    CHECK(empty);
    CHECK(empty->size == 0);
    ppf_unload(empty);

    size_t size;
    unsigned char *block = slurp("stored.tre", &size);
    CHECK(ppf_mount_memory("block", block, size, "memory", free) == 0);
    const ppData *in_place = ppf_map("memory/big.png");
    CHECK(in_place->bytes > block);
    CHECK(in_place->bytes < block + size);
    CHECK(ppf_unmount("block") == 0);
    CHECK(is_pattern(in_place->bytes, 0, SIZE));
    ppf_unload(in_place);

    damage("stored.tre", SIZE / 2, 1);
    FAILS(ppf_load("stored/big.png"), NULL, EIO);
    SAYS("big.png");
    FAILS(ppf_map("stored/big.png"), NULL, EIO);
}

static void loaded_bytes_outlast_their_archive(void) {
    pack("doomed.tre", "input", PPF_PACK_STORE);
    const ppData *data = ppf_load("doomed/big.png");
    CHECK(data);
    damage("doomed.tre", SIZE / 2, 1000);
    CHECK(is_pattern(data->bytes, 0, SIZE));
    put("doomed.tre", "");
    CHECK(is_pattern(data->bytes, 0, SIZE));
    ppf_unload(data);
}

static void real_paths(void) {
    char kept[1024];
    size_t size;
    const char *path = ppf_real_path("data/big.png");
    const char *second = ppf_real_path("data/big.png");
    CHECK(path);
    CHECK(second);
    CHECK(same(strrchr(path, '/'), "/big.png"));
    CHECK(ppf_release_path(second) == 0);
    unsigned char *bytes = slurp(path, &size);
    CHECK(size == SIZE);
    CHECK(is_pattern(bytes, 0, SIZE));
    free(bytes);
    snprintf(kept, sizeof kept, "%s", path);
    *strrchr(kept, '/') = 0;
    *strrchr(kept, '/') = 0;
#ifndef _WIN32
    struct stat status;
    CHECK(stat(kept, &status) == 0);
    CHECK((status.st_mode & 0777) == 0700);
#endif
    CHECK(ppf_release_path(path) == 0);
    CHECK(access(kept, F_OK) != 0);
    FAILS(ppf_release_path(kept), -1, EINVAL);
    path = ppf_real_path("real");
    CHECK(holds(path, "real"));
    CHECK(ppf_release_path(path) == 0);
    CHECK(holds("real", "real"));
    /* Never released: the runner checks that the temporary directory is empty all the same. */
    CHECK(ppf_real_path("data/empty"));
}

#ifndef _WIN32
/* What ppfile_stdio.h puts in place of fileno, fstat, stat and freopen. */
int ppf_libc_fileno(FILE *file);
int ppf_libc_fstat(int descriptor, struct stat *status);
int ppf_libc_stat(const char *path, struct stat *status);
FILE *ppf_libc_freopen(const char *path, const char *mode, FILE *file);

static void a_descriptor_describes_the_member(void) {
    static unsigned char bytes[SIZE];
    struct stat by_path, by_descriptor;
    FILE *file = ppf_open_stdio("data/big.png", "rb");
    CHECK(fgetc(file) == pattern(0));
    CHECK(ppf_libc_stat("data/big.png", &by_path) == 0);

    CHECK(chdir("input") == 0);
    CHECK(ppf_libc_fstat(ppf_libc_fileno(file), &by_descriptor) == 0);
    CHECK(chdir("..") == 0);
    CHECK(by_descriptor.st_dev == by_path.st_dev);
    CHECK(by_descriptor.st_ino == by_path.st_ino);
    CHECK(by_descriptor.st_mode == by_path.st_mode);
    CHECK(by_descriptor.st_size == by_path.st_size);
    CHECK(by_descriptor.st_mtime == by_path.st_mtime);

    /* Making the descriptor has not disturbed what the stream had buffered. */
    CHECK(fread(bytes, 1, SIZE, file) == SIZE - 1);
    CHECK(is_pattern(bytes, 1, SIZE - 1));
    CHECK(fclose(file) == 0);
}

static int closes_on_exec(FILE *file) { return fcntl(ppf_libc_fileno(file), F_GETFD) & FD_CLOEXEC; }

static void the_mode_says_whether_exec_closes_a_descriptor(const char *mode) {
    FILE *real = fopen("input/big.png", mode);
    FILE *member = ppf_open_stdio("data/big.png", mode);
    CHECK(closes_on_exec(member) == closes_on_exec(real));
    CHECK(ppf_libc_freopen("data/big.png", mode, real) == real);
    CHECK(closes_on_exec(real) == closes_on_exec(member));
    CHECK(fclose(real) == 0);
    CHECK(fclose(member) == 0);
}

static void reopening_leads_anywhere(void) {
    FILE *file = ppf_open_stdio("data/big.png", "rb");
    CHECK(fseek(file, 700, SEEK_SET) == 0);
    CHECK(fgetc(file) == pattern(700));
    CHECK(ungetc('x', file) == 'x');
    CHECK(ppf_libc_freopen(NULL, "rb", file) == file);
    CHECK(fgetc(file) == pattern(0));
    CHECK(ppf_libc_freopen("data/empty", "rb", file) == file);
    CHECK(fgetc(file) == EOF);
#ifdef __GLIBC__ /* Elsewhere a custom stream cannot become writable. */
    CHECK(ppf_libc_freopen("written", "wb", file) == file);
    CHECK(fputs("text", file) >= 0);
    CHECK(ppf_libc_freopen("data/big.png", "rb", file) == file);
    CHECK(fgetc(file) == pattern(0));
    HOLDS("written", "text");
#endif
    CHECK(fclose(file) == 0);
}
#endif

int main(void) {
    put_pattern("input/big.png", SIZE);
    put("input/empty", "");
    pack("data.tre", "input", PPF_PACK_DEFAULT);
    pack("stored.tre", "input", PPF_PACK_STORE);
    a_true_file();
    whole_files();
    loaded_bytes_outlast_their_archive();
    real_paths();
#ifndef _WIN32
    a_descriptor_describes_the_member();
    the_mode_says_whether_exec_closes_a_descriptor("r");
    the_mode_says_whether_exec_closes_a_descriptor("re");
    reopening_leads_anywhere();
#endif
    return 0;
}

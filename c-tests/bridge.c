/* A member as a true FILE *, as bytes in memory, and as a real path. */
#include "check.h"

enum { SIZE = 200000 };

static void a_true_file(void) {
    static unsigned char bytes[SIZE];
    FILE *file = ppf_open_stdio("data/big.png", "rb");
    CHECK(fread(bytes, 1, SIZE, file) == SIZE && is_pattern(bytes, 0, SIZE) && fgetc(file) == EOF && feof(file));
    CHECK(fseek(file, -70001, SEEK_END) == 0 && fgetc(file) == pattern(SIZE - 70001) && ungetc('x', file) == 'x');
    CHECK(ftell(file) == SIZE - 70001 && fgetc(file) == 'x' && fseek(file, -9, SEEK_CUR) == 0 && fgetc(file) == pattern(SIZE - 70009));
    CHECK(fseek(file, SIZE + 9999, SEEK_SET) == 0 && ftell(file) == SIZE + 9999 && fgetc(file) == EOF);
    CHECK(fseek(file, -1, SEEK_SET) != 0 && fputc('x', file) == EOF && (clearerr(file), fclose(file)) == 0);
    FAILS(ppf_open_stdio("data/absent", "rb"), NULL, ENOENT);
    FAILS(ppf_open_stdio("data/big.png", "r+b"), NULL, EROFS);
    file = ppf_open_stdio("real", "wb");
    CHECK(fileno(file) > 2 && fputs("real", file) >= 0 && fclose(file) == 0 && holds("real", "real"));
}

static void whole_files(void) {
    const char *paths[] = {"data/big.png", "stored/big.png", "input/big.png"};
    for (int i = 0; i < 3; i++) {
        const ppData *data = ppf_load(paths[i]);
        CHECK(data && data->size == SIZE && is_pattern(data->bytes, 0, SIZE));
        ppf_unload(data);
    }
    const ppData *empty = ppf_load("data/empty");
    CHECK(empty && empty->size == 0);
    ppf_unload(empty);

    size_t size;
    unsigned char *block = slurp("stored.tre", &size);
    CHECK(ppf_mount_memory("block", block, size, "memory", free) == 0);
    const ppData *in_place = ppf_map("memory/big.png");
    CHECK(in_place->bytes > block && in_place->bytes < block + size && ppf_unmount("block") == 0);
    CHECK(is_pattern(in_place->bytes, 0, SIZE));
    ppf_unload(in_place);

    damage("stored.tre", SIZE / 2, 1);
    FAILS(ppf_load("stored/big.png"), NULL, EIO);
    SAYS("big.png");
}

static void real_paths(void) {
    char kept[1024];
    size_t size;
    const char *path = ppf_real_path("data/big.png"), *second = ppf_real_path("data/big.png");
    CHECK(path && second && same(strrchr(path, '/'), "/big.png") && ppf_release_path(second) == 0);
    unsigned char *bytes = slurp(path, &size);
    CHECK(size == SIZE && is_pattern(bytes, 0, SIZE));
    free(bytes);
    snprintf(kept, sizeof kept, "%s", path);
    *strrchr(kept, '/') = 0;
    *strrchr(kept, '/') = 0;
#ifndef _WIN32
    struct stat status;
    CHECK(stat(kept, &status) == 0 && (status.st_mode & 0777) == 0700);
#endif
    CHECK(ppf_release_path(path) == 0 && access(kept, F_OK) != 0);
    FAILS(ppf_release_path(kept), -1, EINVAL);
    path = ppf_real_path("real");
    CHECK(holds(path, "real") && ppf_release_path(path) == 0 && holds("real", "real"));
    /* Never released: the runner checks that the temporary directory is empty all the same. */
    CHECK(ppf_real_path("data/empty"));
}

int main(void) {
    put_pattern("input/big.png", SIZE);
    put("input/empty", "");
    pack("data.tre", "input", PPF_PACK_DEFAULT);
    pack("stored.tre", "input", PPF_PACK_STORE);
    a_true_file();
    whole_files();
    real_paths();
    return 0;
}

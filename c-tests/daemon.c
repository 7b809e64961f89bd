/* A program that closes all descriptors loses none of its own to us, and goes on reading the right bytes. */
/* test-only: unix */
#include "make_zip.h"

#include <fcntl.h>

enum { SIZE = 3 << 20, PIECE = 5000, MOST_DESCRIPTORS = 64, HOSTS_FILES = 8 };

static int hosts_files[HOSTS_FILES];

/* Closes all descriptors, and opens `path` under the numbers that were ours. */
static void take_over_descriptors(const char *path) {
    for (int descriptor = 3; descriptor < MOST_DESCRIPTORS; descriptor++) close(descriptor);
    for (int i = 0; i < HOSTS_FILES; i++) {
        hosts_files[i] = open(path, O_RDONLY);
        CHECK(hosts_files[i] >= 0);
    }
}

static void check_and_close_hosts_files(void) {
    for (int i = 0; i < HOSTS_FILES; i++) {
        CHECK(lseek(hosts_files[i], 0, SEEK_CUR) == 0);
        CHECK(close(hosts_files[i]) == 0);
    }
}

static void check_piece(ppFile *file, long offset) {
    unsigned char bytes[PIECE];
    CHECK(file);
    CHECK(ppfseek(file, offset, SEEK_SET) == 0);
    CHECK(ppfread(bytes, 1, PIECE, file) == PIECE);
    CHECK(is_pattern(bytes, (size_t)offset, PIECE));
}

static void reading_goes_on(const char *archive, const char *hosts_file) {
    CHECK(ppf_mount(archive, "mounted") == 0);
    ppFile *old = ppfopen("mounted/file", "rb");
    check_piece(old, 0);
    take_over_descriptors(hosts_file);

    /* The archive is found again from any working directory. */
    CHECK(chdir("input") == 0);
    check_piece(old, SIZE / 2);
    CHECK(chdir("..") == 0);

    ppFile *fresh = ppfopen("mounted/file", "rb");
    check_piece(fresh, SIZE - PIECE);
    CHECK(ppfclose(old) == 0);
    CHECK(ppfclose(fresh) == 0);
    CHECK(ppf_unmount(archive) == 0);
    ppf_refresh();
    check_and_close_hosts_files();
}

static void closing_leaves_the_hosts_descriptor(const char *archive) {
    CHECK(ppf_mount(archive, "mounted") == 0);
    ppFile *file = ppfopen("mounted/file", "rb");
    take_over_descriptors(archive);
    CHECK(ppfclose(file) == 0);
    CHECK(ppf_unmount(archive) == 0);
    ppf_refresh();
    check_and_close_hosts_files();
}

static void an_archive_that_is_gone_too_is_an_error(void) {
    copy("data.tre", "replaced.tre");
    ppFile *file = ppfopen("replaced/file", "rb");
    CHECK(file);
    copy("other.tre", "new");
    CHECK(rename("new", "replaced.tre") == 0);
    take_over_descriptors("other.tre");
    FAILS(ppfgetc(file), EOF, EIO);
    SAYS("replaced.tre");
    CHECK(ppfclose(file) == 0);
    check_and_close_hosts_files();
}

static void standard_input_stays_free(void) {
    CHECK(close(0) == 0);
    copy("data.tre", "late.tre");
    ppFile *file = ppfopen("late/file", "rb");
    check_piece(file, 0);
    CHECK(open("/dev/null", O_RDONLY) == 0);
    CHECK(ppfclose(file) == 0);
}

int main(void) {
    static const char *archives[][2] = {
        {"data.tre", "other.tre"}, {"stored.zip", "other_stored.zip"}, {"deflated.zip", "other_deflated.zip"}};
    put_pattern("input/file", SIZE);
    put_pattern("other/file", SIZE);
    damage("other/file", 0, SIZE);
    pack("data.tre", "input", PPF_PACK_STORE);
    pack("other.tre", "other", PPF_PACK_STORE);
    make_zip("stored.zip", "file", "input/file", ZIP_STORED);
    make_zip("other_stored.zip", "file", "other/file", ZIP_STORED);
    make_zip("deflated.zip", "file", "input/file", ZIP_DEFLATED);
    make_zip("other_deflated.zip", "file", "other/file", ZIP_DEFLATED);
    settle();
    for (int i = 0; i < 3; i++) {
        const char *archive = archives[i][0];
        reading_goes_on(archive, archives[i][1]); /* the same layout, and other bytes */
        reading_goes_on(archive, archive);
        reading_goes_on(archive, "/dev/null");
        closing_leaves_the_hosts_descriptor(archive);
    }
    an_archive_that_is_gone_too_is_an_error();
    standard_input_stays_free();
    return 0;
}

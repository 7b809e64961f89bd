/* A member's descriptor behaves as a real file's does: in its number, its flags, and the position that it shares with its
 * stream. Each check runs on the real file too. */
/* test-flags: -include ppfile_stdio.h */
/* test-only: linux */
#include "check.h"

#include <fcntl.h>

enum { SIZE = 200000 };

static void next_bytes_are_at(FILE *file, size_t offset) {
    unsigned char bytes[5000];
    CHECK(fread(bytes, 1, sizeof bytes, file) == sizeof bytes);
    CHECK(is_pattern(bytes, offset, sizeof bytes));
    CHECK(ftell(file) == (long)(offset + sizeof bytes));
}

static void the_stream_goes_on_after_a_read(FILE *file) {
    char bytes[40];
    CHECK(read(fileno(file), bytes, sizeof bytes) == sizeof bytes);
    next_bytes_are_at(file, sizeof bytes);
}

static void the_stream_follows_a_seek(FILE *file) {
    CHECK(lseek(fileno(file), 1000, SEEK_SET) == 1000);
    next_bytes_are_at(file, 1000);
}

static void the_descriptor_follows_the_stream(FILE *file) {
    char byte;
    next_bytes_are_at(file, 0);
    CHECK(fflush(file) == 0);
    CHECK(lseek(fileno(file), 0, SEEK_CUR) == 5000);
    while (getc(file) != EOF) continue;
    CHECK(read(fileno(file), &byte, 1) == 0);
}

static void pushed_back_bytes_stay(FILE *file) {
    next_bytes_are_at(file, 0);
    CHECK(ungetc('x', file) == 'x');
    CHECK(fileno(file) >= 0);
    CHECK(ftell(file) == 4999);
    CHECK(getc(file) == 'x');
    next_bytes_are_at(file, 5000);
}

static void a_byte_is_pushed_back_afterwards(FILE *file) {
    CHECK(fseek(file, 50, SEEK_SET) == 0);
    CHECK(fileno(file) >= 0);
    CHECK(ungetc('x', file) == 'x');
    CHECK(ftell(file) == 49);
}

static void a_byte_is_pushed_back_between_two_seeks(FILE *file) {
    CHECK(fseek(file, 50, SEEK_SET) == 0);
    CHECK(ungetc('x', file) == 'x');
    CHECK(fseek(file, 130, SEEK_SET) == 0);
    next_bytes_are_at(file, 130);
}

static void reopening_keeps_the_number(FILE *file) {
    int descriptor = fileno(file);
    CHECK(descriptor >= 0);
    CHECK(freopen("data/file", "r", file) == file);
    CHECK(fileno(file) == descriptor);
    next_bytes_are_at(file, 0);
}

static void open_gives_the_lowest_number(const char *path) {
    CHECK(close(0) == 0);
    CHECK(open(path, O_RDONLY | O_NONBLOCK) == 0);
    CHECK(fcntl(0, F_GETFL) & O_NONBLOCK);
}

static void a_directory_has_a_descriptor(const char *path) {
    struct stat status;
    FILE *file = fopen(path, "r");
    CHECK(file);
    CHECK(fstat(fileno(file), &status) == 0);
    CHECK(S_ISDIR(status.st_mode));
    FAILS(getc(file), EOF, EISDIR);
    CHECK(fclose(file) == 0);
}

int main(void) {
    static const char *paths[] = {"input/file", "data/file"};
    static void (*const checks[])(FILE *) = {
        the_stream_goes_on_after_a_read, the_stream_follows_a_seek,               the_descriptor_follows_the_stream,
        pushed_back_bytes_stay,          a_byte_is_pushed_back_between_two_seeks, reopening_keeps_the_number,
        a_byte_is_pushed_back_afterwards,
    };
    put_pattern("input/file", SIZE);
    pack("data.tre", "input", PPF_PACK_DEFAULT);
    for (int i = 0; i < 2; i++) {
        open_gives_the_lowest_number(paths[i]);
        for (size_t check = 0; check < sizeof checks / sizeof *checks; check++) {
            FILE *file = fopen(paths[i], "r");
            CHECK(file);
            checks[check](file);
            CHECK(fclose(file) == 0);
        }
    }
    a_directory_has_a_descriptor("input");
    a_directory_has_a_descriptor("data");
    return 0;
}

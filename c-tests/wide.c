/* Wide reads of a member's FILE, by the C library's own functions, give what they give for a real file. */
/* glibc loses 128 bytes when ungetwc is the first call on a member, which Valgrind would report. */
/* test-only: unix */
/* test-not: valgrind */
#include "check.h"

#include <locale.h>
#include <wchar.h>

enum { MOST = 64 };

/* Each of these reads from a fresh stream, and writes down what it saw. */
typedef void Reading(FILE *file, wchar_t *seen);

static void characters(FILE *file, wchar_t *seen) {
    for (wint_t character; (character = fgetwc(file)) != WEOF;) *seen++ = (wchar_t)character;
}

static void lines(FILE *file, wchar_t *seen) {
    while (fgetws(seen, 8, file)) seen += wcslen(seen);
}

static void scanning(FILE *file, wchar_t *seen) {
    int number = 0;
    seen[0] = (wchar_t)fwscanf(file, L"%20ls %d", seen + 2, &number);
    seen[1] = (wchar_t)number;
}

static void pushing_back_first(FILE *file, wchar_t *seen) {
    CHECK(ungetwc(L'x', file) == L'x');
    characters(file, seen);
}

static void pushing_back_later(FILE *file, wchar_t *seen) {
    seen[0] = (wchar_t)fgetwc(file);
    CHECK(ungetwc(0x3042, file) == 0x3042);
    characters(file, seen + 1);
}

static void pushing_back_after_a_seek(FILE *file, wchar_t *seen) {
    CHECK(fseek(file, 0, SEEK_END) == 0);
    CHECK(fseek(file, 0, SEEK_SET) == 0);
    CHECK(ungetwc(L'x', file) == L'x');
    seen[0] = (wchar_t)fgetwc(file);
}

static void orienting_first(FILE *file, wchar_t *seen) {
    CHECK(fwide(file, 0) == 0);
    CHECK(fwide(file, 1) > 0);
    seen[0] = (wchar_t)ftell(file);
    CHECK(fseek(file, 0, SEEK_END) == 0);
    seen[1] = (wchar_t)ftell(file);
    rewind(file);
    characters(file, seen + 2);
}

/* Every text ends in one character of three bytes. */
static void seeking_first(FILE *file, wchar_t *seen) {
    CHECK(fseek(file, -3, SEEK_END) == 0);
    characters(file, seen);
}

static void telling(FILE *file, wchar_t *seen) {
    for (int i = 0; i < 4; i++) {
        *seen++ = (wchar_t)fgetwc(file);
        *seen++ = (wchar_t)ftell(file);
    }
}

static void compare(Reading *reading, const char *name, const char *mode) {
    char path[32];
    wchar_t expected[MOST] = {0}, seen[MOST] = {0};
    snprintf(path, sizeof path, "input/%s", name);
    FILE *real = fopen(path, mode);
    snprintf(path, sizeof path, "data/%s", name);
    FILE *member = ppf_open_stdio(path, mode);
    CHECK(member);
    reading(real, expected);
    reading(member, seen);
    CHECK(memcmp(expected, seen, sizeof seen) == 0);
    CHECK(feof(member) == feof(real));
    CHECK(ferror(member) == ferror(real));
    CHECK(fclose(real) == 0);
    CHECK(fclose(member) == 0);
}

static void a_bad_sequence_is_an_error(void) {
    FILE *file = ppf_open_stdio("data/bad", "r");
    FAILS(fgetwc(file), WEOF, EILSEQ);
    CHECK(fclose(file) == 0);
}

/* glibc may refuse the first read, but never gives another character. */
static void a_late_locale_gives_no_wrong_character(FILE *file) {
    wint_t character = fgetwc(file);
    if (character == WEOF) {
        CHECK(errno == EILSEQ);
        clearerr(file);
        character = fgetwc(file);
    }
    CHECK(character == 0x65e5);
    CHECK(fclose(file) == 0);
}

/* Such a stream may have been made ready for wide reads. */
static void bytes_can_still_be_read(void) {
    FILE *file = ppf_open_stdio("data/marked", "r");
    CHECK(fgetc(file) == 0xef);
    CHECK(fseek(file, 3, SEEK_SET) == 0);
    CHECK(fgetc(file) == 'a');
    CHECK(fclose(file) == 0);
}

int main(void) {
    static Reading *const readings[] = {characters,         lines,           scanning,      pushing_back_first,
                                        pushing_back_later, orienting_first, seeking_first, pushing_back_after_a_seek,
                                        telling};
    static const char *names[] = {"ascii", "latin", "japanese", "marked"};
    alarm(20);
    put("input/ascii", "hello 42\nw\u00f6rld \u20ac");
    put("input/latin", "\u00e9t\u00e9 7\n\u20ac");
    put("input/japanese", "\u65e5\u672c 8\n\u8a9e");
    put("input/marked", "\ufeffa 9\n\u20ac");
    put("input/bad", "\xff\xff");
    pack("data.tre", "input", PPF_PACK_DEFAULT);
    FILE *opened_early = ppf_open_stdio("data/japanese", "r");
    CHECK(setlocale(LC_ALL, "C.UTF-8") || setlocale(LC_ALL, "en_US.UTF-8"));
    a_late_locale_gives_no_wrong_character(opened_early);
    for (size_t reading = 0; reading < sizeof readings / sizeof *readings; reading++) {
        for (size_t name = 0; name < sizeof names / sizeof *names; name++) {
            compare(readings[reading], names[name], "r");
            compare(readings[reading], names[name], "rb");
        }
    }
    a_bad_sequence_is_an_error();
    bytes_can_still_be_read();
    return 0;
}

/* Wide reads of a member's FILE give what they give for a real file, in code that lacks the drop-in header. */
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

static void pushing_back_after_staying(FILE *file, wchar_t *seen) {
    CHECK(fseek(file, 0, SEEK_CUR) == 0);
    CHECK(ungetwc(L'x', file) == L'x');
    seen[0] = (wchar_t)fgetwc(file);
}

static void pushing_back_first_and_later(FILE *file, wchar_t *seen) {
    CHECK(ungetwc(L'x', file) == L'x');
    seen[0] = (wchar_t)fgetwc(file);
    seen[1] = (wchar_t)fgetwc(file);
    CHECK(ungetwc(L'y', file) == L'y');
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

#ifdef __GLIBC__
FILE *ppf_libc_freopen(const char *path, const char *mode, FILE *file);

static void starts_in_utf16(FILE *file) {
    CHECK(file);
    CHECK(fwide(file, 0) > 0);
    CHECK(fgetwc(file) == 0x65e5);
    CHECK(fgetwc(file) == 0x672c);
    CHECK(fgetwc(file) == WEOF);
    CHECK(fclose(file) == 0);
}

/* A static program, and an emulated one, may have no converters to load. */
static void the_mode_can_name_a_character_set(void) {
    const char *mode = "r,ccs=UTF-16LE";
    FILE *real = fopen("input/utf16", mode);
    if (!real) return;
    starts_in_utf16(real);
    starts_in_utf16(ppf_open_stdio("data/utf16", mode));
    FAILS(ppf_open_stdio("data/utf16", "r,ccs=no-such-set"), NULL, EINVAL);

    ppTree *tree = ppf_tree_new();
    CHECK(ppf_tree_mount(tree, "input", NULL, "real", 0) == 0);
    CHECK(ppf_tree_mount(tree, "data.tre", NULL, "packed", 0) == 0);
    starts_in_utf16(ppf_tree_open_stdio(tree, "real/utf16", mode));
    starts_in_utf16(ppf_tree_open_stdio(tree, "packed/utf16", mode));
    ppf_tree_free(tree);
}

/* Whether freopen heeds a character set depends on the version of glibc. */
static void reopens_as_a_real_file_does(const char *real_path, const char *packed_path, const char *mode) {
    FILE *real = fopen("input/ascii", "r");
    FILE *member = ppf_open_stdio("data/ascii", "r");
    CHECK(fgetc(real) == fgetc(member));
    CHECK(freopen(real_path, mode, real));
    CHECK(ppf_libc_freopen(packed_path, mode, member));
    CHECK(fwide(member, 0) == fwide(real, 0));
    CHECK(fgetwc(member) == fgetwc(real));
    CHECK(fclose(real) == 0);
    CHECK(fclose(member) == 0);
}

static void reopening_allows_wide_reads(void) {
    reopens_as_a_real_file_does(NULL, NULL, "r");
    reopens_as_a_real_file_does(NULL, NULL, "r,ccs=UTF-8");
    reopens_as_a_real_file_does("input/japanese", "data/japanese", "r");
    reopens_as_a_real_file_does("input/japanese", "data/japanese", "r,ccs=UTF-8");
}
#endif

int main(void) {
    static Reading *const readings[] = {characters,         lines,           scanning,      pushing_back_first,
                                        pushing_back_later, orienting_first, seeking_first, pushing_back_after_a_seek,
                                        telling,            pushing_back_after_staying,
                                        pushing_back_first_and_later};
    static const char *names[] = {"ascii", "latin", "japanese", "marked"};
    alarm(20);
    put("input/ascii", "hello 42\nw\u00f6rld \u20ac");
    put("input/latin", "\u00e9t\u00e9 7\n\u20ac");
    put("input/japanese", "\u65e5\u672c 8\n\u8a9e");
    put("input/marked", "\ufeffa 9\n\u20ac");
    put("input/bad", "\xff\xff");
    put("input/utf16", "\xe5\x65\x2c\x67");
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
#ifdef __GLIBC__
    the_mode_can_name_a_character_set();
    reopening_allows_wide_reads();
#endif
    return 0;
}

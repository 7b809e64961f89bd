/* Wide calls in random orders give the characters and positions of the text, on a member as on a real file. Each run is
 * short, since a member's stream changes its nature at the first wide call. The orders leave out those that glibc gets
 * wrong on real files too, such as two seeks before the first read. */
/* test-flags: -include ppfile_stdio.h */
/* test-flags: -include ppfile_stdio.h -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 */
/* test-only: glibc */
#include "check.h"

#include <locale.h>
#include <wchar.h>

#define COUNT(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))

enum { RUNS = 2000, MOST_STEPS = 8, MOST_CHARACTERS = 40000, LINE = 40 };

struct sample {
    const char *name;
    uint32_t length;
    wchar_t characters[MOST_CHARACTERS];
    long offsets[MOST_CHARACTERS + 1];
};

/* The stream, and what it should give next. */
static const struct sample *sample;
static FILE *file;
static uint32_t next;
static wint_t pushed_back;

static uint64_t random_state;

static uint32_t below(uint32_t limit) { return random_below(&random_state, limit); }

static wint_t expected_character(void) {
    wint_t character = pushed_back;
    pushed_back = WEOF;
    if (character != WEOF) return character;
    return next < sample->length ? (wint_t)sample->characters[next++] : WEOF;
}

static void read_character(void) { CHECK(fgetwc(file) == expected_character()); }

static void read_line(void) {
    wchar_t expected[LINE] = L"", line[LINE] = L"";
    int size = 2 + (int)below(LINE - 2);
    for (int at = 0; at < size - 1; at++) {
        wint_t character = expected_character();
        if (character == WEOF) break;
        expected[at] = (wchar_t)character;
        if (character == L'\n') break;
    }
    CHECK((fgetws(line, size, file) != NULL) == (expected[0] != 0));
    CHECK(wcscmp(line, expected) == 0);
}

static void scan_character(void) {
    wchar_t character;
    wint_t expected = expected_character();
    CHECK(fwscanf(file, L"%lc", &character) == (expected == WEOF ? EOF : 1));
    if (expected != WEOF) CHECK(character == (wchar_t)expected);
}

static void push_back_and_read(void) {
    pushed_back = below(2) ? 0x3042 : L'x';
    CHECK(ungetwc(pushed_back, file) == pushed_back);
    read_character();
}

static void orient(void) { CHECK(fwide(file, 1) > 0); }

static void choose_a_buffer(void) {
    static char buffer[4096];
    switch (below(6)) {
    case 0: CHECK(setvbuf(file, NULL, _IONBF, 0) == 0); break;
    case 1: CHECK(setvbuf(file, NULL, _IOLBF, 0) == 0); break;
    case 2: CHECK(setvbuf(file, buffer, _IOFBF, sizeof buffer) == 0); break;
    default: break;
    }
}

static void choose_a_start(void) {
    next = below(2) ? 0 : below(sample->length + 1);
    if (next > 0) {
        CHECK(fseek(file, sample->offsets[next], SEEK_SET) == 0);
    } else if (below(2)) {
        CHECK(fseek(file, 0, SEEK_CUR) == 0);
    }
    if (below(2)) CHECK(ftell(file) == sample->offsets[next]);
}

static void run(const char *dir, uint64_t seed) {
    static void (*const steps[])(void) = {read_character, read_line, scan_character, push_back_and_read, orient};
    char path[32];
    random_state = seed;
    snprintf(path, sizeof path, "%s/%s", dir, sample->name);

    /* Opening a stream cannot tell what its first character will be, until the program has chosen its locale. */
    CHECK(setlocale(LC_CTYPE, below(2) ? "C" : "C.UTF-8"));
    file = fopen(path, below(2) ? "r" : "rb");
    CHECK(file);
    pushed_back = WEOF;
    choose_a_buffer();
    choose_a_start();
    CHECK(setlocale(LC_CTYPE, "C.UTF-8"));

    for (uint32_t left = below(MOST_STEPS); left > 0; left--) steps[below(COUNT(steps))]();
    read_character();
    CHECK(!ferror(file));
    CHECK(fclose(file) == 0);
}

/* Writes `length` characters that are drawn from `alphabet`. */
static void put_sample(struct sample *made, const char *name, const wchar_t *alphabet, uint32_t length) {
    static char bytes[MOST_CHARACTERS * 4];
    char path[32];
    long size = 0;
    made->name = name;
    made->length = length;
    for (uint32_t i = 0; i < length; i++) {
        made->characters[i] = alphabet[below((uint32_t)wcslen(alphabet))];
        made->offsets[i] = size;
        size += wctomb(bytes + size, made->characters[i]);
    }
    made->offsets[length] = size;
    snprintf(path, sizeof path, "input/%s", name);
    put_bytes(path, bytes, (size_t)size);
}

int main(void) {
    static struct sample samples[5];
    alarm(100);
    CHECK(setlocale(LC_CTYPE, "C.UTF-8"));
    put_sample(&samples[0], "empty", L"a", 0);
    put_sample(&samples[1], "one", L"\u65e5", 1);
    put_sample(&samples[2], "ascii", L"abc \n", 50);
    put_sample(&samples[3], "mixed", L"a\u00e9\u65e5\U0001f600 \n", 50);
    put_sample(&samples[4], "long", L"\u00e9\u65e5\u672c\n", MOST_CHARACTERS);
    pack("data.tre", "input", PPF_PACK_DEFAULT);
    for (uint32_t seed = 0; seed < RUNS; seed++) {
        sample = &samples[seed % COUNT(samples)];
        run("input", seed);
        run("data", seed);
    }
    return 0;
}

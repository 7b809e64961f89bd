/* ZIP through the C interface: passwords, the encoding of names, checking, and every method on a small stack. */
#include "check.h"

#ifndef _WIN32
#include <limits.h>
#include <pthread.h>
#endif

#define LINE "The quick brown fox jumps over the lazy dog\n"

/* Copies the fixture `name`.zip into the working directory. */
static void fetch(char **argv, const char *name) {
    char from[64], to[64];
    snprintf(from, sizeof from, "zip/%s.zip", name);
    snprintf(to, sizeof to, "%s.zip", name);
    copy(fixture(argv, from), to);
}

/* Reads a line from the middle of the large member in `dir`. */
static void check_large(const char *dir) {
    char path[64], line[64];
    snprintf(path, sizeof path, "%s/large", dir);
    ppFile *file = ppfopen(path, "rb");
    CHECK(file);
    CHECK(ppfseek(file, 30000 * (long)strlen(LINE), SEEK_SET) == 0);
    CHECK(same(ppfgets(line, sizeof line, file), LINE));
    CHECK(ppfclose(file) == 0);
}

static void passwords(char **argv) {
    fetch(argv, "traditional");
    fetch(argv, "aes256");
    FAILS(ppfopen("aes256/small", "rb"), NULL, EACCES);
    SAYS("no password");

    CHECK(ppf_set_password("wrong") == 0);
    FAILS(ppfopen("aes256/small", "rb"), NULL, EACCES);
    FAILS(ppfopen("traditional/small", "rb"), NULL, EACCES);

    CHECK(ppf_set_password("sesame") == 0);
    HOLDS("aes256/small", LINE);
    HOLDS("traditional/small", LINE);
    check_large("aes256");
    check_large("traditional");

    CHECK(ppf_set_password(NULL) == 0);
    FAILS(ppfopen("aes256/small", "rb"), NULL, EACCES);
}

static void methods(char **argv) {
    static const char *const names[] = {"deflate", "deflate64", "bzip2", "lzma", "xz"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        fetch(argv, names[i]);
        check_large(names[i]);
    }
}

/* Paths are UTF-8 on Windows, so only elsewhere can a program ask with other bytes. */
static void stored_bytes(void) {
#ifndef _WIN32
    HOLDS("german/GR\x9aN.PCX", "green\n");
    HOLDS("japanese/\x8a\x47/\x83\x5c\x81\x5b\x83\x68.png", "sword\n");
    ppf_set_dos_paths(1);
    HOLDS("GERMAN\\gr\x81n.pcx", "green\n");
    HOLDS("japanese\\\x8a\x47\\\x83\x5c\x81\x5b\x83\x68.PNG", "sword\n");
    ppf_set_dos_paths(0);
#endif
}

static void encodings(char **argv) {
    fetch(argv, "german");
    fetch(argv, "japanese");
    HOLDS("german/GRÜN.PCX", "green\n");
    ABSENT("japanese/絵/ソード.png");
    stored_bytes();

    FAILS(ppf_set_name_encoding("klingon"), -1, EINVAL);
    SAYS("klingon");
    CHECK(ppf_set_name_encoding("Shift_JIS") == 0);
    HOLDS("japanese/絵/ソード.png", "sword\n");
    CHECK(lists("japanese/絵", ". .. ソード.png"));
#ifndef _WIN32
    HOLDS("japanese/\x8a\x47/\x83\x5c\x81\x5b\x83\x68.png", "sword\n");
    ppf_set_dos_paths(1);
    HOLDS("japanese\\\x8a\x47\\\x83\x5c\x81\x5b\x83\x68.PNG", "sword\n");
    ppf_set_dos_paths(0);
#endif

    CHECK(ppf_set_name_encoding(NULL) == 0);
    ABSENT("japanese/絵/ソード.png");
}

static void checking_first(void) {
    /* This is the end of `large`, which comes before `small` and the directory. */
    copy("deflate.zip", "damaged.zip");
    damage("damaged.zip", -400, 4);
    ppFile *file = ppfopen("damaged/large", "rb");
    CHECK(file);
    FAILS(ppfgetc(file), EOF, EIO);
    ppfclose(file);

    CHECK(ppf_set_precheck_limit(1 << 20) == 0);
    file = ppfopen("damaged/large", "rb");
    CHECK(file);
    CHECK(ppfgetc(file) == 'T');
    ppfclose(file);
    CHECK(ppf_set_precheck_limit(UINT64_MAX) == 0);
}

static void *run_all(void *argv) {
    passwords(argv);
    methods(argv);
    encodings(argv);
    checking_first();
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
#ifdef _WIN32
    run_all(argv);
#else
    size_t stack = 64 << 10;
    if (stack < (size_t)PTHREAD_STACK_MIN) stack = PTHREAD_STACK_MIN;
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, stack) == 0);
    CHECK(pthread_create(&thread, &attributes, run_all, argv) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
#endif
    return 0;
}

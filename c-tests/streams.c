/* What the differential test leaves out: modes, bad arguments, freopen, text mode and sizes over 4 GiB. */
#include "check.h"

static void real_files_take_every_mode(void) {
    char text[16] = "";
    int number = 0;
    ppFile *file = ppfopen("real", "w+b");
    CHECK(ppsetvbuf(file, NULL, _IOFBF, 512) == 0);
    CHECK(ppfprintf(file, "%s %d %.1f", "one", 2, 3.5) == 9);
    CHECK(ppfputc('\n', file) == '\n');
    CHECK(ppfwrite("four", 2, 2, file) == 2);
    CHECK(ppfflush(file) == 0);
    CHECK(ppfflush(NULL) == 0);
    pprewind(file);
    CHECK(ppfscanf(file, "%15s %d", text, &number) == 2);
    CHECK(same(text, "one"));
    CHECK(number == 2);
    CHECK(ppfclose(file) == 0);
    file = ppfopen("real", "r+b");
    CHECK(ppfputs("ONE", file) >= 0);
    CHECK(ppfclose(file) == 0);
    file = ppfopen("real", "a+b");
    CHECK(ppfputs("!", file) >= 0);
    CHECK(ppfseeko(file, 0, SEEK_SET) == 0);
    char *line = NULL;
    size_t room = 0;
    CHECK(ppgetline(&line, &room, file) == 10);
    CHECK(same(line, "ONE 2 3.5\n"));
    CHECK(reads(file, "four!"));
    free(line);
    FAILS(ppfopen("real", "wx"), NULL, EEXIST);
    CHECK(holds("real", "ONE 2 3.5\nfour!"));
    CHECK(ppfclose(ppfopen("fresh", "wbx")) == 0);
    CHECK(holds("fresh", ""));
}

static int call_with_list(int (*call)(ppFile *, const char *, va_list), ppFile *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int result = call(file, format, arguments);
    va_end(arguments);
    return result;
}

static void arguments_can_come_as_a_list(void) {
    char word[16] = "";
    ppFile *file = ppfopen("listed", "wb");
    CHECK(call_with_list(ppvfprintf, file, "%s", ppf_version()) == (int)strlen(ppf_version()));
    CHECK(ppfreopen("data/a", "rb", file) == file);
    CHECK(call_with_list(ppvfscanf, file, "%15s", word) == 1);
    CHECK(same(word, "first"));
    CHECK(ppfclose(file) == 0);
    HOLDS("listed", ppf_version());
}

static void bad_arguments_are_errors(void) {
    char byte;
    char *volatile no_text = NULL; /* hidden from the compiler, which would warn */
    ppStat status;
    ppFile *file = ppfopen("data/a", "rb");
    FAILS(ppfopen(NULL, "r"), NULL, EINVAL);
    FAILS(ppfopen("data/a", NULL), NULL, EINVAL);
    FAILS(ppfopen("data/a", ""), NULL, EINVAL);
    FAILS(ppfopen("data/a", "z"), NULL, EINVAL);
    FAILS(ppfopen("", "r"), NULL, ENOENT);
    FAILS(ppfreopen("data/a", "r", NULL), NULL, EINVAL);
    FAILS(ppfclose(NULL), EOF, EINVAL);
    FAILS(ppfread(&byte, 1, 1, NULL), 0, EINVAL);
    FAILS(ppfread(no_text, 1, 1, file), 0, EINVAL);
    FAILS(ppfread(&byte, SIZE_MAX, 2, file), 0, EOVERFLOW);
    FAILS(ppfwrite(&byte, 1, 1, NULL), 0, EINVAL);
    FAILS(ppfgetc(NULL), EOF, EINVAL);
    FAILS(ppfgetc_unlocked(NULL), EOF, EINVAL);
    FAILS(ppungetc('a', NULL), EOF, EINVAL);
    FAILS(ppfgets(NULL, 9, file), NULL, EINVAL);
    FAILS(ppgetline(NULL, NULL, file), -1, EINVAL);
    FAILS(ppfputs(NULL, file), EOF, EINVAL);
    FAILS(ppfscanf(NULL, "%c", &byte), EOF, EINVAL);
    FAILS(ppfprintf(file, no_text, 1), EOF, EINVAL);
    FAILS(ppfseek(NULL, 0, SEEK_SET), -1, EINVAL);
    FAILS(ppfseek(file, 0, 99), -1, EINVAL);
    FAILS(ppfseeko(file, INT64_MAX, SEEK_END), -1, EINVAL);
    SAYS("data/a");
    FAILS(ppftell(NULL), -1, EINVAL);
    FAILS(ppfgetpos(file, NULL), -1, EINVAL);
    FAILS(ppfsetpos(file, NULL), -1, EINVAL);
    FAILS(ppstat(NULL, &status), -1, EINVAL);
    FAILS(ppstat("data/a", NULL), -1, EINVAL);
    FAILS(ppaccess(NULL, F_OK), -1, EINVAL);
    FAILS(ppopendir(NULL), NULL, EINVAL);
    FAILS(ppreaddir(NULL), NULL, EINVAL);
    FAILS(ppclosedir(NULL), -1, EINVAL);
    FAILS(ppf_mount(NULL, "x"), -1, EINVAL);
    FAILS(ppf_open_stdio(NULL, "r"), NULL, EINVAL);
    FAILS(res_lookup(NULL, "x", NULL), -1, EINVAL);
    FAILS(ppf_length(NULL), -1, EINVAL);
    pprewind(NULL);
    ppclearerr(NULL);
    ppflockfile(NULL);
    ppfunlockfile(NULL);
    ppf_unload(NULL);
    res_set_close(NULL);
    CHECK(ppsetvbuf(file, NULL, _IONBF, 0) == 0);
    CHECK(ppsetvbuf(file, NULL, 99, 0) != 0);
    CHECK(ppfgets(&byte, 1, file) == &byte);
    CHECK(byte == 0);
    CHECK(ppfgets(&byte, 0, file) == NULL);
    CHECK(reads(file, "first"));
}

int ppf_internal_panic(void);

static void a_panic_is_a_quiet_failure(void) {
    FAILS(ppf_internal_panic(), -1, EIO);
    SAYS("internal error");
}

static void many_bytes_can_be_pushed_back(void) {
    ppFile *file = ppfopen("data/a", "rb");
    CHECK(ppfgetc(file) == 'f');
    CHECK(ppfgetc(file) == 'i');
    CHECK(ppungetc('I', file) == 'I');
    CHECK(ppungetc(256 + 'F', file) == 'F');
    CHECK(ppftell(file) == 0);
    CHECK(ppungetc('>', file) == '>');
    CHECK(reads(file, ">FIrst"));
}

static void reopening_crosses_between_real_and_packed(void) {
    ppFile *file = ppfopen("data/a", "rb");
    CHECK(ppfgetc(file) == 'f');
    CHECK(ppfreopen("data/b", "rb", file) == file);
    CHECK(ppfgetc(file) == 's');
    CHECK(ppfreopen(NULL, "rb", file) == file);
    CHECK(ppfgetc(file) == 's');
    CHECK(ppfreopen("out", "wb", file) == file);
    CHECK(ppfputs("written", file) >= 0);
    CHECK(ppfreopen("out", "rb", file) == file);
    CHECK(ppfgetc(file) == 'w');
    CHECK(ppfreopen("data/a", "rb", file) == file);
    CHECK(ppfgetc(file) == 'f');
    FAILS(ppfreopen("data/absent", "rb", file), NULL, ENOENT);
    FAILS(ppfgetc(file), EOF, EBADF);
    CHECK(ppfclose(file) == 0);
}

static void the_length_leaves_the_stream_as_it_is(const char *path) {
    ppFile *file = ppfopen(path, "rb");
    CHECK(ppfgetc(file) == 'f');
    CHECK(ppf_length(file) == 5);
    CHECK(ppftell(file) == 1);
    while (ppfgetc(file) != EOF) continue;
    CHECK(ppf_length(file) == 5);
    CHECK(ppfeof(file));
    CHECK(ppfclose(file) == 0);
}

static void the_length_counts_what_is_not_flushed(void) {
    ppFile *file = ppfopen("growing", "wb");
    CHECK(ppfputs("first", file) >= 0);
    CHECK(ppf_length(file) == 5);
    CHECK(ppfclose(file) == 0);
#ifndef _WIN32
    file = ppfopen("/dev/null", "rb");
    FAILS(ppf_length(file), -1, ESPIPE);
    CHECK(ppfreopen("data", "rb", file) == file);
    FAILS(ppf_length(file), -1, EISDIR);
    CHECK(ppfclose(file) == 0);
#endif
}

/* Windows translates line ends and stops at Ctrl-Z; the others do neither. */
static void text_mode_is_the_c_runtimes(void) {
    char theirs[64], ours[64], bridged[64];
    put("text/lines", "a\r\nb\rc\r\n\r\nd\x1a" "e");
    pack("texts.tre", "text", PPF_PACK_DEFAULT);
    FILE *loose = fopen("text/lines", "r");
    FILE *bridge = ppf_open_stdio("texts/lines", "r");
    ppFile *packed = ppfopen("texts/lines", "r");
    size_t size = fread(theirs, 1, sizeof theirs, loose);
    CHECK(ppfread(ours, 1, sizeof ours, packed) == size);
    CHECK(memcmp(theirs, ours, size) == 0);
    CHECK(ppfeof(packed));
    CHECK(fread(bridged, 1, sizeof bridged, bridge) == size);
    CHECK(memcmp(theirs, bridged, size) == 0);
    CHECK(fclose(loose) == 0);
    CHECK(fclose(bridge) == 0);
    CHECK(ppfclose(packed) == 0);
}

static void names_are_utf8(void) {
    CHECK(mkdir("names", 0777) == 0);
    ppFile *file = ppfopen("names/\xe6\x97\xa5\xc3\xbc.txt", "wb");
    CHECK(file);
    CHECK(ppfputs("day", file) >= 0);
    CHECK(ppfclose(file) == 0);
    pack("\xd0\xb6.tre", "names", PPF_PACK_DEFAULT);
    HOLDS("\xd0\xb6/\xe6\x97\xa5\xc3\xbc.txt", "day");
    CHECK(lists("names", ". .. \xe6\x97\xa5\xc3\xbc.txt"));
}

static void members_pass_4_gib(const char *path) {
    const int64_t last = ((int64_t)4 << 30) + 5;
    char text[4] = "";
    ppStat status;
    fpos_t position;
    ppFile *file = ppfopen(path, "rb");
    CHECK(ppstat(path, &status) == 0);
    CHECK(status.size == last + 3);
    CHECK(ppfseeko(file, 0, SEEK_END) == 0);
    CHECK(ppftello(file) == last + 3);
    CHECK(ppfseek(file, -3, SEEK_CUR) == 0);
    CHECK(ppfgetpos(file, &position) == 0);
    CHECK(ppfread(text, 1, 4, file) == 3);
    CHECK(same(text, "end"));
    if (sizeof(long) == 4) FAILS(ppftell(file), -1, EOVERFLOW);
    CHECK(ppfseeko(file, 5, SEEK_SET) == 0);
    CHECK(ppfgetc(file) == 0);
    CHECK(ppfsetpos(file, &position) == 0);
    CHECK(reads(file, "end"));
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    make_archive("data.tre", "a", "first", "b", "second", NULL);
    real_files_take_every_mode();
    arguments_can_come_as_a_list();
    bad_arguments_are_errors();
    a_panic_is_a_quiet_failure();
    many_bytes_can_be_pushed_back();
    reopening_crosses_between_real_and_packed();
    the_length_counts_what_is_not_flushed();
    the_length_leaves_the_stream_as_it_is("growing");
    the_length_leaves_the_stream_as_it_is("data/a");
    text_mode_is_the_c_runtimes();
    names_are_utf8();
    members_pass_4_gib(fixture(argv, "large/zeros"));
    return 0;
}

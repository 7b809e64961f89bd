/* Random calls on a loose file through libc and on a member through ppfile must agree in every result, flag and errno.
 * With BRIDGE, the member is a FILE from ppf_open_stdio. */
/* test-flags: -UBRIDGE */
/* test-flags: -DBRIDGE */
#include "make_zip.h"

#ifdef BRIDGE
typedef FILE Stream;
#define OPEN ppf_open_stdio
#define OURS(call) call
#define GETC_UNLOCKED getc
#else
typedef ppFile Stream;
#define OPEN ppfopen
#define OURS(call) pp##call
#define GETC_UNLOCKED (ppfgetc_unlocked) /* the function, not the macro */
#endif

#ifdef _WIN32
enum { ON_WINDOWS = 1 };
#else
enum { ON_WINDOWS = 0 };
#endif

#if defined __linux__ && !defined __GLIBC__
enum { ON_MUSL = 1 };
#else
enum { ON_MUSL = 0 };
#endif

#define COUNT(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))

/* A stream that has not been read yet has states of its own, so there are also many short runs. */
enum { STEPS = 400, SEEDS = 4, SHORT_STEPS = 6, SHORT_RUNS = 1500 };

static FILE *theirs;
static Stream *ours;
static long file_size;
static uint64_t random_state;
/* C leaves most calls unspecified while a byte that was not in the file is pushed back. */
static int has_pushed_back;

/* For the message of a failure. */
static char our_path[64];
static unsigned seed, step;

static void compare(const char *call, long got, int our_errno, long expected, int their_errno) {
    if (got == expected && our_errno == their_errno) return;
    printf("%s, seed %u, step %u: %s gave %ld (errno %d), not %ld (errno %d)\n", our_path, seed, step, call, got, our_errno,
           expected, their_errno);
    exit(1);
}

/* Both calls give the same result and leave the same errno. */
#define AGREE(their_call, our_call)                             \
    do {                                                        \
        errno = 0;                                              \
        long expected = (long)(their_call);                     \
        int their_errno = errno;                                \
        errno = 0;                                              \
        long got = (long)(our_call);                            \
        compare(#our_call, got, errno, expected, their_errno);  \
    } while (0)

static uint32_t below(uint32_t limit) { return random_below(&random_state, limit); }

/* Mostly near a block's edge or an end of the file. */
static long random_offset(void) {
    long nudge = (long)below(9) - 4;
    switch (below(4)) {
    case 0: return nudge;
    case 1: return file_size + nudge;
    case 2: return (long)below((uint32_t)file_size / 4096 + 2) * 4096 + nudge;
    default: return (long)below((uint32_t)file_size + 100);
    }
}

static void read_some(void) {
    static unsigned char their_bytes[300000], our_bytes[300000];
    static const uint32_t limits[] = {3, 40, 5000, 70000, 300000};
    size_t size = below(3) ? 1 : below(9);
    size_t count = below(limits[below(COUNT(limits))]) / (size ? size : 1);
    size_t elements = 0;
    AGREE(elements = fread(their_bytes, size, count, theirs), OURS(fread)(our_bytes, size, count, ours));
    CHECK(memcmp(their_bytes, our_bytes, elements * size) == 0);
    if (size && count) has_pushed_back = 0;
}

static void read_byte(void) {
    AGREE(fgetc(theirs), OURS(fgetc)(ours));
    has_pushed_back = 0;
}

static void read_byte_unlocked(void) {
    AGREE(fgetc(theirs), GETC_UNLOCKED(ours));
    has_pushed_back = 0;
}

static void read_line(void) {
    char their_line[300] = "?", our_line[300] = "?";
    int size = 2 + (int)below(298);
    AGREE(fgets(their_line, size, theirs) != NULL, OURS(fgets)(our_line, size, ours) != NULL);
    CHECK(memcmp(their_line, our_line, sizeof our_line) == 0);
    has_pushed_back = 0;
}

static void read_allocated_line(void) {
#ifndef _WIN32
    char *their_line = NULL, *our_line = NULL;
    size_t their_room = 0, our_room = 0;
    long length = 0;
    /* After an error, getline reads nothing. */
    if (has_pushed_back) read_byte();
    AGREE(length = getline(&their_line, &their_room, theirs), OURS(getline)(&our_line, &our_room, ours));
    if (length >= 0) CHECK(memcmp(their_line, our_line, (size_t)length + 1) == 0);
    free(their_line);
    free(our_line);
#endif
}

static void scan(void) {
    static const char *formats[] = {"%79s %99[^\n]\n", "%99[a-m]%99s", " %3c%2c", "%*d %99s", "x%99s", "%*[^9]%99s"};
    const char *format = formats[below(COUNT(formats))];
    char their_words[2][100] = {"", ""}, our_words[2][100] = {"", ""};
    if (has_pushed_back) return;
    AGREE(fscanf(theirs, format, their_words[0], their_words[1]), OURS(fscanf)(ours, format, our_words[0], our_words[1]));
    CHECK(memcmp(their_words, our_words, sizeof our_words) == 0);
}

static void seek(void) {
    static const int whences[] = {SEEK_SET, SEEK_CUR, SEEK_END};
    const long origins[] = {0, ftell(theirs), file_size};
    long target = random_offset();
    uint32_t kind = below(COUNT(whences));
    /* On Windows even a seek that fails clears the flags. */
    if (target < 0 && (has_pushed_back || ON_WINDOWS)) return;
    /* glibc 2.36 can lose its place in a real file here. */
    if (has_pushed_back && whences[kind] == SEEK_CUR && target != origins[kind]) return;
    long offset = target - origins[kind];
    AGREE(fseek(theirs, offset, whences[kind]), OURS(fseek)(ours, offset, whences[kind]));
    has_pushed_back = 0;
}

static void push_back(void) {
    int byte = below(8) ? (int)below(256) : EOF;
    if (has_pushed_back || ftell(theirs) <= 0) return;
    if (ON_WINDOWS) {
        /* Its ftell is right only if a byte has just been read. */
        read_byte();
        if (feof(theirs)) return;
    }
    AGREE(ungetc(byte, theirs), OURS(ungetc)(byte, ours));
    has_pushed_back = byte != EOF;
}

static void clear_flags(void) {
    clearerr(theirs);
    OURS(clearerr)(ours);
}

static void return_to_a_position(void) {
    fpos_t their_position, our_position;
    AGREE(fgetpos(theirs, &their_position), OURS(fgetpos)(ours, &our_position));
    read_some();
    AGREE(fsetpos(theirs, &their_position), OURS(fsetpos)(ours, &our_position));
    /* Wine's fsetpos leaves the end-of-file flag set. */
    if (ON_WINDOWS) clear_flags();
    has_pushed_back = 0;
}

/* The Windows runtime loses its place after a write to, or a flush of, a stream that is being read. musl refuses
 * the write without setting errno, where POSIX asks for EBADF. */
static void try_to_write(void) {
    if (has_pushed_back || ON_WINDOWS || ON_MUSL) return;
    switch (below(4)) {
    case 0: AGREE(fputc('x', theirs), OURS(fputc)('x', ours)); break;
    case 1: AGREE(fwrite("xy", 1, 2, theirs), OURS(fwrite)("xy", 1, 2, ours)); break;
    case 2: AGREE(fputs("xy", theirs), OURS(fputs)("xy", ours)); break;
    default: AGREE(fprintf(theirs, "%d", 1), OURS(fprintf)(ours, "%d", 1));
    }
}

static void flush(void) {
    if (has_pushed_back || ON_WINDOWS) return;
    AGREE(fflush(theirs), OURS(fflush)(ours));
}

static void one_step(void) {
    static void (*const actions[])(void) = {
        read_some, read_some, read_some, read_byte, read_byte, read_byte_unlocked,   read_line,   read_allocated_line, scan,
        seek,      seek,      seek,      push_back, flush,     return_to_a_position, clear_flags, try_to_write,
    };
    actions[below(COUNT(actions))]();
    if (below(100) == 0) {
        rewind(theirs);
        OURS(rewind)(ours);
        has_pushed_back = 0;
    }
    AGREE(ftell(theirs), OURS(ftell)(ours));
    AGREE(feof(theirs) != 0, OURS(feof)(ours) != 0);
    AGREE(ferror(theirs) != 0, OURS(ferror)(ours) != 0);
}

static void run(const char *dir, unsigned steps) {
    snprintf(our_path, sizeof our_path, "%s/file", dir);
    theirs = fopen("loose/file", "rb");
    ours = OPEN(our_path, "rb");
    CHECK(theirs);
    CHECK(ours);
    random_state = ++seed;
    has_pushed_back = 0;
    /* A buffer of the program's own changes how the C library seeks. */
    if (seed % SEEDS == 0) {
        static char buffer[4096];
        CHECK(OURS(setvbuf)(ours, buffer, _IOFBF, sizeof buffer) == 0);
    }
    for (step = 0; step < steps; step++) one_step();
    AGREE(fclose(theirs), OURS(fclose)(ours));
}

/* Words, numbers and lines, with stretches of noise that stay stored. */
static void put_sample(const char *path, long size) {
    static const char letters[] = "abcdefghijklmnopqrstuvwx   \n\n0123456789";
    unsigned char *bytes = malloc((size_t)size + 1);
    uint64_t state = 7;
    for (long at = 0; at < size; at++) {
        int is_noise = at / 50000 % 5 == 4;
        bytes[at] = is_noise ? random_below(&state, 256) : (uint32_t)letters[random_below(&state, sizeof letters - 1)];
    }
    put_bytes(path, bytes, (size_t)size);
    free(bytes);
}

int main(void) {
    /* The last is too large for a ZIP member to be decoded as a whole. */
    static const long sizes[] = {0, 1, 700, 32768, 140000, (2 << 20) + 70001};
    static const char *dirs[] = {"zstd", "stored", "lz4", "zip_stored", "zip_deflated", "loose"};
    for (uint32_t i = 0; i < COUNT(sizes); i++) {
        file_size = sizes[i];
        put_sample("loose/file", file_size);
        pack("zstd.tre", "loose", PPF_PACK_DEFAULT);
        pack("stored.tre", "loose", PPF_PACK_STORE);
        pack("lz4.tre", "loose", PPF_PACK_FAST);
        make_zip("zip_stored.zip", "file", "loose/file", ZIP_STORED);
        make_zip("zip_deflated.zip", "file", "loose/file", ZIP_DEFLATED);
        for (uint32_t turn = 0; turn < COUNT(dirs) * SEEDS; turn++) run(dirs[turn / SEEDS], STEPS);
        for (uint32_t turn = 0; turn < SHORT_RUNS && file_size == 700; turn++) run("stored", SHORT_STEPS);
    }
    return 0;
}

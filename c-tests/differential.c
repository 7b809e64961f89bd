/* Random calls on a loose file through libc and on a member through ppfile must agree in every result, flag and errno. */
#include "check.h"

enum { LARGE = (1 << 20) + 70001, STEPS = 400 };

struct pair {
    FILE *theirs;
    ppFile *ours;
    uint64_t random;
    long size;
    /* C leaves most calls unspecified while a byte that was not in the file is pushed back. */
    int pushed;
};

static const char *context;
static unsigned seed, step, action;

/* Both calls give the same result and leave the same errno. */
#define AGREE(type, their_call, our_call)                                                                      \
    do {                                                                                                       \
        errno = 0;                                                                                             \
        type expected = (their_call);                                                                          \
        int their_errno = errno;                                                                               \
        errno = 0;                                                                                             \
        type got = (our_call);                                                                                 \
        if (got != expected || errno != their_errno) {                                                         \
            printf("%s, seed %u, step %u, action %u: %s gave %ld (errno %d), not %ld (errno %d)\n", context, seed, step,  \
                   action, #our_call, (long)got, errno, (long)expected, their_errno);                                  \
            exit(1);                                                                                           \
        }                                                                                                      \
    } while (0)

static uint32_t below(struct pair *pair, uint32_t limit) { return random_below(&pair->random, limit); }

/* Mostly near a block's edge or an end of the file. */
static long offset_in(struct pair *pair) {
    long nudge = (long)below(pair, 9) - 4;
    switch (below(pair, 4)) {
    case 0: return nudge;
    case 1: return pair->size + nudge;
    case 2: return (long)below(pair, (uint32_t)pair->size / 4096 + 2) * 4096 + nudge;
    default: return (long)below(pair, (uint32_t)pair->size + 100);
    }
}

static void read_some(struct pair *pair) {
    static unsigned char theirs[300000], ours[300000];
    static const uint32_t limits[] = {3, 40, 5000, 70000, 300000};
    size_t size = below(pair, 3) ? 1 : below(pair, 9), count = below(pair, limits[below(pair, 5)]) / (size ? size : 1), whole = 0;
    AGREE(size_t, whole = fread(theirs, size, count, pair->theirs), ppfread(ours, size, count, pair->ours));
    CHECK(memcmp(theirs, ours, whole * size) == 0);
    if (size && count) pair->pushed = 0;
}

static void read_line(struct pair *pair) {
    char theirs[300] = "?", ours[300] = "?";
    int size = 2 + (int)below(pair, 298);
    AGREE(int, !fgets(theirs, size, pair->theirs), !ppfgets(ours, size, pair->ours));
    CHECK(memcmp(theirs, ours, sizeof ours) == 0);
#ifndef _WIN32
    char *their_line = NULL, *our_line = NULL;
    size_t their_room = 0, our_room = 0;
    long length = 0;
    AGREE(long, length = getline(&their_line, &their_room, pair->theirs), ppgetline(&our_line, &our_room, pair->ours));
    CHECK(length < 0 || memcmp(their_line, our_line, (size_t)length + 1) == 0);
    free(their_line);
    free(our_line);
#endif
    pair->pushed = 0;
}

static void scan(struct pair *pair) {
    static const char *formats[] = {"%79s %99[^\n]\n", "%99[a-m]%99s", " %3c%2c", "%*d %99s", "x%99s", "%*[^9]%99s"};
    const char *format = formats[below(pair, 6)];
    char theirs[2][100] = {"", ""}, ours[2][100] = {"", ""};
    AGREE(int, fscanf(pair->theirs, format, theirs[0], theirs[1]), ppfscanf(pair->ours, format, ours[0], ours[1]));
    CHECK(memcmp(theirs, ours, sizeof ours) == 0);
}

static void seek(struct pair *pair) {
    long target = offset_in(pair), here = ftell(pair->theirs);
    int whence = (int[]){SEEK_SET, SEEK_CUR, SEEK_END}[below(pair, 3)];
    long offset = target - (whence == SEEK_CUR ? here : whence == SEEK_END ? pair->size : 0);
#ifdef _WIN32
    if (target < 0) return; /* which clears the flags there */
#endif
    if (target < 0 && pair->pushed) return;
    AGREE(int, fseek(pair->theirs, offset, whence), ppfseek(pair->ours, offset, whence));
    pair->pushed = 0;
}

static void push_back(struct pair *pair) {
    int byte = below(pair, 8) ? (int)below(pair, 256) : EOF;
    if (pair->pushed || ftell(pair->theirs) <= 0) return;
#ifdef _WIN32 /* whose ftell is right only if a byte has just been read */
    AGREE(int, fgetc(pair->theirs), ppfgetc(pair->ours));
    if (feof(pair->theirs)) return;
#endif
    AGREE(int, ungetc(byte, pair->theirs), ppungetc(byte, pair->ours));
    pair->pushed = byte != EOF;
}

static void write_to(struct pair *pair) {
    switch (below(pair, 4)) {
    case 0: AGREE(int, fputc('x', pair->theirs), ppfputc('x', pair->ours)); break;
    case 1: AGREE(size_t, fwrite("xy", 1, 2, pair->theirs), ppfwrite("xy", 1, 2, pair->ours)); break;
    case 2: AGREE(int, fputs("xy", pair->theirs), ppfputs("xy", pair->ours)); break;
    default: AGREE(int, fprintf(pair->theirs, "%d", 1), ppfprintf(pair->ours, "%d", 1));
    }
}

static void return_to_a_position(struct pair *pair) {
    fpos_t theirs, ours;
    AGREE(int, fgetpos(pair->theirs, &theirs), ppfgetpos(pair->ours, &ours));
    read_some(pair);
    AGREE(int, fsetpos(pair->theirs, &theirs), ppfsetpos(pair->ours, &ours));
#ifdef _WIN32
    clearerr(pair->theirs), ppclearerr(pair->ours); /* Wine's fsetpos leaves the end-of-file flag set */
#endif
    pair->pushed = 0;
}

static void one_step(struct pair *pair) {
    switch (action = below(pair, 16)) {
    case 0: case 1: case 2: read_some(pair); break;
    case 3: case 4: AGREE(int, fgetc(pair->theirs), ppfgetc(pair->ours)); pair->pushed = 0; break;
    case 5: AGREE(int, fgetc(pair->theirs), (ppfgetc_unlocked)(pair->ours)); pair->pushed = 0; break;
    case 6: read_line(pair); break;
    case 7: case 8: case 9: seek(pair); break;
    case 10: push_back(pair); break;
    case 11: return_to_a_position(pair); break;
    case 12: if (!pair->pushed) scan(pair); break;
    case 13: clearerr(pair->theirs), ppclearerr(pair->ours); break;
#ifndef _WIN32 /* whose runtime loses its place after these */
    case 14: if (!pair->pushed) write_to(pair); break;
    default: if (!pair->pushed) AGREE(int, fflush(pair->theirs), ppfflush(pair->ours));
#else
    default: (void)write_to;
#endif
    }
    if (!below(pair, 100)) rewind(pair->theirs), pprewind(pair->ours), pair->pushed = 0;
    AGREE(long, ftell(pair->theirs), ppftell(pair->ours));
    AGREE(int, !feof(pair->theirs), !ppfeof(pair->ours));
    AGREE(int, !ferror(pair->theirs), !ppferror(pair->ours));
}

/* Words, numbers and lines, with stretches of noise that stay stored. */
static void put_sample(const char *path, long size) {
    static const char letters[] = "abcdefghijklmnopqrstuvwx   \n\n0123456789";
    unsigned char *bytes = malloc((size_t)size + 1);
    uint64_t state = 7;
    for (long at = 0; at < size; at++)
        bytes[at] = at / 50000 % 5 == 4 ? random_below(&state, 256) : (uint32_t)letters[random_below(&state, sizeof letters - 1)];
    put_bytes(path, bytes, (size_t)size);
    free(bytes);
}

int main(void) {
    static const long sizes[] = {0, 1, 700, 32768, 140000, LARGE};
    static const char *archives[] = {"zstd", "stored", "lz4"};
    char loose[32], packed[32];
    for (int i = 0; i < 6; i++) {
        snprintf(loose, sizeof loose, "loose/%d", i);
        put_sample(loose, sizes[i]);
    }
    pack("zstd.tre", "loose", PPF_PACK_DEFAULT);
    pack("stored.tre", "loose", PPF_PACK_STORE);
    pack("lz4.tre", "loose", PPF_PACK_FAST);
    for (seed = 0; seed < 144; seed++) {
        snprintf(loose, sizeof loose, "loose/%u", seed % 6);
        /* The last quarter reads the real file through ppfile too. */
        snprintf(packed, sizeof packed, "%s/%u", seed < 108 ? archives[seed / 6 % 3] : "loose", seed % 6);
        struct pair pair = {fopen(loose, "rb"), ppfopen(packed, "rb"), seed, sizes[seed % 6], 0};
        context = packed;
        CHECK(pair.theirs && pair.ours);
        for (step = 0; step < STEPS; step++) one_step(&pair);
        AGREE(int, fclose(pair.theirs), ppfclose(pair.ours));
    }
    return 0;
}

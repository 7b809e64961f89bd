/* A client of the DLL in MSVC's style, run beside the demo's data.tre. It shares errno, FILE and the heap with it.
 * Microsoft's start-up code is not at hand, so the program starts at `start`. */
#include <errno.h>
#include <ppfile.h>
#include <stdlib.h>
#include <string.h>

static void check(int condition, int line) {
    if (!condition) exit(line);
}
#define CHECK(condition) check((condition) != 0, __LINE__)

void start(void) {
    const char *path = "data/rooms/cellar.txt";
    const char *expected = "It is dark down here.\n";

    errno = 0;
    CHECK(ppfopen("data/absent", "rb") == NULL);
    CHECK(errno == ENOENT);

    char bytes[80];
    FILE *file = ppf_open_stdio(path, "rb");
    CHECK(file != NULL);
    CHECK(fread(bytes, 1, sizeof bytes, file) == strlen(expected));
    CHECK(memcmp(bytes, expected, strlen(expected)) == 0);
    CHECK(fclose(file) == 0);

    char *line = NULL;
    size_t capacity = 0;
    ppFile *stream = ppfopen(path, "rb");
    CHECK(ppgetline(&line, &capacity, stream) > 0);
    CHECK(strcmp(line, expected) == 0);
    free(line);

    pprewind(stream);
    CHECK(ppfscanf(stream, "It is %79s", bytes) == 1);
    CHECK(strcmp(bytes, "dark") == 0);
    CHECK(ppfclose(stream) == 0);

    ppStat status;
    CHECK(ppstat(path, &status) == 0);
    CHECK(status.size == (int64_t)strlen(expected));
    exit(0);
}

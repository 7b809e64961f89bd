/* A program that knows nothing of ppfile. It exits 0 if it can see the demo game in data/. */
#define _POSIX_C_SOURCE 200809L
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static int fail(const char *call) {
    perror(call);
    return 1;
}

int main(void) {
    const char *path = "data/rooms/cellar.txt";
    const char *expected = "It is dark down here.\n";
    char line[80];

    FILE *file = fopen(path, "rb");
    if (!file) return fail("fopen");
    if (!fgets(line, sizeof line, file) || strcmp(line, expected) != 0) return fail("fgets");
    fclose(file);

    struct stat status;
    if (stat(path, &status) != 0 || (size_t)status.st_size != strlen(expected)) return fail("stat");

    DIR *rooms = opendir("data/rooms");
    if (!rooms) return fail("opendir");
    int found = 0;
    for (struct dirent *entry; (entry = readdir(rooms));) found += strcmp(entry->d_name, "cellar.txt") == 0;
    closedir(rooms);
    return found == 1 ? 0 : fail("readdir");
}

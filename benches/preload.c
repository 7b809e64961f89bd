/* Loads each file that is named, as a game would that knows nothing of ppfile. */
#include <stdio.h>
#include <stdlib.h>

static int load(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0) return -1;
    size_t size = (size_t)ftell(file);
    rewind(file);
    char *bytes = malloc(size + 1);
    size_t loaded = fread(bytes, 1, size, file);
    free(bytes);
    fclose(file);
    return loaded == size ? 0 : -1;
}

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        if (load(paths[i]) != 0) {
            perror(paths[i]);
            return 1;
        }
    }
    return 0;
}

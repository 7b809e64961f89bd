/* Extracts an archive into the working directory, as PhysicsFS lists and reads it.
 * usage: physfs_extract ARCHIVE */
#include <physfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void check(int has_worked, const char *path) {
    if (has_worked) return;
    fprintf(stderr, "%s: %s\n", path, PHYSFS_getErrorByCode(PHYSFS_getLastErrorCode()));
    exit(1);
}

static void extract_file(const char *path, PHYSFS_sint64 size) {
    FILE *out = fopen(path, "wb");
    check(out != NULL, path);
    /* PhysicsFS cannot open an empty file of a 7z. */
    if (size > 0) {
        PHYSFS_File *file = PHYSFS_openRead(path);
        char *bytes = malloc(size);
        check(file && bytes, path);
        check(PHYSFS_readBytes(file, bytes, size) == size, path);
        check(fwrite(bytes, size, 1, out) == 1, path);
        free(bytes);
        PHYSFS_close(file);
    }
    check(fclose(out) == 0, path);
}

static void extract(const char *path) {
    PHYSFS_Stat status;
    check(PHYSFS_stat(path, &status), path);
    if (status.filetype != PHYSFS_FILETYPE_DIRECTORY) {
        extract_file(path, status.filesize);
        return;
    }
    check(mkdir(path, 0777) == 0, path);
    char **names = PHYSFS_enumerateFiles(path);
    for (char **name = names; *name; name++) {
        char child[4096];
        snprintf(child, sizeof child, "%s/%s", path, *name);
        /* PhysicsFS lists a name with a backslash, such as Doom's VILE\1, but refuses to look it up. */
        if (PHYSFS_exists(child)) extract(child);
    }
    PHYSFS_freeList(names);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    check(PHYSFS_init(argv[0]), "PhysicsFS");
    check(PHYSFS_mount(argv[1], "theirs", 1), argv[1]);
    extract("theirs");
    return 0;
}

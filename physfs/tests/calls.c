/* Makes random calls and prints their answers, so that two libraries can be compared.
 * usage: calls SEED COUNT, in a directory that fixtures.py has filled. */
#include "program_io.h"
#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])
#define PICK(array) (array)[below(COUNT(array))]

static unsigned long long random_state;

static unsigned below(unsigned limit) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(random_state >> 33) % limit;
}

static const char *const mountable[] = {
    "one",      "two/",    "saves",     "stored.zip",  "deflated.dat", "locked.zip", "flat.grp",
    "deep.pak", "own.toy", "own.other", "damaged.toy", "plain.txt",    "absent",     "one/d/link",
    "flat.wad", "flat.hog", "flat.mvl", "flat.vdf",    "deep.slb",     "solid.7z",   "joliet.iso", "plain.iso",
};
static const char *const handed_over[] = {"first.zip", "second.toy", "third"};
static const char *const points[] = {NULL, "", "/", "/", "m", "/m/n/", "d", "m//n", "../m", "c:"};
static const char *const paths[] = {
    "",      "/",     "a",      "a",        "b.txt",    "B.TXT",         "empty",        "big",       "big",
    "d",     "d/",    "d/a",    "d/b.txt",  "d/e",      "d/e/a",         "d/e/big",      "e",         "e/a",
    "e/a/a", "m",     "m/a",    "m/n",      "m/n/a",    "m/n/d",         "m/big",        "m/d/a",     "é",
    "/a",    "//d//a", "a/",    "a/b",      "hollow",   "absent",        "absent/a",     "link",      "d/link",
    "d/link/a", "dangling", "m/link", "locked", "locked$sesame", "locked$wrong", "inner.zip", "new",  "new/deep/er",
    ".",     "..",    "./a",    "d/../a",   "d/.",      "d/./",          "c:a",          "d\\a",
    "D/E",   "D/B.TXT", "folder",
};

static struct {
    PHYSFS_File *file;
    int writes;
    int can_seek_to_end;
} slots[4];

static const char *shown(const char *text) { return text ? text : "NULL"; }

/* Ends a line with a call's result, and with the error code if the call has failed. */
static void answer(long long result, int has_failed) {
    PHYSFS_ErrorCode code = PHYSFS_getLastErrorCode();
    /* With nothing mounted, PhysicsFS fails to find a name without setting a code. */
    if (PHYSFS_isInit()) {
        char **mounts = PHYSFS_getSearchPath();
        if (code == PHYSFS_ERR_OK && !mounts[0]) code = PHYSFS_ERR_NOT_FOUND;
        PHYSFS_freeList(mounts);
    }
    printf(" = %lld", result);
    if (has_failed) printf(" error %d", code);
    putchar('\n');
}

static int status(int result) {
    answer(result != 0, result == 0);
    return result;
}

static void number(long long result) { answer(result, result < 0); }

static void text(const char *result) {
    printf(" %s", shown(result));
    status(result != NULL);
}

static void list(char **names) {
    for (char **name = names; name && *name; name++) printf(" %s", *name);
    status(names != NULL);
    PHYSFS_freeList(names);
}

static const char *some_name(void) { return below(4) ? PICK(mountable) : PICK(handed_over); }

static void mount_path(void) {
    const char *name = PICK(mountable);
    const char *point = PICK(points);
    int is_last = (int)below(2);
    printf("mount %s %s %d", name, shown(point), is_last);
    status(point ? PHYSFS_mount(name, point, is_last) : PHYSFS_addToSearchPath(name, is_last));
}

/* Mounts memory, a PHYSFS_Io or an open file. */
static void mount_handed_over(void) {
    static const char *const files[] = {"stored.zip", "deflated.dat", "own.toy", "plain.txt"};
    const char *name = PICK(handed_over);
    const char *point = PICK(points);
    const char *path = PICK(files);
    int is_last = (int)below(2);
    if (PHYSFS_getMountPoint(name)) return;

    char *block = malloc(4 << 20);
    FILE *real = fopen(path, "rb");
    size_t size = fread(block, 1, 4 << 20, real);
    fclose(real);
    unsigned way = below(3);
    printf("hand over %u %s as %s at %s", way, path, name, shown(point));
    if (way == 0) {
        if (status(PHYSFS_mountMemory(block, size, free, name, point, is_last))) return;
    } else if (way == 1) {
        PHYSFS_Io *io = memory_io(block, size);
        if (!status(PHYSFS_mountIo(io, name, point, is_last))) io->destroy(io);
    } else if (!PHYSFS_isDirectory("inner.zip")) {
        PHYSFS_File *file = PHYSFS_openRead("inner.zip");
        if (status(file != NULL) && !status(PHYSFS_mountHandle(file, name, point, is_last))) PHYSFS_close(file);
    }
    free(block);
}

static void unmount(void) {
    const char *name = some_name();
    printf("unmount %s", name);
    status(below(2) ? PHYSFS_unmount(name) : PHYSFS_removeFromSearchPath(name));
}

static void print_mount(void *data, const char *name) {
    (void)data;
    printf(" %s@%s", name, PHYSFS_getMountPoint(name));
}

static void show_mounts(void) {
    const char *name = some_name();
    printf("mounts");
    PHYSFS_getSearchPathCallback(print_mount, NULL);
    list(PHYSFS_getSearchPath());
    printf("point of %s", name);
    text(PHYSFS_getMountPoint(name));
}

static void change_settings(void) {
    static const char *const write_dirs[] = {"saves", "saves", "saves/", "saves/d", "absent", NULL};
    const char *dir = PICK(write_dirs);
    switch (below(5)) {
    case 0:
        PHYSFS_permitSymbolicLinks((int)below(2));
        printf("links %d\n", PHYSFS_symbolicLinksPermitted());
        break;
    case 1:
        printf("register");
        status(PHYSFS_registerArchiver(&toy_archiver));
        break;
    case 2:
        printf("deregister");
        status(PHYSFS_deregisterArchiver("toy"));
        break;
    default:
        printf("write dir %s", shown(dir));
        status(PHYSFS_setWriteDir(dir));
        printf("write dir is %s\n", shown(PHYSFS_getWriteDir()));
    }
}

static void examine(void) {
    const char *path = PICK(paths);
    PHYSFS_Stat stat;
    printf("real dir %s", path);
    text(PHYSFS_getRealDir(path));
    printf("exists %d directory %d link %d\n", PHYSFS_exists(path), PHYSFS_isDirectory(path),
           PHYSFS_isSymbolicLink(path));
    PHYSFS_getLastErrorCode();
    printf("stat %s", path);
    if (!status(PHYSFS_stat(path, &stat))) return;
    /* PhysicsFS gives a directory in a 7z archive the size -1. */
    if (stat.filetype == PHYSFS_FILETYPE_DIRECTORY && stat.filesize == -1) stat.filesize = 0;
    printf("type %d size %lld read-only %d\n", stat.filetype, stat.filesize, stat.readonly);
    /* The two runs write their files at different times. */
    int is_old = stat.modtime > 0 && stat.modtime <= 1000000000;
    if (stat.filetype == PHYSFS_FILETYPE_REGULAR && is_old) printf("modified %lld\n", PHYSFS_getLastModTime(path));
    if (stat.filetype == PHYSFS_FILETYPE_REGULAR && stat.readonly && stat.createtime <= 1000000000)
        printf("times %lld %lld %lld\n", stat.modtime, stat.createtime, stat.accesstime);
}

typedef struct {
    unsigned count, limit, digest;
    PHYSFS_EnumerateCallbackResult at_limit;
} Visit;

/* Calls back into the library. The digest does not depend on the order of the names, which is not specified. */
static PHYSFS_EnumerateCallbackResult visit_name(void *data, const char *dir, const char *name) {
    Visit *visit = data;
    char path[256];
    snprintf(path, sizeof path, "%s/%s", dir, name);
    unsigned hash = (unsigned)PHYSFS_isDirectory(path);
    for (const char *letter = path; *letter; letter++) hash = hash * 31 + (unsigned char)*letter;
    visit->digest += hash;
    return ++visit->count == visit->limit ? visit->at_limit : PHYSFS_ENUM_OK;
}

static void visit_every_name(void *data, const char *dir, const char *name) { visit_name(data, dir, name); }

static void enumerate(void) {
    static const char *const dirs[] = {"", "/", "d", "/d/", "m", "m/n", "m/d"};
    const char *dir = below(2) ? PICK(dirs) : PICK(paths);
    printf("names in %s", dir);
    list(PHYSFS_enumerateFiles(dir));

    Visit all = {0, 0, 0, PHYSFS_ENUM_OK};
    PHYSFS_enumerateFilesCallback(dir, visit_every_name, &all);
    printf("visited %u digest %u\n", all.count, all.digest);

    Visit some = {0, 1 + below(6), 0, PHYSFS_ENUM_STOP};
    if (below(2)) some.at_limit = PHYSFS_ENUM_ERROR;
    printf("enumerate");
    status(PHYSFS_enumerate(dir, visit_name, &some));
    printf("visited %u\n", some.count);
}

static void change_name(void) {
    const char *path = PICK(paths);
    if (below(2) && strcmp(path, "d/.") != 0) {
        printf("mkdir %s", path);
        /* Where a file is in the way, PhysicsFS fails without setting a code. */
        int result = PHYSFS_mkdir(path);
        PHYSFS_ErrorCode code = PHYSFS_getLastErrorCode();
        PHYSFS_setErrorCode(code == PHYSFS_ERR_DUPLICATE || code == PHYSFS_ERR_OK ? PHYSFS_ERR_NOT_FOUND : code);
        status(result);
    } else if (strspn(path, "/") < strlen(path)) {
        printf("delete %s", path);
        status(PHYSFS_delete(path));
    }
}

/* PhysicsFS refuses a seek to the very end of a member in these formats. */
static int can_seek_to_end_of(const char *path) {
    const char *mount = PHYSFS_getRealDir(path);
    const char *suffix = mount ? strrchr(mount, '.') : NULL;
    return !suffix || !strstr(".grp .pak .wad .hog .mvl .slb .vdf .iso", suffix);
}

static void open_or_close(void) {
    unsigned slot = below(COUNT(slots));
    if (slots[slot].file) {
        printf("close %u", slot);
        status(PHYSFS_close(slots[slot].file));
        slots[slot].file = NULL;
        return;
    }
    const char *path = PICK(paths);
    unsigned way = below(6);
    slots[slot].writes = way < 2;
    slots[slot].file = way == 0 ? PHYSFS_openWrite(path) : way == 1 ? PHYSFS_openAppend(path) : PHYSFS_openRead(path);
    printf("open %u way %u %s", slot, way, path);
    status(slots[slot].file != NULL);
    slots[slot].can_seek_to_end = slots[slot].writes || can_seek_to_end_of(path);
}

static void read_bytes(PHYSFS_File *file, unsigned length) {
    static unsigned char buffer[400000];
    unsigned size = below(3) ? 1 : 3;
    printf("read %u of %u", length / size, size);
    PHYSFS_sint64 count =
        size == 1 ? PHYSFS_readBytes(file, buffer, length) : PHYSFS_read(file, buffer, size, length / size);
    unsigned digest = 0;
    for (PHYSFS_sint64 at = 0; at < count * size; at++) digest = digest * 31 + buffer[at];
    printf(" digest %u", digest);
    number(count);
}

static void use_integers(PHYSFS_File *file) {
    PHYSFS_uint16 small = 0;
    PHYSFS_sint32 medium = 0;
    PHYSFS_uint64 large = 0;
    printf("integers %d", PHYSFS_readUBE16(file, &small));
    printf(" %d", PHYSFS_readSLE32(file, &medium));
    printf(" %d", PHYSFS_readUBE64(file, &large));
    printf(" %u %d %llu", small, medium, large);
    printf(" %d", PHYSFS_writeSBE32(file, -2));
    printf(" %d\n", PHYSFS_writeULE16(file, 0x1234));
}

static void use_file(void) {
    static const unsigned lengths[] = {0, 1, 2, 7, 16, 50, 4096, 70000, 400000};
    unsigned slot = below(COUNT(slots));
    unsigned length = PICK(lengths);
    PHYSFS_File *file = slots[slot].file;
    if (!file) return;
    printf("file %u ", slot);
    switch (below(8)) {
    case 0:
        if (length == PHYSFS_fileLength(file) && !slots[slot].can_seek_to_end) break;
        printf("seek %u", length);
        /* After a seek that fails, PhysicsFS is wherever its buffer ended. */
        if (!status(PHYSFS_seek(file, length))) PHYSFS_seek(file, 0);
        break;
    case 1:
        printf("buffer %u", length);
        status(PHYSFS_setBuffer(file, length));
        break;
    case 2:
        printf("write %u", length % 27);
        number(PHYSFS_writeBytes(file, "abcdefghijklmnopqrstuvwxyz", length % 27));
        break;
    case 3:
        printf("flush");
        status(PHYSFS_flush(file));
        break;
    case 4:
        use_integers(file);
        break;
    default:
        read_bytes(file, length);
    }
    printf("at %lld of %lld, end %d\n", PHYSFS_tell(file), PHYSFS_fileLength(file), PHYSFS_eof(file));
}

static void restart(void) {
    if (below(10)) return;
    /* PhysicsFS closes a mounted file twice if it is still mounted, and drops what waits in a buffer. */
    for (unsigned slot = 0; slot < COUNT(slots); slot++) {
        if (slots[slot].file) PHYSFS_close(slots[slot].file);
        slots[slot].file = NULL;
    }
    for (unsigned round = 0; round < COUNT(handed_over); round++)
        for (unsigned name = 0; name < COUNT(handed_over); name++) PHYSFS_unmount(handed_over[name]);
    printf("deinit");
    status(PHYSFS_deinit());
    printf("initialised %d, %d objects left, init", PHYSFS_isInit(), live_objects);
    status(PHYSFS_init("calls"));
}

int main(int argc, char **argv) {
    static void (*const steps[])(void) = {
        mount_path, mount_path, mount_handed_over, unmount, unmount, show_mounts, change_settings, change_settings,
        examine, examine, examine, enumerate, enumerate, change_name, restart,
        open_or_close, open_or_close, open_or_close, open_or_close, open_or_close, open_or_close,
        use_file, use_file, use_file, use_file, use_file, use_file, use_file, use_file, use_file,
    };
    if (argc != 3 || !PHYSFS_init(argv[0])) return 2;
    random_state = strtoull(argv[1], NULL, 10);
    for (int left = atoi(argv[2]); left > 0; left--) {
        PHYSFS_getLastErrorCode();
        PICK(steps)();
    }
    return 0;
}

/* Prints the answers of the calls that need no random sequence, so that two libraries can be compared.
 * It runs in a directory that fixtures.py has filled, with HOME set to ".". */
#include <physfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHOW(call)                                                                          \
    do {                                                                                    \
        PHYSFS_getLastErrorCode();                                                          \
        int has_worked = (call) != 0;                                                       \
        printf("%s: %d error %d\n", #call, has_worked, has_worked ? 0 : PHYSFS_getLastErrorCode()); \
    } while (0)

static int live_blocks;

static int counted_init(void) { return puts("allocator starts") >= 0; }

static void counted_deinit(void) { puts("allocator ends"); }

static void *counted_realloc(void *block, PHYSFS_uint64 size) {
    live_blocks += block == NULL;
    return realloc(block, size);
}

static void *counted_malloc(PHYSFS_uint64 size) { return counted_realloc(NULL, size); }

static void counted_free(void *block) {
    live_blocks -= block != NULL;
    free(block);
}

static void print_list(char **names) {
    for (char **name = names; *name; name++) printf("%s ", *name);
    putchar('\n');
    PHYSFS_freeList(names);
}

static void print_bytes(const void *start, size_t count) {
    for (size_t at = 0; at < count; at++) printf("%02x", ((const unsigned char *)start)[at]);
    putchar('\n');
}

#define CONVERT(function, source, size)          \
    do {                                         \
        PHYSFS_uint32 target[12];                \
        memset(target, 0xee, sizeof target);     \
        function(source, (void *)target, size);  \
        printf("%s %u ", #function, size);       \
        print_bytes(target, sizeof target);      \
    } while (0)

static void convert_text(void) {
    static const char utf8[] = "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80z\x80\xef\xbf\xbf!";
    static const PHYSFS_uint16 utf16[] = {'a', 0xe9, 0x20ac, 'z', 0xdc00, 0xffff, 0};
    static const PHYSFS_uint16 ucs2[] = {'a', 0xe9, 0x20ac, 0xd800, 0xfffe, 0};
    static const PHYSFS_uint32 ucs4[] = {'a', 0xe9, 0x20ac, 0x1f600, 0x110000, 0xd800, 0};
    for (unsigned size = 1; size < 40; size++) {
        CONVERT(PHYSFS_utf8FromLatin1, "a\xe9\xffz", size);
        CONVERT(PHYSFS_utf8FromUcs2, ucs2, size);
        CONVERT(PHYSFS_utf8FromUcs4, ucs4, size);
        CONVERT(PHYSFS_utf8FromUtf16, utf16, size);
        if (size < 4) continue;
        CONVERT(PHYSFS_utf8ToUcs2, utf8, size);
        CONVERT(PHYSFS_utf8ToUcs4, utf8, size);
        CONVERT(PHYSFS_utf8ToUtf16, utf8, size);
    }
}

static void compare_text(void) {
    static const char *const words[] = {
        "", "a", "A", "ab", "B", "_", "Straße", "STRASSE", "É", "é", "ΣΑΣ", "σας",
    };
    for (size_t first = 0; first < sizeof words / sizeof *words; first++) {
        for (size_t second = 0; second < sizeof words / sizeof *words; second++) {
            PHYSFS_uint16 narrow[2][16];
            PHYSFS_uint32 wide[2][16];
            for (int side = 0; side < 2; side++) {
                PHYSFS_utf8ToUtf16(words[side ? second : first], narrow[side], sizeof narrow[side]);
                PHYSFS_utf8ToUcs4(words[side ? second : first], wide[side], sizeof wide[side]);
            }
            printf("%s %s: %d %d %d\n", words[first], words[second], PHYSFS_utf8stricmp(words[first], words[second]),
                   PHYSFS_utf16stricmp(narrow[0], narrow[1]), PHYSFS_ucs4stricmp(wide[0], wide[1]));
        }
    }
    /* Unicode has since added letters to later blocks. */
    for (PHYSFS_uint32 letter = 0; letter < 0x1000; letter++) {
        PHYSFS_uint32 folded[3];
        int count = PHYSFS_caseFold(letter, folded);
        printf("%x folds to ", letter);
        print_bytes(folded, (size_t)count * sizeof *folded);
    }
}

static void use_bad_arguments(void) {
    PHYSFS_Stat stat;
    PHYSFS_File *file = PHYSFS_openRead("a");
    SHOW(PHYSFS_readBytes(file, &stat, (PHYSFS_uint64)-1) + 1);
    SHOW(PHYSFS_readULE32(file, NULL));
    SHOW(PHYSFS_close(file));
    SHOW(PHYSFS_close(file));
    SHOW(PHYSFS_close(NULL));
    SHOW(PHYSFS_openRead(NULL));
    SHOW(PHYSFS_openWrite(NULL));
    SHOW(PHYSFS_mount(NULL, NULL, 0));
    SHOW(PHYSFS_mount("", NULL, 0));
    SHOW(PHYSFS_mountIo(NULL, "name", NULL, 0));
    SHOW(PHYSFS_mountMemory(NULL, 0, NULL, "name", NULL, 0));
    SHOW(PHYSFS_mountMemory("", 0, NULL, NULL, NULL, 0));
    SHOW(PHYSFS_mountHandle(NULL, "name", NULL, 0));
    SHOW(PHYSFS_unmount(NULL));
    SHOW(PHYSFS_stat(NULL, &stat));
    SHOW(PHYSFS_stat("a", NULL));
    SHOW(PHYSFS_enumerate("", NULL, NULL));
    SHOW(PHYSFS_mkdir(NULL));
    SHOW(PHYSFS_delete(NULL));
    SHOW(PHYSFS_getPrefDir("", "game"));
    SHOW(PHYSFS_registerArchiver(NULL));
    SHOW(PHYSFS_deregisterArchiver(NULL));
}

int main(int argc, char **argv) {
    PHYSFS_Allocator allocator = {counted_init, counted_deinit, counted_malloc, counted_realloc, counted_free};
    (void)argc;
    /* PhysicsFS crashes if it has to report an error before it has ever been initialised. */
    SHOW(PHYSFS_init(argv[0]));
    SHOW(PHYSFS_deinit());
    SHOW(PHYSFS_deinit());
    SHOW(PHYSFS_getAllocator());
    SHOW(PHYSFS_supportedArchiveTypes());
    SHOW(PHYSFS_getBaseDir());
    SHOW(PHYSFS_setAllocator(&allocator));
    SHOW(PHYSFS_init(argv[0]));
    SHOW(PHYSFS_init(argv[0]));
    SHOW(PHYSFS_setAllocator(NULL));
    SHOW(PHYSFS_getAllocator()->Free == counted_free);
    for (int index = 0; index < 10; index++) puts(PHYSFS_supportedArchiveTypes()[index]->extension);
    for (int code = 0; code < 32; code++) printf("%d", PHYSFS_getErrorByCode((PHYSFS_ErrorCode)code) != NULL);
    PHYSFS_setErrorCode(PHYSFS_ERR_NOT_FOUND);
    PHYSFS_setErrorCode(PHYSFS_ERR_OK);
    puts(PHYSFS_getLastError());
    SHOW(PHYSFS_getLastError());

    printf("%s %s %s\n", PHYSFS_getDirSeparator(), PHYSFS_getBaseDir(), PHYSFS_getUserDir());
    print_list(PHYSFS_getCdRomDirs());
    puts(PHYSFS_getPrefDir("maker", "game"));
    SHOW(rename("stored.zip", ".local/share/game/extra.ZIP") + 1);
    SHOW(PHYSFS_setSaneConfig("maker", "game", "zip", 1, 1));
    print_list(PHYSFS_getSearchPath());
    puts(PHYSFS_getWriteDir());
    SHOW(PHYSFS_deregisterArchiver("zip"));
    SHOW(PHYSFS_mount("saves", NULL, 0));
    use_bad_arguments();

    SHOW(PHYSFS_openRead("a"));
    SHOW(PHYSFS_openWrite("left open"));
    SHOW(PHYSFS_deinit());
    SHOW(live_blocks <= 0);

    SHOW(PHYSFS_init(argv[0]));
    SHOW(PHYSFS_deregisterArchiver("zip"));
    SHOW(PHYSFS_mount("deflated.dat", NULL, 0));
    printf("%x %x %llx\n", PHYSFS_swapUBE16(0x1234), PHYSFS_swapSLE32(0x12345678), PHYSFS_swapUBE64(0x123456789a));
    convert_text();
    compare_text();
    return 0;
}

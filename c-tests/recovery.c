/* Reading damaged archives, and those that earlier releases and other platforms wrote. */
#include "check.h"

/* A stored file of this size has blocks of this size. */
enum { SIZE = 1 << 20, BLOCK = 32768 };

static unsigned char bytes[SIZE];

static void a_damaged_block_fails_only_its_reads(void) {
    pack("plain.tre", "input", PPF_PACK_STORE);
    damage("plain.tre", SIZE / 2, 1);
    ppFile *file = ppfopen("plain/big", "rb");
    errno = 0;
    size_t before_damage = ppfread(bytes, 1, SIZE, file);
    CHECK(errno == EIO);
    CHECK(ppferror(file));
    SAYS("plain.tre: big: ");
    CHECK(before_damage == SIZE / 2 - BLOCK);
    CHECK(is_pattern(bytes, 0, before_damage));
    CHECK(ppftell(file) == (long)before_damage);

    CHECK(ppfseek(file, BLOCK, SEEK_CUR) == 0);
    CHECK(ppfread(bytes, 1, SIZE, file) == SIZE / 2);
    CHECK(is_pattern(bytes, SIZE / 2, SIZE / 2));
    CHECK(!ppf_was_healed(file));
    CHECK(ppfclose(file) == 0);
    HOLDS("plain/small", "small");
}

static void either_end_can_be_lost(void) {
    pack("front.tre", "input", PPF_PACK_STORE);
    damage("front.tre", 0, 4096);
    HOLDS("front/small", "small");

    pack("back.tre", "input", PPF_PACK_STORE);
    damage("back.tre", -4096, 4096);
    ppFile *file = ppfopen("back/big", "rb");
    CHECK(ppfread(bytes, 1, SIZE - BLOCK, file) == SIZE - BLOCK);
    CHECK(is_pattern(bytes, 0, SIZE - BLOCK));
    CHECK(ppfclose(file) == 0);
}

static void parity_heals_reads(void) {
    ppPackOptions options = packing(PPF_PACK_STORE);
    options.parity_percent = 10;
    CHECK(ppf_pack("healing.tre", "input", &options) == 0);
    damage("healing.tre", 300000, SIZE / 20);
    uint64_t healed_before = ppf_healed_reads();
    ppFile *file = ppfopen("healing/big", "rb");

    CHECK(ppfread(bytes, 1, 1000, file) == 1000);
    CHECK(!ppf_was_healed(file));
    CHECK(ppf_healed_reads() == healed_before);

    CHECK(ppfread(bytes + 1000, 1, SIZE - 1000, file) == SIZE - 1000);
    CHECK(is_pattern(bytes, 0, SIZE));
    CHECK(ppf_was_healed(file));
    CHECK(ppf_healed_reads() > healed_before);
    CHECK(!ppferror(file));
    CHECK(ppfclose(file) == 0);
}

static void check_golden_pattern(void) {
    const ppData *data = ppf_load("golden/pattern.bin");
    CHECK(data);
    CHECK(data->size == 1100000);
    CHECK(is_pattern(data->bytes, 0, data->size));
    ppf_unload(data);
}

static void golden_archives_read_everywhere(char **argv) {
    static const char *names[] = {"golden/v1-zstd.tre", "golden/v1-lz4.tre", "golden/v1-sealed.tre"};
    CHECK(ppf_set_key("golden key golden key golden key", 32) == 0);
    for (int i = 0; i < 3; i++) {
        copy(fixture(argv, names[i]), "golden.tre");
        int has_parity = strstr(names[i], "sealed") != NULL;
        if (has_parity) damage("golden.tre", 100, 4000);
        HOLDS("golden/Rooms/caf\xc3\xa9.txt", "coffee\n");
        check_golden_pattern();
    }
}

static void the_golden_patch_mounts_over_its_base(char **argv) {
    copy(fixture(argv, "golden/v1-zstd.tre"), "golden.tre");
    copy(fixture(argv, "golden/v2-patch.tre"), "patch.tre");
    CHECK(ppf_mount("patch.tre", "golden") == 0);
    ABSENT("golden/noise.bin");
    ABSENT("golden/Rooms/caf\xc3\xa9.txt");
    HOLDS("golden/nothing/now", "something\n");
    check_golden_pattern();
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    put_pattern("input/big", SIZE);
    put("input/small", "small");
    a_damaged_block_fails_only_its_reads();
    either_end_can_be_lost();
    parity_heals_reads();
    golden_archives_read_everywhere(argv);
    the_golden_patch_mounts_over_its_base(argv);
    return 0;
}

/* Reading damaged archives, and those that earlier releases and other platforms wrote. */
#include "check.h"

enum { SIZE = 1 << 20 };

static unsigned char bytes[SIZE];

static void a_damaged_block_fails_only_its_reads(void) {
    pack("plain.tre", "input", PPF_PACK_STORE);
    damage("plain.tre", SIZE / 2, 1);
    ppFile *file = ppfopen("plain/big", "rb");
    errno = 0;
    size_t got = ppfread(bytes, 1, SIZE, file);
    CHECK(errno == EIO && ppferror(file) && got > SIZE / 2 - 40000 && got <= SIZE / 2 && is_pattern(bytes, 0, got));
    SAYS("plain.tre: big: ");
    CHECK(ppftell(file) == (long)got && ppfseek(file, 32768, SEEK_CUR) == 0);
    CHECK(ppfread(bytes, 1, SIZE, file) == SIZE - got - 32768 && is_pattern(bytes, got + 32768, SIZE - got - 32768));
    CHECK(!ppf_was_healed(file) && ppfclose(file) == 0 && holds("plain/small", "small"));
}

static void either_end_can_be_lost(void) {
    pack("front.tre", "input", PPF_PACK_STORE);
    pack("back.tre", "input", PPF_PACK_STORE);
    damage("front.tre", 0, 4096);
    damage("back.tre", -4096, 4096);
    HOLDS("front/small", "small");
    ppFile *file = ppfopen("back/big", "rb");
    CHECK(ppfread(bytes, 1, 1000000, file) == 1000000 && is_pattern(bytes, 0, 1000000) && ppfclose(file) == 0);
}

static void parity_heals_reads(void) {
    ppPackOptions options = packing(PPF_PACK_STORE);
    options.parity_percent = 10;
    CHECK(ppf_pack("healing.tre", "input", &options) == 0);
    damage("healing.tre", 300000, SIZE / 20);
    uint64_t before = ppf_healed_reads();
    ppFile *file = ppfopen("healing/big", "rb");
    CHECK(ppfread(bytes, 1, 1000, file) == 1000 && !ppf_was_healed(file) && ppf_healed_reads() == before);
    CHECK(ppfread(bytes + 1000, 1, SIZE, file) == SIZE - 1000 && is_pattern(bytes, 0, SIZE));
    CHECK(ppf_was_healed(file) && ppf_healed_reads() > before && !ppferror(file) && ppfclose(file) == 0);
}

static void golden_archives_read_everywhere(char **argv) {
    static const char *names[] = {"golden/v1-zstd.tre", "golden/v1-lz4.tre", "golden/v1-sealed.tre"};
    CHECK(ppf_set_key("golden key golden key golden key", 32) == 0);
    for (int i = 0; i < 3; i++) {
        copy(fixture(argv, names[i]), "golden.tre");
        if (i == 2) damage("golden.tre", 100, 4000);
        HOLDS("golden/Rooms/caf\xc3\xa9.txt", "coffee\n");
        const ppData *data = ppf_load("golden/pattern.bin");
        CHECK(data && data->size == 1100000 && is_pattern(data->bytes, 0, data->size));
        ppf_unload(data);
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    put_pattern("input/big", SIZE);
    put("input/small", "small");
    a_damaged_block_fails_only_its_reads();
    either_end_can_be_lost();
    parity_heals_reads();
    golden_archives_read_everywhere(argv);
    return 0;
}

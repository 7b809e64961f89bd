/* Linked with libppfile.a, another Rust library, zstd and LZ4. All four must work, and both Rust ones catch a panic. */
#include "check.h"

#include <lz4.h>
#include <stdbool.h>
#include <zstd.h>

bool other_catches_a_panic(void);
int ppf_internal_panic(void);

int main(void) {
    char packed[64];
    CHECK(other_catches_a_panic());
    CHECK(LZ4_compress_default("a", packed, 1, sizeof packed) == 2);
    CHECK(ZSTD_versionNumber() == ZSTD_VERSION_NUMBER);
    CHECK(!ZSTD_isError(ZSTD_compress(packed, sizeof packed, "a", 1, 3)));

    put_pattern("own/big", 100000);
    pack("own.bin", "own", PPF_PACK_DEFAULT);
    CHECK(ppf_mount("own.bin", "mounted") == 0);
    const ppData *data = ppf_load("mounted/big");
    CHECK(data != NULL);
    CHECK(is_pattern(data->bytes, 0, 100000));
    FAILS(ppf_internal_panic(), -1, EIO);
    return 0;
}

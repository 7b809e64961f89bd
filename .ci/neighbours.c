/* Linked with libppfile.a, another Rust library, zstd and LZ4. .ci/installed runs it beside the demo's data.tre. */
#include <lz4.h>
#include <stdbool.h>
#include <zstd.h>

#include "check.h"

bool other(void);
int ppf_internal_panic(void);

int main(void) {
    char packed[64];
    CHECK(other() && ZSTD_versionNumber() == ZSTD_VERSION_NUMBER && LZ4_compress_default("a", packed, 1, 64) == 2);
    CHECK(!ZSTD_isError(ZSTD_compress(packed, sizeof packed, "a", 1, 3)));
    put_pattern("own/big", 100000);
    pack("own.bin", "own", PPF_PACK_DEFAULT);
    CHECK(ppf_mount("own.bin", "mounted") == 0);
    const ppData *data = ppf_load("mounted/big");
    CHECK(data && is_pattern(data->bytes, 0, 100000));
    FAILS(ppf_internal_panic(), -1, EIO);
    return 0;
}

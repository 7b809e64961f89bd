/* Writes a ZIP of one file, so that the tests need no other program. */
#ifndef MAKE_ZIP_H
#define MAKE_ZIP_H

#include "check.h"

enum zip_method { ZIP_STORED = 0, ZIP_DEFLATED = 8 };

static inline uint32_t crc32_of(const unsigned char *bytes, size_t size) {
    uint32_t table[256];
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++) table[byte] = (table[byte] >> 1) ^ (table[byte] & 1 ? 0xedb88320 : 0);
    }
    uint32_t crc = 0xffffffff;
    for (size_t i = 0; i < size; i++) crc = table[(crc ^ bytes[i]) & 0xff] ^ (crc >> 8);
    return ~crc;
}

static inline void put_little_endian(FILE *file, size_t number, int bytes) {
    for (int i = 0; i < bytes; i++) fputc((int)((number >> (8 * i)) & 0xff), file);
}

enum { DEFLATE_BLOCK = 50000, DEFLATE_BLOCK_HEADER = 5 };

static inline size_t deflate_blocks(size_t size) { return size / DEFLATE_BLOCK + 1; }

/* A Deflate stream of blocks that are not compressed. */
static inline void put_deflated(FILE *file, const unsigned char *bytes, size_t size) {
    for (size_t left = deflate_blocks(size); left > 0; left--) {
        size_t length = left > 1 ? (size_t)DEFLATE_BLOCK : size % DEFLATE_BLOCK;
        fputc(left == 1, file); /* whether it is the last */
        put_little_endian(file, length, 2);
        put_little_endian(file, ~length, 2);
        fwrite(bytes, 1, length, file);
        bytes += length;
    }
}

/* The fields that the local header and the central directory have in common. */
static inline void put_zip_fields(FILE *file, enum zip_method method, uint32_t crc, size_t size, const char *name) {
    put_little_endian(file, 20, 2); /* version needed */
    put_little_endian(file, 0, 2);  /* flags */
    put_little_endian(file, method, 2);
    put_little_endian(file, 0x50210000, 4); /* time and date */
    put_little_endian(file, crc, 4);
    put_little_endian(file, method == ZIP_STORED ? size : size + DEFLATE_BLOCK_HEADER * deflate_blocks(size), 4);
    put_little_endian(file, size, 4);
    put_little_endian(file, strlen(name), 2);
    put_little_endian(file, 0, 2); /* length of the extra field */
}

/* Makes `archive` hold the real file `path` as `name`. */
static inline void make_zip(const char *archive, const char *name, const char *path, enum zip_method method) {
    size_t size;
    unsigned char *bytes = slurp(path, &size);
    uint32_t crc = crc32_of(bytes, size);
    FILE *file = fopen(archive, "wb");
    CHECK(file);

    fputs("PK\3\4", file);
    put_zip_fields(file, method, crc, size, name);
    fputs(name, file);
    if (method == ZIP_STORED) {
        fwrite(bytes, 1, size, file);
    } else {
        put_deflated(file, bytes, size);
    }

    size_t directory = (size_t)ftell(file);
    fputs("PK\1\2", file);
    put_little_endian(file, 20, 2); /* version that made it */
    put_zip_fields(file, method, crc, size, name);
    for (int i = 0; i < 14; i++) fputc(0, file); /* no comment or attributes, and the local header is at 0 */
    fputs(name, file);

    size_t end = (size_t)ftell(file);
    fputs("PK\5\6", file);
    put_little_endian(file, 0, 4); /* disk numbers */
    put_little_endian(file, 1, 2); /* entries on this disk */
    put_little_endian(file, 1, 2); /* entries in all */
    put_little_endian(file, end - directory, 4);
    put_little_endian(file, directory, 4);
    put_little_endian(file, 0, 2); /* length of the comment */
    CHECK(fclose(file) == 0);
    free(bytes);
}

#endif

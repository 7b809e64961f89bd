/* A PHYSFS_Io and a PHYSFS_Archiver as a program would write them. */
#ifndef PROGRAM_IO_H
#define PROGRAM_IO_H

#include <physfs.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    PHYSFS_Io io;
    char *bytes;
    PHYSFS_uint64 size, position;
} MemoryIo;

/* How many MemoryIos and toy archives exist. */
static _Atomic int live_objects;

static PHYSFS_Io *memory_io(const void *bytes, PHYSFS_uint64 size);

static PHYSFS_sint64 memory_read(PHYSFS_Io *io, void *buffer, PHYSFS_uint64 length) {
    MemoryIo *memory = io->opaque;
    if (length > memory->size - memory->position) length = memory->size - memory->position;
    memcpy(buffer, memory->bytes + memory->position, length);
    memory->position += length;
    return (PHYSFS_sint64)length;
}

static int memory_seek(PHYSFS_Io *io, PHYSFS_uint64 position) {
    MemoryIo *memory = io->opaque;
    if (position > memory->size) {
        PHYSFS_setErrorCode(PHYSFS_ERR_PAST_EOF);
        return 0;
    }
    memory->position = position;
    return 1;
}

static PHYSFS_sint64 memory_tell(PHYSFS_Io *io) { return (PHYSFS_sint64)((MemoryIo *)io->opaque)->position; }

static PHYSFS_sint64 memory_length(PHYSFS_Io *io) { return (PHYSFS_sint64)((MemoryIo *)io->opaque)->size; }

static PHYSFS_Io *memory_duplicate(PHYSFS_Io *io) {
    MemoryIo *memory = io->opaque;
    return memory_io(memory->bytes, memory->size);
}

static void memory_destroy(PHYSFS_Io *io) {
    MemoryIo *memory = io->opaque;
    free(memory->bytes);
    free(memory);
    live_objects--;
}

/* A stream on a copy of `bytes`. */
static PHYSFS_Io *memory_io(const void *bytes, PHYSFS_uint64 size) {
    MemoryIo *memory = malloc(sizeof *memory);
    PHYSFS_Io io = {0, memory, memory_read, NULL, memory_seek, memory_tell, memory_length, memory_duplicate, NULL,
                    memory_destroy};
    *memory = (MemoryIo){io, memcpy(malloc(size + 1), bytes, size), size, 0};
    live_objects++;
    return &memory->io;
}

/* A toy archive is "TOY!" and the content of the file "a". It also has a link called "link". */
static void *toy_open(PHYSFS_Io *io, const char *name, int writes, int *claimed) {
    char magic[4];
    (void)name;
    if (writes || io->read(io, magic, 4) != 4 || memcmp(magic, "TOY", 3) != 0) {
        PHYSFS_setErrorCode(PHYSFS_ERR_UNSUPPORTED);
        return NULL;
    }
    *claimed = 1;
    if (magic[3] != '!') {
        PHYSFS_setErrorCode(PHYSFS_ERR_CORRUPT);
        return NULL;
    }
    live_objects++;
    return io;
}

static PHYSFS_EnumerateCallbackResult toy_enumerate(void *archive, const char *dir, PHYSFS_EnumerateCallback callback,
                                                    const char *original_dir, void *data) {
    (void)archive;
    (void)dir;
    PHYSFS_EnumerateCallbackResult result = callback(data, original_dir, "a");
    if (result == PHYSFS_ENUM_OK) result = callback(data, original_dir, "link");
    if (result == PHYSFS_ENUM_ERROR) PHYSFS_setErrorCode(PHYSFS_ERR_APP_CALLBACK);
    return result;
}

static PHYSFS_Io *toy_open_read(void *archive, const char *path) {
    char content[64];
    if (strcmp(path, "a") != 0 && strcmp(path, "link") != 0) {
        PHYSFS_setErrorCode(PHYSFS_ERR_NOT_FOUND);
        return NULL;
    }
    PHYSFS_Io *copy = ((PHYSFS_Io *)archive)->duplicate(archive);
    copy->seek(copy, 4);
    PHYSFS_sint64 size = copy->read(copy, content, sizeof content);
    copy->destroy(copy);
    return memory_io(content, (PHYSFS_uint64)size);
}

static int toy_change(void *archive, const char *path) {
    (void)archive;
    (void)path;
    PHYSFS_setErrorCode(PHYSFS_ERR_READ_ONLY);
    return 0;
}

static PHYSFS_Io *toy_open_write(void *archive, const char *path) {
    toy_change(archive, path);
    return NULL;
}

static int toy_stat(void *archive, const char *path, PHYSFS_Stat *stat) {
    PHYSFS_Io *io = archive;
    if (*path == '\0') {
        *stat = (PHYSFS_Stat){0, 7, 7, 7, PHYSFS_FILETYPE_DIRECTORY, 1};
    } else if (strcmp(path, "a") == 0) {
        *stat = (PHYSFS_Stat){io->length(io) - 4, 7, 7, 7, PHYSFS_FILETYPE_REGULAR, 1};
    } else if (strcmp(path, "link") == 0) {
        *stat = (PHYSFS_Stat){0, 7, 7, 7, PHYSFS_FILETYPE_SYMLINK, 1};
    } else {
        PHYSFS_setErrorCode(PHYSFS_ERR_NOT_FOUND);
        return 0;
    }
    return 1;
}

static void toy_close(void *archive) {
    ((PHYSFS_Io *)archive)->destroy(archive);
    live_objects--;
}

static const PHYSFS_Archiver toy_archiver = {
    .info = {"TOY", "One file", "", "", 1},
    .openArchive = toy_open,
    .enumerate = toy_enumerate,
    .openRead = toy_open_read,
    .openWrite = toy_open_write,
    .openAppend = toy_open_write,
    .remove = toy_change,
    .mkdir = toy_change,
    .stat = toy_stat,
    .closeArchive = toy_close,
};

#endif

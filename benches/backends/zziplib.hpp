// zziplib has no overlay, so the check for a real file is made here. It searches names one by one, so no row gives it
// an archive with very many.
#include <unistd.h>
#include <zzip/zzip.h>
using File = ZZIP_FILE *;
static ZZIP_DIR *archive;

inline void init_library(const char *) {}
inline void mount_archive(const char *path) { archive = zzip_dir_open(path, nullptr); }
inline bool mount_mod(const char *) { return false; }
inline void buffer_file(File) {}
inline size_t read_file(File file, void *into, size_t size) { return zzip_file_read(file, into, size); }
inline void seek_file(File file, long offset) { zzip_seek(file, offset, SEEK_SET); }
inline void close_file(File file) { zzip_file_close(file); }

// A name in the archive lacks the "data/" of its path.
inline File open_file(const char *path) {
    if (access(path, R_OK) == 0) return nullptr;
    return zzip_file_open(archive, path + strlen("data/"), 0);
}

inline int get_byte(File file) {
    unsigned char byte;
    return read_file(file, &byte, 1) == 1 ? byte : -1;
}

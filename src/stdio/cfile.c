/* Calls of the C library's stdio whose names or types differ by platform. cfile.rs is the other half. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef _WIN32
#define flockfile _lock_file
#define funlockfile _unlock_file
#define fileno _fileno
#undef fseeko
#undef ftello
#define fseeko _fseeki64
#define ftello _ftelli64
#endif

FILE *ppf_c_fopen(const char *path, const char *mode) { return fopen(path, mode); }
FILE *ppf_c_freopen(const char *path, const char *mode, FILE *file) { return freopen(path, mode, file); }
size_t ppf_c_fread(void *into, size_t size, size_t count, FILE *file) { return fread(into, size, count, file); }
size_t ppf_c_fwrite(const void *from, size_t size, size_t count, FILE *file) { return fwrite(from, size, count, file); }
int ppf_c_fgetc(FILE *file) { return fgetc(file); }
int ppf_c_fputc(int byte, FILE *file) { return fputc(byte, file); }
char *ppf_c_fgets(char *line, int size, FILE *file) { return fgets(line, size, file); }
int ppf_c_fputs(const char *text, FILE *file) { return fputs(text, file); }
int ppf_c_setvbuf(FILE *file, char *buffer, int mode, size_t size) { return setvbuf(file, buffer, mode, size); }
void ppf_c_rewind(FILE *file) { rewind(file); }
int ppf_c_fflush(FILE *file) { return fflush(file); }
int ppf_c_ungetc(int byte, FILE *file) { return ungetc(byte, file); }
int64_t ppf_c_tell(FILE *file) { return ftello(file); }
void ppf_c_lock(FILE *file) { flockfile(file); }
void ppf_c_unlock(FILE *file) { funlockfile(file); }
int ppf_c_descriptor(FILE *file) { return fileno(file); }

#ifndef _WIN32
intptr_t ppf_c_getline(char **line, size_t *capacity, FILE *file) { return getline(line, capacity, file); }
#endif

int ppf_c_seek(FILE *file, int64_t offset, int whence) {
#ifdef _WIN32
    /* Under Wine, a 64-bit seek leaves the end-of-file flag set. */
    if (offset == (long)offset) return fseek(file, (long)offset, whence);
#endif
    return fseeko(file, offset, whence);
}

#ifdef __GLIBC__
#include <stdio_ext.h>

_Static_assert(offsetof(FILE, _IO_read_ptr) == sizeof(char *), "where a stream's window starts");
_Static_assert(offsetof(FILE, _IO_write_ptr) == 5 * sizeof(char *), "the layout of struct ppf_window");

int ppf_c_is_write_only(FILE *file) { return !__freadable(file); }
void ppf_c_disable_locking(FILE *file) { __fsetlocking(file, FSETLOCKING_BYCALLER); }
void ppf_c_forget_orientation(FILE *file) { file->_mode = 0; }

#else

/* These have no use here, and exist so that the Rust side links. */
int ppf_c_is_write_only(FILE *file) {
    (void)file;
    return 0;
}

void ppf_c_disable_locking(FILE *file) { (void)file; }
void ppf_c_forget_orientation(FILE *file) { (void)file; }

#endif

#if !defined(_WIN32) && !defined(__ANDROID__) && !defined(__EMSCRIPTEN__)
#include <pthread.h>

int ppf_c_disable_cancellation(void) {
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void ppf_c_restore_cancellation(int state) { pthread_setcancelstate(state, &state); }
#endif

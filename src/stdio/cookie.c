/* Custom streams: fopencookie or funopen, and what glibc's need besides. cookie.rs is the other half. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <stdio.h>

#ifndef _WIN32
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(__linux__) || defined(__EMSCRIPTEN__)
#include <stdio_ext.h>
#else
#define __fpurge fpurge
#endif

/* How every cookie starts. A failure is -1, with errno set. */
struct callbacks {
    /* Points to the next bytes and counts them, and passes up to `most` of them. */
    intptr_t (*lend)(struct callbacks *cookie, const char **bytes, size_t most);
    int64_t (*seek)(struct callbacks *cookie, int64_t offset, int whence);
    /* Gives the descriptor of a real file with the same bytes, at the same position. */
    int (*real_copy)(struct callbacks *cookie);
    int (*close)(void *cookie);
    FILE *file;
};

static ssize_t copy_bytes(void *context, char *into, size_t size) {
    struct callbacks *cookie = context;
    const char *bytes;
    intptr_t count = cookie->lend(cookie, &bytes, size);
    if (count <= 0) return count;
    if ((size_t)count > size) count = (intptr_t)size;
    memcpy(into, bytes, (size_t)count);
    return count;
}

#if defined(__ANDROID__) || !(defined(__linux__) || defined(__EMSCRIPTEN__))

static int read_cookie(void *cookie, char *into, int size) { return (int)copy_bytes(cookie, into, (size_t)size); }

static fpos_t seek_cookie(void *context, fpos_t offset, int whence) {
    struct callbacks *cookie = context;
    return (fpos_t)cookie->seek(cookie, offset, whence);
}

FILE *ppf_c_open_cookie(struct callbacks *cookie) { return funopen(cookie, read_cookie, NULL, seek_cookie, cookie->close); }

#else

static int seek_cookie(void *context, off_t *offset, int whence) {
    struct callbacks *cookie = context;
    int64_t reached = cookie->seek(cookie, *offset, whence);
    if (reached < 0) return -1;
    *offset = reached;
    return 0;
}

#ifndef __GLIBC__
FILE *ppf_c_open_cookie(struct callbacks *cookie) {
    cookie_io_functions_t functions = {copy_bytes, NULL, seek_cookie, cookie->close};
    return fopencookie(cookie, "r", functions);
}
#endif

#endif

#ifndef __GLIBC__

/* Other C libraries read wide characters from a custom stream as from any other. */
FILE *ppf_c_open_wide_cookie(struct callbacks *cookie, int may_peek) {
    (void)may_peek;
    return ppf_c_open_cookie(cookie);
}

size_t ppf_c_forget(FILE *file, int64_t total) {
    size_t unread = (size_t)(total - ftello(file));
    __fpurge(file);
    clearerr(file);
    return unread;
}

/* These have no use here, and exist so that the Rust side links. */
struct callbacks *ppf_c_callbacks_of(FILE *file) {
    (void)file;
    return NULL;
}

void ppf_c_lend(FILE *file, const char *bytes, size_t count) {
    (void)file;
    (void)bytes;
    (void)count;
}

void ppf_c_detach(FILE *file) { (void)file; }

int ppf_c_give_descriptor(FILE *file) { return fileno(file); }

#else

/* Flags of glibc's ABI that its headers no longer name. */
enum { USER_BUFFER = 0x1, UNBUFFERED = 0x2, IN_BACKUP = 0x100 };

/* A stream reads our buffer in place, as one that was opened with "m" reads its mapping. */
void ppf_c_lend(FILE *file, const char *bytes, size_t count) {
    file->_IO_read_base = file->_IO_read_ptr = (char *)bytes;
    file->_IO_read_end = (char *)bytes + count;
}

size_t ppf_c_forget(FILE *file, int64_t total) {
    size_t unread = (size_t)(file->_IO_read_end - file->_IO_read_ptr);
    (void)total;
    if (file->_flags & IN_BACKUP) {
        unread += (size_t)(file->_IO_save_end - file->_IO_save_base);
        __fpurge(file);
    }
    ppf_c_lend(file, file->_IO_buf_base, 0);
    file->_flags &= ~(_IO_EOF_SEEN | _IO_ERR_SEEN);
    return unread;
}

/* Whether a read into the stream's buffer is to refill it. The other kind is made by fseek, to read ahead. */
static int is_refill(FILE *file, size_t size) {
    return size == (size_t)(file->_IO_buf_end - file->_IO_buf_base) && file->_IO_read_base == file->_IO_read_end;
}

static ssize_t lend_bytes(void *context, char *into, size_t size) {
    struct callbacks *cookie = context;
    const char *bytes;
    intptr_t count;
    if (into != cookie->file->_IO_buf_base) return copy_bytes(cookie, into, size);
    /* fseek does without reading ahead if it gets nothing. */
    if (!is_refill(cookie->file, size)) return 0;
    count = cookie->lend(cookie, &bytes, INTPTR_MAX);
    /* glibc moves the end by the count. */
    if (count > 0) ppf_c_lend(cookie->file, bytes, 0);
    return count;
}

/* A stream that reads in place needs no buffer, but glibc would allocate one. */
static void give_smallest_buffer(FILE *file) {
    file->_IO_buf_base = file->_shortbuf;
    file->_IO_buf_end = file->_shortbuf + 1;
    file->_flags |= USER_BUFFER;
}

/* The caller locks this kind of stream by a lock of its own. */
FILE *ppf_c_open_cookie(struct callbacks *cookie) {
    cookie_io_functions_t functions = {lend_bytes, NULL, seek_cookie, cookie->close};
    FILE *file = fopencookie(cookie, "r", functions);
    if (!file) return NULL;
    cookie->file = file;
    give_smallest_buffer(file);
    __fsetlocking(file, FSETLOCKING_BYCALLER);
    return file;
}

#include "cookie_descriptor.h"

#endif
#endif

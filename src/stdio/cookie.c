/* Custom streams: fopencookie or funopen, and what glibc's need besides. cookie.rs is the other half. */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <stdio.h>

#ifndef _WIN32
#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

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

#else

/* Flags of glibc's ABI that its headers no longer name. */
enum { USER_BUFFER = 0x1, IN_BACKUP = 0x100 };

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

/* Wide characters.
 *
 * glibc's custom streams lack the state for wide reads, and crash on them; its wide reads also need a descriptor. So we
 * add that state, with the custom stream's own table of functions where the wide one belongs. The first wide read then
 * reaches our callback, which turns the stream into an ordinary one on a copy of the member.
 *
 * That first read can return no character above U+00FF. Where one comes first, the stream is turned beforehand. */

struct _IO_jump_t;
extern const struct _IO_jump_t _IO_file_jumps, _IO_wfile_jumps;
extern FILE _IO_2_1_stderr_;
void _IO_un_link(FILE *file);
void _IO_link_in(FILE *file);
void _IO_wdoallocbuf(FILE *file);

enum { WIDE_STATE_WORDS = 48, ROOM_FOR_LOCK = 64, NO_DESCRIPTOR_OF_COOKIE = -2 };

/* What we add to the end of the stream's own allocation, so that fclose frees it. */
struct extension {
    const void *wide_state[WIDE_STATE_WORDS];
    struct callbacks *cookie;
    int table_index;
    int may_peek;
};

/* Every FILE is followed by a pointer to its table of functions. */
static const void **table_of(FILE *file) { return (const void **)(file + 1); }

static struct extension *extension_of(FILE *file) { return (struct extension *)((char *)file->_lock + ROOM_FOR_LOCK); }

/* Which word of the wide state points to its table. That differs by version, so we look at a stream of glibc's.
 * It is 0 if that does not tell, and wide reads then fail as on any stream of bytes. */
static int wide_table_index(void) {
    const void *const *words = (const void *const *)_IO_2_1_stderr_._wide_data;
    static int known;
    int index = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (index > 0) return index;
    while (index < WIDE_STATE_WORDS && words[index] != &_IO_wfile_jumps) index++;
    if (index == WIDE_STATE_WORDS) return 0;
    __atomic_store_n(&known, index, __ATOMIC_RELAXED);
    return index;
}

struct callbacks *ppf_c_callbacks_of(FILE *file) {
    if (file->_fileno != NO_DESCRIPTOR_OF_COOKIE || (void *)file->_wide_data != extension_of(file)) return NULL;
    return extension_of(file)->cookie;
}

/* Lets glibc allocate a buffer when it next needs one. */
static void drop_buffer(FILE *file) {
    if (file->_IO_buf_base != file->_shortbuf && !(file->_flags & USER_BUFFER)) free(file->_IO_buf_base);
    file->_IO_buf_base = file->_IO_buf_end = NULL;
    file->_flags &= ~USER_BUFFER;
}

/* Drops the cookie, and makes the stream an ordinary one on `descriptor`. Nothing may be left in its buffer. */
static void become_ordinary(FILE *file, int descriptor) {
    struct extension *extension = extension_of(file);
    struct callbacks *cookie = extension->cookie;
    extension->wide_state[extension->table_index] = &_IO_wfile_jumps;
    *table_of(file) = file->_mode > 0 ? &_IO_wfile_jumps : &_IO_file_jumps;
    file->_fileno = descriptor;
    file->_offset = -1;
    if (file->_IO_buf_base == file->_shortbuf) drop_buffer(file);
    if (file->_mode > 0) {
        /* This allocates the buffers for bytes and for wide characters, which glibc expects to come together. */
        _IO_wdoallocbuf(file);
        if (!file->_IO_buf_base) give_smallest_buffer(file);
    }
    ppf_c_lend(file, file->_IO_buf_base, 0);
    cookie->close(cookie);
}

void ppf_c_detach(FILE *file) {
    ppf_c_forget(file, 0);
    become_ordinary(file, -1);
}

static int become_real_copy(struct callbacks *cookie) {
    int descriptor = cookie->real_copy(cookie);
    if (descriptor >= 0) become_ordinary(cookie->file, descriptor);
    return descriptor;
}

/* What the drop-in header and the preload library call before a wide read, so that it can return any character. */
int ppf_c_prepare_wide(FILE *file) {
    struct callbacks *cookie;
    int result = 0;
    if (!ppf_c_callbacks_of(file)) return 0;
    flockfile(file);
    cookie = ppf_c_callbacks_of(file);
    if (cookie && file->_mode >= 0 && become_real_copy(cookie) < 0) {
        file->_flags |= _IO_ERR_SEEN;
        result = -1;
    }
    funlockfile(file);
    return result;
}

/* Decodes one character. Gives its length in bytes, or 0 if there is none. */
static size_t decode(const char *bytes, size_t count, wchar_t *character) {
    mbstate_t state;
    size_t length;
    memset(&state, 0, sizeof state);
    length = mbrtowc(character, bytes, count, &state);
    if (length == 0) return 1;
    return length <= count ? length : 0;
}

/* Serves the first wide read, whose caller takes the character from a single byte. */
static ssize_t read_first_character(struct callbacks *cookie) {
    FILE *file = cookie->file;
    char bytes[MB_LEN_MAX];
    wchar_t character;
    size_t length;
    ssize_t count;
    int descriptor = become_real_copy(cookie);
    if (descriptor < 0) return -1;
    count = pread(descriptor, bytes, sizeof bytes, lseek(descriptor, 0, SEEK_CUR));
    if (count <= 0) return count;
    length = decode(bytes, (size_t)count, &character);
    if (length == 0 || character > UCHAR_MAX) {
        errno = EILSEQ;
        return -1;
    }
    if (lseek(descriptor, (off_t)length, SEEK_CUR) < 0) return -1;
    *file->_IO_read_ptr = (char)character;
    /* Once that byte is taken the buffer must look unused, or ftell would count it. */
    file->_IO_read_base++;
    return 1;
}

/* Turns a stream that has not been read yet, if a wide read would start above U+00FF. */
static void peek_at_first_character(struct callbacks *cookie) {
    const char *bytes;
    wchar_t character;
    intptr_t count;
    int errno_before = errno;
    if (!extension_of(cookie->file)->may_peek || MB_CUR_MAX == 1) return;
    count = cookie->lend(cookie, &bytes, 0);
    if (count > 0 && decode(bytes, (size_t)count, &character) && character > UCHAR_MAX) become_real_copy(cookie);
    errno = errno_before;
}

static ssize_t read_narrow_or_wide(void *context, char *into, size_t size) {
    struct callbacks *cookie = context;
    return cookie->file->_mode > 0 ? read_first_character(cookie) : lend_bytes(cookie, into, size);
}

static int seek_narrow_or_wide(void *context, off_t *offset, int whence) {
    struct callbacks *cookie = context;
    FILE *file = cookie->file;
    int is_tell = whence == SEEK_CUR && *offset == 0;
    if (seek_cookie(cookie, offset, whence) < 0) return -1;
    if (is_tell) {
        /* glibc overlooks bytes that were pushed back while a stream has no buffer. */
        if (!file->_IO_buf_base) *offset -= file->_IO_read_end - file->_IO_read_ptr;
        return 0;
    }
    if (file->_mode < 0) return 0;
    if (file->_mode > 0) return become_real_copy(cookie) < 0 ? -1 : 0;
    peek_at_first_character(cookie);
    /* The seek leaves the buffer current. If ungetwc came next, glibc would take it for one that it must free. */
    if (ppf_c_callbacks_of(file)) drop_buffer(file);
    return 0;
}

/* A stream comes from malloc, although its declaration names only fclose as the way to free it. */
#if __GNUC__ >= 11
#pragma GCC diagnostic ignored "-Wmismatched-dealloc"
#endif

/* Makes room after the stream. Its lock is the last thing in its allocation, and the only one that it points to. */
static FILE *extend(FILE *file) {
    size_t lock_offset = (size_t)((char *)file->_lock - (char *)file);
    FILE *moved;
    _IO_un_link(file);
    moved = realloc(file, lock_offset + ROOM_FOR_LOCK + sizeof(struct extension));
    if (!moved) {
        free(file);
        return NULL;
    }
    moved->_lock = (void *)((char *)moved + lock_offset);
    return moved;
}

FILE *ppf_c_open_wide_cookie(struct callbacks *cookie, int may_peek) {
    cookie_io_functions_t functions = {read_narrow_or_wide, NULL, seek_narrow_or_wide, cookie->close};
    int table_index = wide_table_index();
    struct extension *extension;
    FILE *file = fopencookie(cookie, "r", functions);
    if (file) file = extend(file);
    if (!file) return NULL;

    extension = extension_of(file);
    memset(extension->wide_state, 0, sizeof extension->wide_state);
    extension->wide_state[table_index] = *table_of(file);
    extension->table_index = table_index;
    extension->cookie = cookie;
    extension->may_peek = may_peek;
    file->_wide_data = (void *)extension->wide_state;
    file->_mode = table_index ? 0 : -1;
    cookie->file = file;
    give_smallest_buffer(file);
    peek_at_first_character(cookie);
    _IO_link_in(file);
    return file;
}

#endif
#endif

/* Turning a custom stream into an ordinary one on a copy of the member, on glibc. cookie.c includes this.
 *
 * fileno needs a descriptor, and so do glibc's wide reads. The drop-in header and the preload library bind those calls,
 * and make the change first.
 *
 * glibc's custom streams lack the state for wide reads, and crash on them. A wide call that is not bound finds the state
 * that we add, with the custom stream's own table of functions where the wide one belongs: glibc accepts no table but
 * its own, and no other of them calls us. That table handles bytes, so the first such call can carry no character above
 * U+00FF. Where we see that one comes first, we make the change beforehand. */

#include <langinfo.h>
#include <limits.h>
#include <pthread.h>
#include <wchar.h>

struct _IO_jump_t;
extern const struct _IO_jump_t _IO_file_jumps, _IO_wfile_jumps;
extern FILE _IO_2_1_stderr_;
void _IO_un_link(FILE *file);
void _IO_link_in(FILE *file);
void _IO_doallocbuf(FILE *file);
void _IO_wdoallocbuf(FILE *file);

enum { WIDE_STATE_WORDS = 48, ROOM_FOR_LOCK = 64, NO_DESCRIPTOR_OF_COOKIE = -2 };

/* What we add to the end of the stream's own allocation, so that fclose frees it. */
struct extension {
    const void *wide_state[WIDE_STATE_WORDS];
    struct callbacks *cookie;
    /* From malloc, or NULL: see give_freeable_buffer. */
    char *freeable_buffer;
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

/* A seek points the stream at its buffer. After an unbound ungetwc and a read, glibc takes that pointer for its own
 * memory, and frees it at the next seek or close. So a stream that may yet be read wide gets a buffer from malloc. */
static void give_freeable_buffer(FILE *file) {
    struct extension *extension = extension_of(file);
    if (file->_IO_buf_base != file->_shortbuf || file->_IO_read_ptr < file->_IO_read_end) return;
    if (!extension->freeable_buffer) extension->freeable_buffer = malloc(1);
    if (!extension->freeable_buffer) return;
    file->_IO_buf_base = extension->freeable_buffer;
    file->_IO_buf_end = extension->freeable_buffer + 1;
}

/* Drops the cookie, and that buffer unless glibc has freed it. */
static int close_cookie(void *context) {
    struct callbacks *cookie = context;
    FILE *file = cookie->file;
    char *buffer = extension_of(file)->freeable_buffer;
    char *read_from = file->_IO_read_base;
    int has_been_pushed_onto = read_from && read_from != buffer && read_from != file->_shortbuf;
    int glibc_has_freed_it = file->_mode > 0 && has_been_pushed_onto && !file->_IO_save_base;
    if (!glibc_has_freed_it) free(buffer);
    return cookie->close(cookie);
}

/* Gives a stream the buffers that glibc's own would have by now. It relies on that, in ftell and in wide seeks. */
static void give_usual_buffers(FILE *file) {
    int is_untouched = file->_mode == 0 && file->_IO_buf_base == file->_shortbuf && !file->_IO_read_base;
    if (file->_IO_buf_end - file->_IO_buf_base == 1) drop_buffer(file);
    if (file->_mode > 0) {
        /* glibc can loop for ever in a seek of a wide stream that has no buffer. */
        file->_flags &= ~UNBUFFERED;
        _IO_wdoallocbuf(file);
    }
    if (!is_untouched) _IO_doallocbuf(file);
}

/* Drops the cookie, and makes the stream an ordinary one on `descriptor`. Only bytes that were pushed back stay. */
static void become_ordinary(FILE *file, int descriptor) {
    struct extension *extension = extension_of(file);
    close_cookie(extension->cookie);
    extension->wide_state[extension->table_index] = &_IO_wfile_jumps;
    *table_of(file) = file->_mode > 0 ? &_IO_wfile_jumps : &_IO_file_jumps;
    file->_fileno = descriptor;
    file->_offset = -1;
    give_usual_buffers(file);
    /* An unbound ungetwc leaves pointers here that must not be freed. */
    if (file->_mode > 0) file->_IO_save_base = file->_IO_backup_base = file->_IO_save_end = NULL;
    if (file->_mode <= 0 && (file->_flags & IN_BACKUP)) {
        file->_IO_save_base = file->_IO_save_end = file->_IO_buf_base;
    } else {
        ppf_c_lend(file, file->_IO_buf_base, 0);
    }
    file->_IO_write_base = file->_IO_write_ptr = file->_IO_write_end = file->_IO_buf_base;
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

/* The stream and its descriptor then share a position, as a real file's do. */
int ppf_c_give_descriptor(FILE *file) {
    struct callbacks *cookie = ppf_c_callbacks_of(file);
    int has_pushed_back = file->_flags & IN_BACKUP;
    off_t unread = has_pushed_back ? file->_IO_save_end - file->_IO_save_base : file->_IO_read_end - file->_IO_read_ptr;
    int descriptor = become_real_copy(cookie);
    if (descriptor >= 0 && unread > 0) lseek(descriptor, -unread, SEEK_CUR);
    return descriptor;
}

/* A bound wide call makes the stream a wide one and then calls this, so that it can carry any character. */
int ppf_c_prepare_wide(FILE *file) {
    struct callbacks *cookie;
    int result = 0;
    if (!ppf_c_callbacks_of(file)) return 0;
    flockfile(file);
    cookie = ppf_c_callbacks_of(file);
    if (cookie && file->_mode > 0 && become_real_copy(cookie) < 0) {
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

static int is_ascii_locale(void) { return strcmp(nl_langinfo(CODESET), "ANSI_X3.4-1968") == 0; }

/* Turns a stream that has not been read yet, if a wide read would start above U+00FF. */
static void peek_at_first_character(struct callbacks *cookie) {
    const char *bytes;
    wchar_t character;
    intptr_t count;
    int errno_before = errno;
    if (!extension_of(cookie->file)->may_peek || is_ascii_locale()) return;
    count = cookie->lend(cookie, &bytes, 0);
    if (count > 0 && decode(bytes, (size_t)count, &character) && character > UCHAR_MAX) become_real_copy(cookie);
    errno = errno_before;
}

static ssize_t read_narrow_or_wide(void *context, char *into, size_t size) {
    struct callbacks *cookie = context;
    /* Reading a real file is a cancellation point. */
    pthread_testcancel();
    return cookie->file->_mode > 0 ? read_first_character(cookie) : lend_bytes(cookie, into, size);
}

static int seek_narrow_or_wide(void *context, off_t *offset, int whence) {
    struct callbacks *cookie = context;
    FILE *file = cookie->file;
    int may_be_tell = whence == SEEK_CUR && *offset == 0;
    if (seek_cookie(cookie, offset, whence) < 0) return -1;
    if (file->_mode < 0) return 0;
    if (file->_mode > 0 && !may_be_tell) return become_real_copy(cookie) < 0 ? -1 : 0;
    give_freeable_buffer(file);
    if (!may_be_tell) peek_at_first_character(cookie);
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
    cookie_io_functions_t functions = {read_narrow_or_wide, NULL, seek_narrow_or_wide, close_cookie};
    int table_index = wide_table_index();
    struct extension *extension;
    FILE *file = fopencookie(cookie, "r", functions);
    if (file) file = extend(file);
    if (!file) return NULL;

    extension = extension_of(file);
    memset(extension->wide_state, 0, sizeof extension->wide_state);
    extension->wide_state[table_index] = *table_of(file);
    extension->freeable_buffer = NULL;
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

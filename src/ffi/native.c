/* What only C can write: the exports with variable arguments, and the filling of a struct dirent. */
#define _GNU_SOURCE
#include <stddef.h>
#include <string.h>

#include "native.h"

/* printf and scanf */

struct format {
    const char *text;
    va_list arguments;
};

int ppf_internal_format(ppFile *stream, int is_printing, int (*work)(FILE *, void *), void *format);

static int print(FILE *file, void *context) {
    struct format *format = context;
    return vfprintf(file, format->text, format->arguments);
}

static int scan(FILE *file, void *context) {
    struct format *format = context;
    va_list arguments; /* a scan may be run again */
    int matched;
    va_copy(arguments, format->arguments);
    matched = vfscanf(file, format->text, arguments);
    va_end(arguments);
    return matched;
}

static int run_format(ppFile *stream, int (*work)(FILE *, void *), const char *text, va_list arguments) {
    struct format format;
    int result;
    format.text = text;
    va_copy(format.arguments, arguments);
    result = ppf_internal_format(text ? stream : NULL, work == print, work, &format);
    va_end(format.arguments);
    return result;
}

#define FORMATTED(name, with_list, work)                                           \
    int EXPORT(with_list)(ppFile *stream, const char *text, va_list arguments) {   \
        return run_format(stream, work, text, arguments);                          \
    }                                                                              \
    int EXPORT(name)(ppFile *stream, const char *text, ...) {                      \
        va_list arguments;                                                         \
        int result;                                                                \
        va_start(arguments, text);                                                 \
        result = run_format(stream, work, text, arguments);                        \
        va_end(arguments);                                                         \
        return result;                                                             \
    }
FORMATTED(ppfprintf, ppvfprintf, print)
FORMATTED(ppfscanf, ppvfscanf, scan)

/* Directory entries */

#ifdef _MSC_VER
/* There is no struct dirent here, and ppf_next_name serves instead. */
struct dirent {
    char d_name[1];
};
#define FILL_FIELDS(entry) ((void)kind, (void)inode)
#elif defined(_WIN32)
#define FILL_FIELDS(entry) ((void)kind, entry->d_ino = (long)inode, entry->d_namlen = (unsigned short)length)
#else
/* In the order of os::Kind. */
static const unsigned char kinds[] = {DT_REG, DT_DIR, DT_LNK, DT_UNKNOWN};
#define FILL_FIELDS(entry)                                              \
    (entry->d_ino = inode, entry->d_type = kinds[kind],                 \
     entry->d_reclen = (unsigned short)(text - (char *)room + length + 1))
#endif

/* The name may be longer than d_name: there is room after the structure. */
#define FILL_DIRENT(type)                                   \
    do {                                                    \
        type *entry = room;                                 \
        char *text = (char *)room + offsetof(type, d_name); \
        (void)entry;                                        \
        FILL_FIELDS(entry);                                 \
        memcpy(text, name, length);                         \
        text[length] = 0;                                   \
    } while (0)

void ppf_c_fill_dirent(void *room, int large, const char *name, size_t length, int kind, uint64_t inode) {
#ifdef __GLIBC__
    if (large) {
        FILL_DIRENT(struct dirent64);
        return;
    }
#endif
    (void)large;
    FILL_DIRENT(struct dirent);
}

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define PPF_FORMAT(kind, first) __attribute__((__format__(kind, 2, first)))
#else
#define PPF_FORMAT(kind, first)
#endif

/** `fscanf`. The C library does the scanning. */
int ppfscanf(ppFile *stream, const char *format, ...) PPF_FORMAT(__scanf__, 3);

/** `vfscanf`. */
int ppvfscanf(ppFile *stream, const char *format, va_list arguments) PPF_FORMAT(__scanf__, 0);

/** `fprintf`. */
int ppfprintf(ppFile *stream, const char *format, ...) PPF_FORMAT(__printf__, 3);

/** `vfprintf`. */
int ppvfprintf(ppFile *stream, const char *format, va_list arguments) PPF_FORMAT(__printf__, 0);

#ifdef __cplusplus
}
#endif

#if defined(__GLIBC__) && defined(__USE_FILE_OFFSET64)
#define ppreaddir ppreaddir64
#endif

/* Fast paths for buffered bytes. As with getc, the functions behind these macros can still be called or pointed to.
 * Define PPFILE_NO_INLINE to do without. */
#if defined(__GNUC__) && !defined(PPFILE_NO_INLINE)

/* A stream starts with a pointer to this. It is for the functions below alone. */
struct __attribute__((__may_alias__)) ppf_window {
  const unsigned char *next, *end, *unused[2];
  unsigned char *write_next, *write_end;
};

#define PPF_INLINE static __inline__ __attribute__((__always_inline__, __unused__))
#define PPF_WINDOW(stream) (*(struct ppf_window **)(void *)(stream))

PPF_INLINE int ppf_inline_getc_unlocked(ppFile *stream) {
  if (__builtin_expect(stream && PPF_WINDOW(stream)->next < PPF_WINDOW(stream)->end, 1))
    return *PPF_WINDOW(stream)->next++;
  return ppfgetc_unlocked(stream);
}
#define ppfgetc_unlocked(stream) ppf_inline_getc_unlocked(stream)

/* Like glibc itself, these skip the lock for as long as the process has one thread. */
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 32)
#include <sys/single_threaded.h>

PPF_INLINE int ppf_inline_getc(ppFile *stream) {
  if (__builtin_expect(__libc_single_threaded && stream && PPF_WINDOW(stream)->next < PPF_WINDOW(stream)->end, 1))
    return *PPF_WINDOW(stream)->next++;
  return ppfgetc(stream);
}
#define ppfgetc(stream) ppf_inline_getc(stream)

PPF_INLINE int ppf_inline_putc(int byte, ppFile *stream) {
  if (__builtin_expect(__libc_single_threaded && stream && PPF_WINDOW(stream)->write_next < PPF_WINDOW(stream)->write_end, 1))
    return *PPF_WINDOW(stream)->write_next++ = (unsigned char)byte;
  return ppfputc(byte, stream);
}
#define ppfputc(byte, stream) ppf_inline_putc(byte, stream)

PPF_INLINE size_t ppf_inline_read(void *buffer, size_t size, size_t count, ppFile *stream) {
  if (__builtin_expect(__libc_single_threaded && stream && buffer && size - 1 < 1024 && count - 1 < 1024, 1)) {
    struct ppf_window *window = PPF_WINDOW(stream);
    const unsigned char *next = window->next;
    if (__builtin_expect(window->end - next >= (ptrdiff_t)(size * count), 1)) {
      window->next = next + size * count;
      __builtin_memcpy(buffer, next, size * count);
      return count;
    }
  }
  return ppfread(buffer, size, count, stream);
}
#define ppfread(buffer, size, count, stream) ppf_inline_read(buffer, size, count, stream)

#endif
#endif
#endif /* PPFILE_H */

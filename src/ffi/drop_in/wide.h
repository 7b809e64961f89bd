/* Wide reads, for glibc. Each first turns a member's stream into an ordinary one: see src/stdio/cookie_descriptor.h. */

int ppf_internal_prepare_wide(FILE *file);

wchar_t *__fgetws_chk(wchar_t *text, size_t room, int size, FILE *file);
wchar_t *__fgetws_unlocked_chk(wchar_t *text, size_t room, int size, FILE *file);
int vfwscanf(FILE *file, const wchar_t *format, va_list arguments);
int __isoc99_vfwscanf(FILE *file, const wchar_t *format, va_list arguments);
int __isoc23_vfwscanf(FILE *file, const wchar_t *format, va_list arguments);

static int is_ready_for_wide(FILE *file) {
    if (!IS_ACTIVE()) return 1;
    REAL(fwide)(file, 1);
    return ppf_internal_prepare_wide(file) == 0;
}

#define WIDE_READ(type, name, parameters, arguments, failure)                        \
    type DEFINE(name) parameters {                                                   \
        if (!is_ready_for_wide(file)) return failure;                                \
        return REAL(name) arguments;                                                 \
    }

WIDE_READ(wint_t, fgetwc, (FILE *file), (file), WEOF)
WIDE_READ(wint_t, fgetwc_unlocked, (FILE *file), (file), WEOF)
WIDE_READ(wint_t, getwc, (FILE *file), (file), WEOF)
WIDE_READ(wint_t, getwc_unlocked, (FILE *file), (file), WEOF)
WIDE_READ(wint_t, ungetwc, (wint_t character, FILE *file), (character, file), WEOF)
WIDE_READ(wchar_t *, fgetws, (wchar_t *text, int size, FILE *file), (text, size, file), NULL)
WIDE_READ(wchar_t *, fgetws_unlocked, (wchar_t *text, int size, FILE *file), (text, size, file), NULL)
WIDE_READ(wchar_t *, __fgetws_chk, (wchar_t *text, size_t room, int size, FILE *file), (text, room, size, file), NULL)
WIDE_READ(wchar_t *, __fgetws_unlocked_chk, (wchar_t *text, size_t room, int size, FILE *file),
          (text, room, size, file), NULL)

/* Defines the fwscanf and the vfwscanf of one C standard. */
#define WIDE_SCAN(name, list_name, real)                                             \
    int DEFINE(list_name)(FILE *file, const wchar_t *format, va_list arguments) {    \
        if (!is_ready_for_wide(file)) return EOF;                                    \
        return (real)(file, format, arguments);                                      \
    }                                                                                \
                                                                                     \
    int DEFINE(name)(FILE *file, const wchar_t *format, ...) {                       \
        va_list arguments;                                                           \
        va_start(arguments, format);                                                 \
        int matched = OURS(list_name)(file, format, arguments);                      \
        va_end(arguments);                                                           \
        return matched;                                                              \
    }

WIDE_SCAN(fwscanf, vfwscanf, REAL(vfwscanf))
WIDE_SCAN(__isoc99_fwscanf, __isoc99_vfwscanf, REAL(__isoc99_vfwscanf))

#if __GLIBC_PREREQ(2, 38)
WIDE_SCAN(__isoc23_fwscanf, __isoc23_vfwscanf, REAL(__isoc23_vfwscanf))
#else
/* A program can use a later glibc than ppfile was built with. A static link leaves a weak symbol out. */
#pragma weak __isoc23_vfwscanf
WIDE_SCAN(__isoc23_fwscanf, __isoc23_vfwscanf, REAL(__isoc23_vfwscanf) ? REAL(__isoc23_vfwscanf) : REAL(__isoc99_vfwscanf))
#endif

/* A program can prepare a stream with this, and then hand it to code whose wide reads are not bound. */
int DEFINE(fwide)(FILE *file, int orientation) {
    /* A failure sets the stream's error flag, and the next read tries again. */
    if (orientation > 0) is_ready_for_wide(file);
    return REAL(fwide)(file, orientation);
}

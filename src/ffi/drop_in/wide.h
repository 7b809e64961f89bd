/* Wide reads, for glibc. Each first turns a member's stream into an ordinary one: see src/stdio/cookie.c. */

int ppf_internal_prepare_wide(FILE *file);

wchar_t *__fgetws_chk(wchar_t *text, size_t room, int size, FILE *file);
wchar_t *__fgetws_unlocked_chk(wchar_t *text, size_t room, int size, FILE *file);
int __isoc99_vfwscanf(FILE *file, const wchar_t *format, va_list arguments);

#define WIDE_READ(type, name, parameters, arguments, failure)                        \
    type DEFINE(name) parameters {                                                   \
        if (IS_ACTIVE() && ppf_internal_prepare_wide(file) != 0) return failure;     \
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
WIDE_READ(int, __isoc99_vfwscanf, (FILE *file, const wchar_t *format, va_list arguments), (file, format, arguments), EOF)

int DEFINE(__isoc99_fwscanf)(FILE *file, const wchar_t *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int matched = OURS(__isoc99_vfwscanf)(file, format, arguments);
    va_end(arguments);
    return matched;
}

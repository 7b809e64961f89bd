/* Makes existing C see into archives, without a change to it:
 *
 *     cc -include ppfile_stdio.h *.c -lppfile
 *
 * The calls below keep their declarations, and are bound to other symbols. This header therefore includes nothing and
 * defines no macro of theirs: the program's feature macros still come first, "struct stat" and std::fopen compile, and
 * pointers to the functions work. It needs GCC or Clang, and with glibc, 2.33 or later. See docs/porting.md.
 */
#if !defined(PPFILE_STDIO_H) && !defined(__ASSEMBLER__)
#define PPFILE_STDIO_H

#define PPF_PRAGMA(text) _Pragma(#text)

/* Renames a function that is declared later. */
#define PPF_RENAME(theirs, ours) PPF_PRAGMA(redefine_extname theirs ours)

/* Redirects a symbol that the C library's own header has already chosen for a function. */
#define PPF_ALIAS(theirs, ours) __asm__(".set " #theirs ", " #ours);

#ifdef __APPLE__
#define PPF_REDIRECT(theirs, ours) PPF_ALIAS(_##theirs, _##ours)
#else
#define PPF_REDIRECT PPF_RENAME
#endif

PPF_REDIRECT(fopen, ppf_open_stdio)
PPF_REDIRECT(freopen, ppf_libc_freopen)
PPF_REDIRECT(open, ppf_libc_open)
PPF_REDIRECT(stat, ppf_libc_stat)
PPF_REDIRECT(lstat, ppf_libc_lstat)
PPF_REDIRECT(access, ppaccess)
PPF_REDIRECT(opendir, ppf_libc_opendir)
PPF_REDIRECT(readdir, ppf_libc_readdir)
PPF_REDIRECT(readdir_r, ppf_libc_readdir_r)
PPF_REDIRECT(closedir, ppf_libc_closedir)
PPF_REDIRECT(rewinddir, ppf_libc_rewinddir)
PPF_REDIRECT(telldir, ppf_libc_telldir)
PPF_REDIRECT(seekdir, ppf_libc_seekdir)

#ifdef _WIN32
/* MinGW would otherwise inline stat. A member's FILE is a real one here, so fileno and getc need no help. */
#ifndef __CRT__NO_INLINE
#define __CRT__NO_INLINE
#endif
PPF_RENAME(_stat64, ppf_libc_stat64)
#else
PPF_REDIRECT(fileno, ppf_libc_fileno)
PPF_REDIRECT(dirfd, ppf_libc_dirfd)
#endif

#ifdef __linux__
PPF_RENAME(getc, ppf_libc_getc)
PPF_RENAME(fgetc, ppf_libc_getc)
PPF_RENAME(fileno_unlocked, ppf_libc_fileno)
/* What glibc chooses under _FILE_OFFSET_BITS=64 and _FORTIFY_SOURCE. */
PPF_ALIAS(fopen64, ppf_open_stdio)
PPF_ALIAS(freopen64, ppf_libc_freopen)
#ifdef _FORTIFY_SOURCE
PPF_ALIAS(open, ppf_libc_open)
#endif
PPF_ALIAS(open64, ppf_libc_open64)
PPF_ALIAS(__open_2, ppf_libc_open)
PPF_ALIAS(__open64_2, ppf_libc_open64)
PPF_ALIAS(stat64, ppf_libc_stat64)
PPF_ALIAS(lstat64, ppf_libc_lstat64)
PPF_ALIAS(readdir64, ppf_libc_readdir64)
PPF_ALIAS(readdir64_r, ppf_libc_readdir64_r)

/* GCC's -flto loses such aliases in a large program, but keeps the first name that a function is declared with. */
#if defined(__gnu_linux__) && !defined(__clang__)
#ifdef __cplusplus
extern "C" {
#endif
struct _IO_FILE *fopen(const char *, const char *) __asm__("ppf_open_stdio");
struct _IO_FILE *freopen(const char *, const char *, struct _IO_FILE *) __asm__("ppf_libc_freopen");
#ifdef __cplusplus
}
#endif
#endif
#endif

#endif /* PPFILE_STDIO_H */

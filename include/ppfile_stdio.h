/* Makes existing C see into archives, without a change to it:
 *
 *     cc -include ppfile_stdio.h *.c -lppfile
 *
 * The calls below keep their declarations, and are bound to other symbols. This header therefore includes nothing, and
 * neither declares nor defines any of their names: the program's feature macros still come first, "struct stat" and
 * std::fopen compile, pointers to the functions work, and a build system's probes give the same answers. It needs GCC or
 * Clang, and with glibc, 2.33 or later. See docs/porting.md.
 */
#if !defined(PPFILE_STDIO_H) && !defined(__ASSEMBLER__)
#define PPFILE_STDIO_H

#define PPF_PRAGMA(text) _Pragma(#text)

/* Redirects a symbol in the assembler. This also reaches one that the C library's header chooses for a function. */
#if defined(__APPLE__) || (defined(_WIN32) && defined(__i386__))
#define PPF_ALIAS(theirs, ours) __asm__(".set _" #theirs ", _" #ours);
#else
#define PPF_ALIAS(theirs, ours) __asm__(".set " #theirs ", " #ours);
#endif

/* Binds a function that is declared later. The pragma leaves the program's static functions of that name alone. Apple's
 * headers choose their symbols themselves. */
#ifdef __APPLE__
#define PPF_BIND PPF_ALIAS
#else
#define PPF_BIND(theirs, ours) PPF_PRAGMA(redefine_extname theirs ours)
#ifdef __clang__
/* Clang would warn of each static function and C++ method that has one of the names. */
#pragma clang diagnostic ignored "-Wpragmas"
#endif
#endif

PPF_BIND(fopen, ppf_open_stdio)
PPF_BIND(freopen, ppf_libc_freopen)
PPF_BIND(open, ppf_libc_open)
PPF_BIND(creat, ppf_libc_creat)
PPF_BIND(stat, ppf_libc_stat)
PPF_BIND(chdir, ppchdir)
PPF_BIND(getcwd, ppf_libc_getcwd)
PPF_BIND(mkdir, ppf_libc_mkdir)
PPF_BIND(opendir, ppf_libc_opendir)
PPF_BIND(readdir, ppf_libc_readdir)
PPF_BIND(closedir, ppf_libc_closedir)
PPF_BIND(rewinddir, ppf_libc_rewinddir)
PPF_BIND(telldir, ppf_libc_telldir)
PPF_BIND(seekdir, ppf_libc_seekdir)

#ifdef _WIN32
/* A member's FILE is a real one here, so fileno and getc need no help. */

/* MinGW would otherwise inline stat, and call the others through the import table, which a static ppfile is not in. */
#ifndef __CRT__NO_INLINE
#define __CRT__NO_INLINE
#endif
#ifndef _CRTIMP
#define _CRTIMP
#endif

PPF_BIND(access, ppaccess)
PPF_BIND(rmdir, pprmdir)
PPF_BIND(unlink, ppunlink)
PPF_BIND(remove, ppremove)
PPF_BIND(rename, pprename)
PPF_BIND(_open, ppf_libc_open)
PPF_BIND(_creat, ppf_libc_creat)
PPF_BIND(_access, ppaccess)
PPF_BIND(_chdir, ppchdir)
PPF_BIND(_getcwd, ppf_libc_getcwd)
PPF_BIND(_mkdir, ppf_libc_mkdir)
PPF_BIND(_rmdir, pprmdir)
PPF_BIND(_unlink, ppunlink)

/* What MinGW chooses under _FORTIFY_SOURCE. */
PPF_ALIAS(_open, ppf_libc_open)

/* What the headers turn stat into, by macro or by symbol, for each size of time and of file. */
PPF_ALIAS(_stat32, ppf_libc_stat32)
PPF_ALIAS(_stat64, ppf_libc_stat64)
PPF_ALIAS(_stat32i64, ppf_libc_stat32i64)
PPF_ALIAS(_stat64i32, ppf_libc_stat64i32)
PPF_ALIAS(stat32, ppf_libc_stat32)
PPF_ALIAS(stat64, ppf_libc_stat64)
PPF_ALIAS(stat32i64, ppf_libc_stat32i64)
PPF_ALIAS(stat64i32, ppf_libc_stat64i32)
#else
PPF_BIND(fileno, ppf_libc_fileno)
PPF_BIND(openat, ppf_libc_openat)
PPF_BIND(lstat, ppf_libc_lstat)
PPF_BIND(fstat, ppf_libc_fstat)
PPF_BIND(fstatat, ppf_libc_fstatat)
PPF_BIND(access, ppf_libc_access)
PPF_BIND(faccessat, ppf_libc_faccessat)
PPF_BIND(readlink, ppf_libc_readlink)
PPF_BIND(readlinkat, ppf_libc_readlinkat)
PPF_BIND(realpath, ppf_libc_realpath)
PPF_BIND(fchdir, ppf_libc_fchdir)
PPF_BIND(mkdirat, ppf_libc_mkdirat)
PPF_BIND(rmdir, ppf_libc_rmdir)
PPF_BIND(unlink, ppf_libc_unlink)
PPF_BIND(unlinkat, ppf_libc_unlinkat)
PPF_BIND(remove, ppf_libc_remove)
PPF_BIND(rename, ppf_libc_rename)
PPF_BIND(renameat, ppf_libc_renameat)
PPF_BIND(symlink, ppf_libc_symlink)
PPF_BIND(chmod, ppf_libc_chmod)
PPF_BIND(utime, ppf_libc_utime)
PPF_BIND(utimes, ppf_libc_utimes)
PPF_BIND(mkstemp, ppf_libc_mkstemp)
PPF_BIND(mkstemps, ppf_libc_mkstemps)
PPF_BIND(mkostemp, ppf_libc_mkostemp)
PPF_BIND(mkdtemp, ppf_libc_mkdtemp)
PPF_BIND(fdopendir, ppf_libc_fdopendir)
PPF_BIND(dirfd, ppf_libc_dirfd)
PPF_BIND(readdir_r, ppf_libc_readdir_r)
PPF_BIND(scandir, ppf_libc_scandir)
#endif

#ifdef __APPLE__
PPF_ALIAS(fopen$DARWIN_EXTSN, ppf_open_stdio)
PPF_ALIAS(realpath$DARWIN_EXTSN, ppf_libc_realpath)
#ifdef __x86_64__
PPF_ALIAS(stat$INODE64, ppf_libc_stat)
PPF_ALIAS(lstat$INODE64, ppf_libc_lstat)
PPF_ALIAS(fstat$INODE64, ppf_libc_fstat)
PPF_ALIAS(fstatat$INODE64, ppf_libc_fstatat)
PPF_ALIAS(opendir$INODE64, ppf_libc_opendir)
PPF_ALIAS(fdopendir$INODE64, ppf_libc_fdopendir)
PPF_ALIAS(readdir$INODE64, ppf_libc_readdir)
PPF_ALIAS(readdir_r$INODE64, ppf_libc_readdir_r)
PPF_ALIAS(rewinddir$INODE64, ppf_libc_rewinddir)
PPF_ALIAS(telldir$INODE64, ppf_libc_telldir)
PPF_ALIAS(seekdir$INODE64, ppf_libc_seekdir)
PPF_ALIAS(scandir$INODE64, ppf_libc_scandir)
#endif
#endif

#ifdef __linux__
PPF_BIND(getc, ppf_libc_getc)
PPF_BIND(fgetc, ppf_libc_getc)
PPF_BIND(fileno_unlocked, ppf_libc_fileno)

/* Only glibc has this header. */
#if __has_include(<gnu/stubs.h>)
PPF_BIND(glob, ppf_libc_glob)
PPF_BIND(ftw, ppf_libc_ftw)
PPF_BIND(nftw, ppf_libc_nftw)
PPF_BIND(fts_open, ppf_libc_fts_open)
PPF_BIND(fts_read, ppf_libc_fts_read)
PPF_BIND(fts_children, ppf_libc_fts_children)
PPF_BIND(fts_close, ppf_libc_fts_close)
PPF_BIND(get_current_dir_name, ppf_libc_get_current_dir_name)
PPF_BIND(fgetwc, ppf_libc_fgetwc)
PPF_BIND(fgetwc_unlocked, ppf_libc_fgetwc_unlocked)
PPF_BIND(getwc, ppf_libc_getwc)
PPF_BIND(getwc_unlocked, ppf_libc_getwc_unlocked)
PPF_BIND(ungetwc, ppf_libc_ungetwc)
PPF_BIND(fgetws, ppf_libc_fgetws)
PPF_BIND(fgetws_unlocked, ppf_libc_fgetws_unlocked)
PPF_BIND(fwide, ppf_libc_fwide)
PPF_ALIAS(fwscanf, ppf_libc_fwscanf)
PPF_ALIAS(vfwscanf, ppf_libc_vfwscanf)
PPF_ALIAS(__isoc99_fwscanf, ppf_libc___isoc99_fwscanf)
PPF_ALIAS(__isoc99_vfwscanf, ppf_libc___isoc99_vfwscanf)
PPF_ALIAS(__isoc23_fwscanf, ppf_libc___isoc23_fwscanf)
PPF_ALIAS(__isoc23_vfwscanf, ppf_libc___isoc23_vfwscanf)

/* What glibc chooses under _FILE_OFFSET_BITS=64. */
PPF_ALIAS(fopen64, ppf_open_stdio)
PPF_ALIAS(freopen64, ppf_libc_freopen)
PPF_ALIAS(open64, ppf_libc_open64)
PPF_ALIAS(openat64, ppf_libc_openat64)
PPF_ALIAS(creat64, ppf_libc_creat64)
PPF_ALIAS(stat64, ppf_libc_stat64)
PPF_ALIAS(lstat64, ppf_libc_lstat64)
PPF_ALIAS(fstat64, ppf_libc_fstat64)
PPF_ALIAS(fstatat64, ppf_libc_fstatat64)
PPF_ALIAS(mkstemp64, ppf_libc_mkstemp64)
PPF_ALIAS(mkstemps64, ppf_libc_mkstemps64)
PPF_ALIAS(mkostemp64, ppf_libc_mkostemp64)
PPF_ALIAS(readdir64, ppf_libc_readdir64)
PPF_ALIAS(readdir64_r, ppf_libc_readdir64_r)
PPF_ALIAS(scandir64, ppf_libc_scandir64)
PPF_ALIAS(glob64, ppf_libc_glob64)
PPF_ALIAS(ftw64, ppf_libc_ftw64)
PPF_ALIAS(nftw64, ppf_libc_nftw64)
PPF_ALIAS(fts64_open, ppf_libc_fts64_open)
PPF_ALIAS(fts64_read, ppf_libc_fts64_read)
PPF_ALIAS(fts64_children, ppf_libc_fts64_children)
PPF_ALIAS(fts64_close, ppf_libc_fts64_close)

/* What glibc chooses under _FORTIFY_SOURCE, which the program may define after this header. It needs optimisation. */
#ifdef __OPTIMIZE__
PPF_ALIAS(__open_2, ppf_libc_open)
PPF_ALIAS(__open64_2, ppf_libc_open64)
PPF_ALIAS(__openat_2, ppf_libc_openat)
PPF_ALIAS(__openat64_2, ppf_libc_openat64)
PPF_ALIAS(__getcwd_chk, ppf_libc___getcwd_chk)
PPF_ALIAS(__realpath_chk, ppf_libc___realpath_chk)
PPF_ALIAS(__readlink_chk, ppf_libc___readlink_chk)
PPF_ALIAS(__readlinkat_chk, ppf_libc___readlinkat_chk)
PPF_ALIAS(__fgetws_chk, ppf_libc___fgetws_chk)
PPF_ALIAS(__fgetws_unlocked_chk, ppf_libc___fgetws_unlocked_chk)
PPF_ALIAS(fgetws, ppf_libc_fgetws)
PPF_ALIAS(fgetws_unlocked, ppf_libc_fgetws_unlocked)
PPF_ALIAS(openat, ppf_libc_openat)
PPF_ALIAS(getcwd, ppf_libc_getcwd)
PPF_ALIAS(realpath, ppf_libc_realpath)
PPF_ALIAS(readlink, ppf_libc_readlink)
PPF_ALIAS(readlinkat, ppf_libc_readlinkat)

/* An alias for "open" would also catch a static function of that name, so GCC gets glibc's private name instead. It
 * keeps the first symbol that a function is declared with. */
#ifdef __clang__
PPF_ALIAS(open, ppf_libc_open)
#elif defined(__cplusplus)
extern "C" int __open_alias(const char *, int, ...) __asm__("ppf_libc_open64");
#else
extern int __open_alias(const char *, int, ...) __asm__("ppf_libc_open64");
#endif
#endif /* __OPTIMIZE__ */
#endif /* glibc */
#endif /* __linux__ */

#endif /* PPFILE_STDIO_H */

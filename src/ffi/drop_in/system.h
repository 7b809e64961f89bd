/* The C library's headers, with every call under its own name: stat and stat64 are both wanted, and nothing inlined. */
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#undef _FORTIFY_SOURCE
#define _GNU_SOURCE

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>
#include <utime.h>

#ifdef __GLIBC__
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <search.h>

/* wchar.h gives these two the symbols of one C standard. wide.h wants each standard's, and declares them itself. */
#define fwscanf fwscanf_of_one_standard
#define vfwscanf vfwscanf_of_one_standard
#include <wchar.h>
#undef fwscanf
#undef vfwscanf
#endif

/* readdir_r is deprecated, but programs call it. The C library's promise of pointers that are not NULL is not kept. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpointer-bool-conversion"
#else
#pragma GCC diagnostic ignored "-Wnonnull-compare"
#endif

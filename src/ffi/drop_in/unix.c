/* The calls that ppfile_stdio.h binds on Unix: ppf_libc_open and so on. preload/preload.c builds the same calls again,
 * under the C library's own names. */
#include "system.h"

#include "../native.h"

#define DEFINE(name) EXPORT(ppf_libc_##name)
#define OURS(name) NAME(ppf_libc_##name)
#define REAL(name) name
#define IS_ACTIVE() 1

#include "calls.h"

/* A DIR * is the C library's own, and so is its descriptor. */
int DEFINE(dirfd)(DIR *dir) { return dirfd(dir); }

/* What the C files that define exports share. */
#define PPFILE_NO_INLINE
#define PPFILE_ANY_RUNTIME
#include "ppfile.h"

/* native.rs exports a jump to each, on the processors for which it has one. */
#if defined(__i386__) || defined(__x86_64__) || defined(__aarch64__) || defined(_M_IX86) || defined(_M_X64) || \
    defined(_M_ARM64)
#define NAME(name) ppf_c_##name
#define EXPORT(name) NAME(name)
#else
#define NAME(name) name
#define EXPORT(name) __attribute__((visibility("default"))) name
#endif

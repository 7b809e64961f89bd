/* libppfile_preload.so: the C library's file calls, under their own names, on the tree that libppfile.so sees.
 *
 * Most are the drop-in header's, from src/ffi/drop_in. This folder adds those that only a whole process needs. */
#include "../src/ffi/drop_in/system.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/inotify.h>
#include <sys/single_threaded.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#define PPFILE_NO_INLINE
#include "ppfile.h"

static int is_active(void);

/* Finds the next library's definition of a call. The constructor does it for all, but a call may come before that. */
__attribute__((noinline)) static void *look_up(void **slot, const char *name) {
    int errno_before = errno;
    void *function = dlsym(RTLD_NEXT, name);
    __atomic_store_n(slot, function, __ATOMIC_RELAXED);
    errno = errno_before;
    return function;
}

/* Every slot lies in one section, so that the constructor can fill them all. */
struct slot {
    void *function;
    const char *name;
};
extern struct slot __start_ppfile_slots[], __stop_ppfile_slots[];

#define REAL(name)                                                                                         \
    ({                                                                                                     \
        static struct slot slot __attribute__((section("ppfile_slots"), aligned(sizeof(void *)))) = {NULL, #name}; \
        void *function = __atomic_load_n(&slot.function, __ATOMIC_RELAXED);                                \
        (__typeof__(&name))(function ? function : look_up(&slot.function, #name));                         \
    })
#define DEFINE(name) (name)
#define OURS(name) name
#define IS_ACTIVE() is_active()

#pragma GCC visibility push(default)
#include "../src/ffi/drop_in/calls.h"

#include "files.h"
#include "programs.h"
#include "streams.h"
#pragma GCC visibility pop

/* Starting up */

static int has_started;

/* The merged tree is not asked by ppfile's own calls, nor by another allocator while it starts. Nor is it asked before
 * the C library has set up the environment, from which the tree takes its mounts. */
static int is_active(void) {
    int is_ready = __atomic_load_n(&has_started, __ATOMIC_RELAXED) || (environ && ppf_internal_malloc_is_plain());
    return is_ready && !ppf_internal_is_inside();
}

__attribute__((constructor)) static void start(void) {
    /* dlsym is not safe in a signal handler or in the child of a threaded program, and clears what dlerror has to say. */
    for (struct slot *slot = __start_ppfile_slots; slot < __stop_ppfile_slots; slot++) look_up(&slot->function, slot->name);
    dlerror();

    void *volatile block = malloc(1);
    free(block);
    __atomic_store_n(&has_started, 1, __ATOMIC_RELAXED);
}

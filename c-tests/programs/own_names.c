/* A program, in C or C++, that turns _FORTIFY_SOURCE on by itself and has things of its own named like bound calls. */
#define _FORTIFY_SOURCE 2
#include "../check.h"

#include <fcntl.h>
#include <limits.h>

#ifdef __cplusplus
struct Door {
    int open() { return 1; }
    int stat();
};
int Door::stat() { return 2; }

static void own_names(void) { CHECK(Door().open() + Door().stat() == 3); }
#else
/* No header here declares glob. */
static int glob(int number);
static void own_names(void) { CHECK(glob(1) == 2); }
__attribute__((noinline)) static int glob(int number) { return number + 1; }
#endif

int main(void) {
    char path[PATH_MAX];
    volatile int flags = O_RDONLY;
    volatile size_t size = sizeof path;
    own_names();
    make_archive("data.tre", "a", "a", NULL);
    CHECK(open("data/a", O_RDONLY) >= 0);
    CHECK(open("data/a", flags) >= 0);
    CHECK(openat(AT_FDCWD, "data/a", O_RDONLY) >= 0);
    CHECK(openat(AT_FDCWD, "data/a", flags) >= 0);
    CHECK(fopen("data/a", "r"));
    CHECK(realpath("data/a", path));
    CHECK(realpath("data/a", NULL));
    FAILS(readlink("data/a", path, sizeof path), -1, EINVAL);
    FAILS(readlink("data/a", path, size), -1, EINVAL);
    CHECK(chdir("data") == 0);
    CHECK(getcwd(path, sizeof path));
    CHECK(getcwd(path, size));
    return 0;
}

/* Calls what the drop-in header rebinds on every system. It is compiled, and never run. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

long use_files(const char *path, int flags) {
    struct stat status;
    long sum = freopen(path, "rb", fopen(path, "rb")) != NULL;
    sum += open(path, flags);
    sum += access(path, R_OK);
    sum += stat(path, &status);
#ifndef _WIN32
    sum += lstat(path, &status);
#endif
    return sum + (long)status.st_size;
}

long use_directories(const char *path) {
    DIR *dir = opendir(path);
    long sum = readdir(dir) != NULL;
    seekdir(dir, telldir(dir));
    rewinddir(dir);
#ifndef _WIN32
    sum += dirfd(dir);
#endif
    return sum + closedir(dir);
}

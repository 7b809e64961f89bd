/* Calls what the drop-in header rebinds on every system. It is compiled, and never run. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

long use_files(const char *path, int flags) {
    struct stat status;
    char name[256];
    long sum = freopen(path, "rb", fopen(path, "rb")) != NULL;
    sum += open(path, flags);
    sum += access(path, R_OK);
    sum += stat(path, &status);
    sum += chdir(path);
    sum += getcwd(name, sizeof name) != NULL;
    sum += rmdir(path);
#ifndef _WIN32
    sum += lstat(path, &status);
    sum += fstatat(AT_FDCWD, path, &status, 0);
    sum += openat(AT_FDCWD, path, flags);
    sum += mkdir(path, 0777);
    sum += realpath(path, NULL) != NULL;
#endif
    return sum + (long)status.st_size;
}

long use_directories(const char *path) {
    DIR *dir = opendir(path);
    long sum = readdir(dir) != NULL;
    seekdir(dir, telldir(dir));
    rewinddir(dir);
    return sum + closedir(dir);
}

/* FILE streams, and the working directory. libppfile.so has these whole. */

FILE *ppf_libc_freopen(const char *path, const char *mode, FILE *file);
int ppf_libc_fileno(FILE *file);
int ppf_libc_fchdir(int directory);

/* Opening a FIFO waits, and another thread can cancel that wait only if the C library is called from here. */
static FILE *open_stream(const char *path, const char *mode, FILE *(*open_real)(const char *, const char *)) {
    struct stat status;
    int errno_before = errno;
    if (!may_ask(path)) return open_real(path, mode);
    if (__libc_single_threaded || !mode || would_mislead(AT_FDCWD, path)) return ppf_open_stdio(path, mode);
    if (mode[0] == 'r') {
        FILE *file = open_real(path, mode);
        if (file || !is_absent(errno)) return file;
    } else if (REAL(stat)(path, &status) == 0 && S_ISFIFO(status.st_mode)) {
        return open_real(path, mode);
    }
    errno = errno_before;
    return ppf_open_stdio(path, mode);
}

FILE *fopen(const char *path, const char *mode) { return open_stream(path, mode, REAL(fopen)); }

FILE *fopen64(const char *path, const char *mode) { return open_stream(path, mode, REAL(fopen64)); }

FILE *freopen(const char *path, const char *mode, FILE *file) {
    return is_active() ? ppf_libc_freopen(path, mode, file) : REAL(freopen)(path, mode, file);
}

FILE *freopen64(const char *path, const char *mode, FILE *file) {
    return is_active() ? ppf_libc_freopen(path, mode, file) : REAL(freopen64)(path, mode, file);
}

/* A member's stream gets a descriptor only when it is asked for one, as std::ifstream does at once. */
int fileno(FILE *file) {
    /* ppf_libc_fileno hands a stream that is not ours back to fileno. */
    static __thread int is_asking;
    int errno_before = errno;
    int descriptor = REAL(fileno)(file);
    if (descriptor >= 0 || is_asking || !is_active()) return descriptor;
    errno = errno_before;
    is_asking = 1;
    descriptor = ppf_libc_fileno(file);
    is_asking = 0;
    return descriptor;
}

int fileno_unlocked(FILE *file) { return fileno(file); }

int chdir(const char *path) { return path && is_active() ? ppchdir(path) : REAL(chdir)(path); }

int fchdir(int directory) { return is_active() ? ppf_libc_fchdir(directory) : REAL(fchdir)(directory); }

/* Starting programs and loading libraries that are members. */

/* A child of vfork would share ppfile's caches with its parent, but not the descriptors and working directory that they
 * describe. */
pid_t vfork(void) { return fork(); }

/* Whether the C library would find nothing at `path`, or the wrong thing, so that the merged tree is to be asked. */
static int is_beyond_reach(const char *path) {
    int errno_before = errno;
    if (!may_ask(path)) return 0;
    int result = would_mislead(AT_FDCWD, path) || (REAL(access)(path, F_OK) != 0 && is_absent(errno));
    errno = errno_before;
    return result;
}

/* dlopen */

/* The path to hand to the loader. It lasts until this thread's next call. */
__attribute__((noinline)) static const char *library_path(const char *path) {
    static __thread char *last;
    if (!path || !strchr(path, '/') || !is_beyond_reach(path)) return path;
    char *found = ppf_internal_library(path);
    if (!found) return path;
    free(last);
    last = found;
    return found;
}

/* These end in a jump, so that the loader takes the run path and $ORIGIN of our caller. */
void *dlopen(const char *path, int flags) { return REAL(dlopen)(library_path(path), flags); }
void *dlmopen(Lmid_t space, const char *path, int flags) { return REAL(dlmopen)(space, library_path(path), flags); }

/* exec and posix_spawn */

/* One call that starts a program. */
struct launch {
    /* Makes the C library's call, and gives 0 or an errno. */
    int (*start)(const struct launch *launch, const char *path, char *const arguments[]);
    char *const *environment;
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static int start_by_exec(const struct launch *launch, const char *path, char *const arguments[]) {
    REAL(execve)(path, arguments, launch->environment);
    return errno;
}

static int start_by_spawn(const struct launch *launch, const char *path, char *const arguments[]) {
    return REAL(posix_spawn)(launch->child, path, launch->actions, launch->attributes, arguments, launch->environment);
}

/* Linux follows this many scripts that are each other's interpreters. */
enum { MOST_INTERPRETERS = 4 };

static int launch_path(const struct launch *launch, const char *path, char *const arguments[], int depth);

/* Starts `interpreter`, with `option` if there is one, on `script` and its arguments. */
static int launch_script(const struct launch *launch, const char *interpreter, const char *option, const char *script,
                         char *const arguments[], int depth) {
    if (depth == MOST_INTERPRETERS) return ELOOP;
    size_t count = 0, used = 0;
    while (arguments && arguments[count]) count++;
    const char **longer = calloc(count + 4, sizeof *longer);
    if (!longer) return ENOMEM;
    longer[used++] = interpreter;
    if (option) longer[used++] = option;
    longer[used++] = script;
    for (size_t i = 1; i < count; i++) longer[used++] = arguments[i];
    int error = launch_path(launch, interpreter, (char *const *)longer, depth + 1);
    free(longer);
    return error;
}

static int launch_path(const struct launch *launch, const char *path, char *const arguments[], int depth) {
    if (!is_beyond_reach(path)) return launch->start(launch, path, arguments);
    struct program program = {.copy = -1};
    int error;
    if (ppf_internal_program(path, &program) != 0) {
        /* The actions of posix_spawn may enter another directory, where the path does lead somewhere. */
        error = errno;
        if (launch->actions && error == ENOENT && !would_mislead(AT_FDCWD, path))
            error = launch->start(launch, path, arguments);
    } else if (program.is_script) {
        error = launch_script(launch, program.path, program.argument, path, arguments, depth);
    } else if (program.copy >= 0) {
        /* A spawned child may close its own descriptors first, so it is given the path of ours. */
        char copy[64];
        snprintf(copy, sizeof copy, "/proc/%d/fd/%d", (int)getpid(), program.copy);
        error = launch->start(launch, copy, arguments);
        close(program.copy);
    } else {
        error = launch->start(launch, program.path, arguments);
    }
    free(program.path);
    free(program.argument);
    return error;
}

/* Looks for `name` in $PATH as the C library does. Gives `name` itself if it has a slash, or else `found` or NULL. */
static const char *search_path(const char *name, char found[PATH_MAX]) {
    if (strchr(name, '/')) return name;
    const char *list = getenv("PATH");
    if (!list) list = "/bin:/usr/bin";
    for (;;) {
        const char *end = strchrnul(list, ':');
        int length = end == list ? snprintf(found, PATH_MAX, "./%s", name)
                                 : snprintf(found, PATH_MAX, "%.*s/%s", (int)(end - list), list, name);
        struct stat64 status;
        if (length < PATH_MAX && stat64(found, &status) == 0 && S_ISREG(status.st_mode) && eaccess(found, X_OK) == 0)
            return found;
        if (!*end) return NULL;
        list = end + 1;
    }
}

int execve(const char *path, char *const arguments[], char *const environment[]) {
    struct launch launch = {.start = start_by_exec, .environment = environment};
    errno = launch_path(&launch, path, arguments, 0);
    return -1;
}

int execvpe(const char *name, char *const arguments[], char *const environment[]) {
    struct launch launch = {.start = start_by_exec, .environment = environment};
    char found[PATH_MAX];
    const char *path = may_ask(name) ? search_path(name, found) : NULL;
    if (!path) return REAL(execvpe)(name, arguments, environment);
    int error = launch_path(&launch, path, arguments, 0);
    errno = error == ENOEXEC ? launch_script(&launch, "/bin/sh", NULL, path, arguments, 0) : error;
    return -1;
}

int execv(const char *path, char *const arguments[]) { return execve(path, arguments, environ); }
int execvp(const char *name, char *const arguments[]) { return execvpe(name, arguments, environ); }

static size_t count_arguments(const char *first, va_list *list) {
    size_t count = 0;
    va_list copy;
    va_copy(copy, *list);
    for (const char *argument = first; argument; argument = va_arg(copy, const char *)) count++;
    va_end(copy);
    return count;
}

/* Calls `exec` with the arguments in `list`, after whose NULL there may be an environment. */
static int exec_list(int (*exec)(const char *, char *const[], char *const[]), const char *path, const char *first,
                     va_list *list, int has_environment) {
    size_t count = count_arguments(first, list);
    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++) arguments[i] = va_arg(*list, char *);
    return exec(path, arguments, has_environment ? va_arg(*list, char **) : environ);
}

#define EXEC_LIST(name, exec, has_environment)                              \
    int name(const char *path, const char *first, ...) {                    \
        va_list list;                                                       \
        va_start(list, first);                                              \
        int result = exec_list(exec, path, first, &list, has_environment);  \
        va_end(list);                                                       \
        return result;                                                      \
    }
EXEC_LIST(execl, execve, 0)
EXEC_LIST(execle, execve, 1)
EXEC_LIST(execlp, execvpe, 0)

int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) {
    struct launch launch = {start_by_spawn, environment, child, actions, attributes};
    return launch_path(&launch, path, arguments, 0);
}

int posix_spawnp(pid_t *child, const char *name, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) {
    char found[PATH_MAX];
    const char *path = may_ask(name) ? search_path(name, found) : NULL;
    if (!path) return REAL(posix_spawnp)(child, name, actions, attributes, arguments, environment);
    return posix_spawn(child, path, actions, attributes, arguments, environment);
}

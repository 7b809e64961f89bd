/* The calls on a DIR * that are alike on Unix and Windows. */

long DEFINE(telldir)(DIR *dir) {
    long ours = IS_ACTIVE() ? ppf_internal_dir_tell(dir) : 0;
    return ours ? ours : REAL(telldir)(dir);
}

void DEFINE(seekdir)(DIR *dir, long position) {
    if (!IS_ACTIVE() || !ppf_internal_dir_seek(dir, position)) REAL(seekdir)(dir, position);
}

void DEFINE(rewinddir)(DIR *dir) {
    if (IS_ACTIVE()) ppf_internal_dir_seek(dir, 0);
    REAL(rewinddir)(dir);
}

int DEFINE(closedir)(DIR *dir) {
    if (IS_ACTIVE()) ppf_internal_dir_closed(dir);
    return REAL(closedir)(dir);
}

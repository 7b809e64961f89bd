/* Loads a game through ppfopen, without knowing which of its files are packed. */
#include <ppfile.h>

static int show(const char *path) {
    char line[256];
    ppStat status;
    int failed;
    ppFile *file = ppfopen(path, "r");
    if (!file || ppstat(path, &status) != 0) {
        fprintf(stderr, "%s\n", ppf_last_error());
        return 1;
    }
    printf("%-22s %-9s", path, status.flags & PPF_PACKED ? "(packed)" : "(loose)");
    while (ppfgets(line, sizeof line, file)) fputs(line, stdout);
    failed = ppferror(file);
    if (failed) fprintf(stderr, "%s\n", ppf_last_error());
    ppfclose(file);
    return failed;
}

int main(void) {
    int failed = show("data/title.txt");
    failed |= show("data/rooms/hall.txt");
    failed |= show("data/rooms/cellar.txt");
    return failed;
}

/* What an interpreter does with the resources of a TADS game or a Blorb.
 * usage: tads_client GAME [NAME...] */
#include <ppfile.h>

static const char *const media[] = {
    "unknown", "JPEG", "PNG", "MNG",       "MIDI", "WAV",    "MPEG audio", "Ogg Vorbis", "AIFF",
    "MOD",     "song", "GIF", "rectangle", "text", "binary", "Z-code",     "Glulx",
};
static const char *const layers[] = {"loose file", "game file", "resource file", "linked file", "package"};

/* An old decoder seeks in the container by itself. Where it cannot, as in a packed game, it is given a stream. */
static int first_byte(ResSet *set, const char *name, const ResInfo *info) {
    int byte = EOF;
    if (info->is_direct) {
        FILE *file = fopen(info->container, "rb");
        if (!file) return EOF;
        if (info->size > 0 && fseek(file, (long)info->offset, SEEK_SET) == 0) byte = fgetc(file);
        fclose(file);
    } else {
        ppFile *file = res_fopen(set, name);
        if (!file) return EOF;
        byte = ppfgetc(file);
        ppfclose(file);
    }
    return byte;
}

static void show(ResSet *set, const char *name) {
    ResInfo info;
    if (res_lookup(set, name, &info) != 0) {
        printf("%s\n", ppf_last_error());
        return;
    }
    printf("%s: %s, %ld bytes from the %s, starting with %d\n", name, media[info.media_type], (long)info.size,
           layers[info.layer], first_byte(set, name, &info));
}

int main(int argc, char **argv) {
    ResSet *set;
    const char *title, *cover;
    size_t i;
    if (argc < 2) {
        fprintf(stderr, "usage: tads_client GAME [NAME...]\n");
        return 1;
    }
    set = res_set_open(argv[1], NULL);
    if (!set) {
        fprintf(stderr, "%s\n", ppf_last_error());
        return 1;
    }
    title = res_game_info(set, "Name");
    cover = res_cover_art(set);
    printf("%s, with the cover %s\n", title ? title : "An untitled game", cover ? cover : "missing");
    if (argc == 2) {
        for (i = 0; i < res_count(set); i++) show(set, res_at(set, i));
    } else {
        for (i = 2; i < (size_t)argc; i++) show(set, argv[i]);
    }
    res_set_close(set);
    return 0;
}

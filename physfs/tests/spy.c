/* Is preloaded into a game. It logs each PHYSFS_openRead to the file $SPY_LOG. If $SPY_FRAME names a file, it saves the
 * twentieth frame there and ends the game. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <physfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int SDL_GetRendererOutputSize(void *renderer, int *width, int *height);
int SDL_RenderReadPixels(void *renderer, const void *area, unsigned format, void *pixels, int pitch);

enum { ARGB8888 = 0x16362004 };

PHYSFS_File *PHYSFS_openRead(const char *path) {
    PHYSFS_File *(*open_read)(const char *) = (PHYSFS_File * (*)(const char *)) dlsym(RTLD_NEXT, "PHYSFS_openRead");
    PHYSFS_File *file = open_read(path);
    FILE *log = fopen(getenv("SPY_LOG"), "a");
    fprintf(log, "%s %lld\n", path, file ? PHYSFS_fileLength(file) : -1);
    fclose(log);
    return file;
}

void SDL_RenderPresent(void *renderer) {
    static int frames;
    if (!getenv("SPY_FRAME") || ++frames < 20) return;
    int width, height;
    if (SDL_GetRendererOutputSize(renderer, &width, &height) != 0) _exit(1);
    void *pixels = calloc((size_t)width * (size_t)height, 4);
    if (SDL_RenderReadPixels(renderer, NULL, ARGB8888, pixels, width * 4) != 0) _exit(1);
    FILE *frame = fopen(getenv("SPY_FRAME"), "wb");
    fwrite(pixels, 4, (size_t)width * (size_t)height, frame);
    _exit(fclose(frame) != 0);
}

/* Gives SDL any path that ppfopen can open, for platforms where no library can be preloaded.
 *
 * Include it after SDL's own header, which decides between the two calls:
 *
 *     SDL_Surface *hero = IMG_Load_RW(ppf_sdl_rwops("data/hero.png", "rb"), 1);           SDL 2
 *     SDL_Surface *hero = IMG_Load_IO(ppf_sdl_iostream("data/hero.png", "rb"), true);     SDL 3
 *
 * They stand in for SDL_RWFromFile and SDL_IOFromFile. A failure gives NULL, and SDL_GetError has the cause.
 */
#ifndef PPFILE_SDL_H
#define PPFILE_SDL_H

#include "ppfile.h"

#if !defined(SDL_MAJOR_VERSION) || SDL_MAJOR_VERSION < 2
#error "include SDL.h or SDL3/SDL.h before ppfile_sdl.h"
#endif

/* Hands ppfile's last message to SDL, and gives -1. */
static inline int ppf_sdl_fail(void) {
    SDL_SetError("%s", ppf_last_error());
    return -1;
}

/* SDL never translates line ends, so the file is binary whatever the mode says. */
static inline ppFile *ppf_sdl_open(const char *path, const char *mode) {
    char binary_mode[16];
    ppFile *file;
    SDL_snprintf(binary_mode, sizeof binary_mode, "%s%s", mode ? mode : "", mode && SDL_strchr(mode, 'b') ? "" : "b");
    file = ppfopen(path, binary_mode);
    if (!file) ppf_sdl_fail();
    return file;
}

/* SDL numbers its three kinds of seek as stdio does. */
static inline Sint64 ppf_sdl_seek_file(ppFile *file, Sint64 offset, int whence) {
    int only_asks = whence == SEEK_CUR && offset == 0;
    if (!only_asks && ppfseeko(file, offset, whence) != 0) return ppf_sdl_fail();
    return ppftello(file);
}

static inline Sint64 ppf_sdl_size_of_file(ppFile *file) {
    Sint64 position = ppftello(file);
    Sint64 size = position < 0 ? ppf_sdl_fail() : ppf_sdl_seek_file(file, 0, SEEK_END);
    return size < 0 || ppf_sdl_seek_file(file, position, SEEK_SET) < 0 ? -1 : size;
}

#if SDL_MAJOR_VERSION == 2

static inline ppFile *ppf_sdl_file(SDL_RWops *stream) { return (ppFile *)stream->hidden.unknown.data1; }

static inline Sint64 SDLCALL ppf_sdl_size(SDL_RWops *stream) { return ppf_sdl_size_of_file(ppf_sdl_file(stream)); }

static inline Sint64 SDLCALL ppf_sdl_seek(SDL_RWops *stream, Sint64 offset, int whence) {
    return ppf_sdl_seek_file(ppf_sdl_file(stream), offset, whence);
}

static inline size_t SDLCALL ppf_sdl_read(SDL_RWops *stream, void *into, size_t size, size_t count) {
    size_t done = ppfread(into, size, count, ppf_sdl_file(stream));
    if (done < count && ppferror(ppf_sdl_file(stream))) ppf_sdl_fail();
    return done;
}

static inline size_t SDLCALL ppf_sdl_write(SDL_RWops *stream, const void *from, size_t size, size_t count) {
    size_t done = ppfwrite(from, size, count, ppf_sdl_file(stream));
    if (done < count && ppferror(ppf_sdl_file(stream))) ppf_sdl_fail();
    return done;
}

static inline int SDLCALL ppf_sdl_close(SDL_RWops *stream) {
    int result = ppfclose(ppf_sdl_file(stream)) == 0 ? 0 : ppf_sdl_fail();
    SDL_FreeRW(stream);
    return result;
}

/* SDL_RWFromFile, in the tree that ppfopen sees. */
static inline SDL_RWops *ppf_sdl_rwops(const char *path, const char *mode) {
    SDL_RWops *stream = SDL_AllocRW();
    if (!stream) return NULL;
    stream->hidden.unknown.data1 = ppf_sdl_open(path, mode);
    if (!stream->hidden.unknown.data1) {
        SDL_FreeRW(stream);
        return NULL;
    }
    stream->type = SDL_RWOPS_UNKNOWN;
    stream->size = ppf_sdl_size;
    stream->seek = ppf_sdl_seek;
    stream->read = ppf_sdl_read;
    stream->write = ppf_sdl_write;
    stream->close = ppf_sdl_close;
    return stream;
}

#else

static inline Sint64 SDLCALL ppf_sdl_size(void *file) { return ppf_sdl_size_of_file((ppFile *)file); }

static inline Sint64 SDLCALL ppf_sdl_seek(void *file, Sint64 offset, SDL_IOWhence whence) {
    return ppf_sdl_seek_file((ppFile *)file, offset, (int)whence);
}

static inline SDL_IOStatus ppf_sdl_error_status(void) {
    ppf_sdl_fail();
    return SDL_IO_STATUS_ERROR;
}

static inline size_t SDLCALL ppf_sdl_read(void *file, void *into, size_t size, SDL_IOStatus *status) {
    size_t done = ppfread(into, 1, size, (ppFile *)file);
    if (done < size) *status = ppferror((ppFile *)file) ? ppf_sdl_error_status() : SDL_IO_STATUS_EOF;
    return done;
}

static inline size_t SDLCALL ppf_sdl_write(void *file, const void *from, size_t size, SDL_IOStatus *status) {
    size_t done = ppfwrite(from, 1, size, (ppFile *)file);
    if (done < size) *status = ppf_sdl_error_status();
    return done;
}

static inline bool SDLCALL ppf_sdl_flush(void *file, SDL_IOStatus *status) {
    if (ppfflush((ppFile *)file) == 0) return true;
    *status = ppf_sdl_error_status();
    return false;
}

static inline bool SDLCALL ppf_sdl_close(void *file) {
    if (ppfclose((ppFile *)file) == 0) return true;
    ppf_sdl_fail();
    return false;
}

/* SDL_IOFromFile, in the tree that ppfopen sees. */
static inline SDL_IOStream *ppf_sdl_iostream(const char *path, const char *mode) {
    SDL_IOStreamInterface calls;
    SDL_IOStream *stream;
    ppFile *file = ppf_sdl_open(path, mode);
    if (!file) return NULL;
    SDL_INIT_INTERFACE(&calls);
    calls.size = ppf_sdl_size;
    calls.seek = ppf_sdl_seek;
    calls.read = ppf_sdl_read;
    calls.write = ppf_sdl_write;
    calls.flush = ppf_sdl_flush;
    calls.close = ppf_sdl_close;
    stream = SDL_OpenIO(&calls, file);
    if (!stream) ppfclose(file);
    return stream;
}

#endif

#endif /* PPFILE_SDL_H */

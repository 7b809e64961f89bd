/* ppfile_sdl.h, with SDL 2 or, given -DWITH_SDL3, SDL 3. Run it in an empty directory. */
#include "../check.h"

#ifdef WITH_SDL3
#include <SDL3/SDL.h>
#else
#include <SDL.h>
#endif
#include <ppfile_sdl.h>

#ifndef WITH_SDL3
/* SDL 2 under SDL 3's names. */
#define SDL_IOStream SDL_RWops
#define ppf_sdl_iostream ppf_sdl_rwops
#define SDL_CreateSurface(width, height, format) SDL_CreateRGBSurfaceWithFormat(0, width, height, 24, format)
#define SDL_SaveBMP_IO(picture, stream, closes) (SDL_SaveBMP_RW(picture, stream, closes) == 0)
#define SDL_LoadBMP_IO SDL_LoadBMP_RW
#define SDL_GetIOSize SDL_RWsize
#define SDL_SeekIO SDL_RWseek
#define SDL_IO_SEEK_END RW_SEEK_END
#define SDL_ReadIO(stream, into, size) SDL_RWread(stream, into, 1, size)
#define SDL_CloseIO(stream) (SDL_RWclose(stream) == 0)
#endif

int main(void) {
    SDL_Surface *drawn = SDL_CreateSurface(64, 64, SDL_PIXELFORMAT_BGR24);
    size_t size = 64 * 64 * 3;
    for (size_t at = 0; at < size; at++) ((unsigned char *)drawn->pixels)[at] = pattern(at);
    put("source/text", "0123456789");
    CHECK(SDL_SaveBMP_IO(drawn, ppf_sdl_iostream("source/picture.bmp", "w"), 1));
    pack("data.tre", "source", PPF_PACK_FAST);

    SDL_Surface *loaded = SDL_LoadBMP_IO(ppf_sdl_iostream("data/picture.bmp", "rb"), 1);
    CHECK(loaded);
    CHECK(is_pattern(loaded->pixels, 0, size));

    char text[8] = "";
    SDL_IOStream *stream = ppf_sdl_iostream("data/text", "rb");
    CHECK(SDL_SeekIO(stream, -3, SDL_IO_SEEK_END) == 7);
    CHECK(SDL_GetIOSize(stream) == 10);
    CHECK(SDL_ReadIO(stream, text, sizeof text) == 3);
    CHECK(same(text, "789"));
    CHECK(SDL_CloseIO(stream));

    CHECK(!ppf_sdl_iostream("data/absent", "rb"));
    CHECK(strstr(SDL_GetError(), "data/absent"));
    return 0;
}

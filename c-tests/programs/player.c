/* Preloaded into an SDL 2 game, this plays it on a clock of its own, so that every run is the same.
 *
 * PLAYER_SCRIPT has one letter for each step: 'r' presses Return, 'd' presses Down, and '.' waits. After the last step
 * the picture is saved as PLAYER_PICTURE, and the game is ended. */
#define _GNU_SOURCE
#include <SDL.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { MILLISECONDS_IN_A_STEP = 500 };

static Uint32 now;
static size_t steps_done;
static SDL_Surface *picture;
static SDL_TimerCallback timer;
static void *timer_argument;

static void press(SDL_Keycode key) {
    SDL_Event event = {.key = {.type = SDL_KEYDOWN, .state = SDL_PRESSED, .keysym = {SDL_GetScancodeFromKey(key), key, 0, 0}}};
    SDL_PushEvent(&event);
    event.key.type = SDL_KEYUP;
    event.key.state = SDL_RELEASED;
    SDL_PushEvent(&event);
}

static void pass_time(Uint32 milliseconds) {
    now += milliseconds;
    if (!picture || now / MILLISECONDS_IN_A_STEP <= steps_done) return;
    switch (getenv("PLAYER_SCRIPT")[steps_done++]) {
    case 'r':
        press(SDLK_RETURN);
        break;
    case 'd':
        press(SDLK_DOWN);
        break;
    case 0:
        _exit(SDL_SaveBMP(picture, getenv("PLAYER_PICTURE")) != 0);
    }
}

void SDL_RenderPresent(SDL_Renderer *renderer) {
    int width, height;
    SDL_GetRendererOutputSize(renderer, &width, &height);
    SDL_FreeSurface(picture);
    picture = SDL_CreateRGBSurfaceWithFormat(0, width, height, 24, SDL_PIXELFORMAT_BGR24);
    SDL_RenderReadPixels(renderer, NULL, picture->format->format, picture->pixels, picture->pitch);
}

/* Time passes only when the game's main thread waits, or looks at the clock. */

Uint32 SDL_GetTicks(void) {
    if (gettid() == getpid()) pass_time(1);
    return now;
}

void SDL_Delay(Uint32 milliseconds) {
    if (gettid() == getpid())
        pass_time(milliseconds ? milliseconds : 1);
    else
        usleep(milliseconds * 1000);
}

SDL_TimerID SDL_AddTimer(Uint32 interval, SDL_TimerCallback callback, void *argument) {
    (void)interval;
    timer = callback;
    timer_argument = argument;
    return 1;
}

SDL_bool SDL_RemoveTimer(SDL_TimerID id) {
    (void)id;
    timer = NULL;
    return SDL_TRUE;
}

int SDL_WaitEvent(SDL_Event *event) {
    while (!SDL_PollEvent(event)) {
        pass_time(50);
        if (timer) timer(50, timer_argument);
    }
    return 1;
}

/* Games seed their random numbers from these. */

time_t time(time_t *out) {
    if (out) *out = 1000000000;
    return 1000000000;
}

int gettimeofday(struct timeval *restrict out, void *restrict zone) {
    (void)zone;
    *out = (struct timeval){1000000000, 0};
    return 0;
}

/* INSTEAD starts GTK for a file dialog, and GTK gives up without a display. */
void gtk_init(int *count, char ***arguments) { (void)count, (void)arguments; }

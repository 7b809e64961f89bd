/* C library calls whose names or types differ by platform. */
#define _GNU_SOURCE

#include <stdint.h>
#include <string.h>
#include <time.h>

#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 32)
#include <sys/single_threaded.h>
const char *const ppf_c_single_threaded = &__libc_single_threaded;
#else
const char *const ppf_c_single_threaded = "";
#endif

int64_t ppf_c_local_seconds(int year, int month, int day, int hour, int minute, int second) {
    struct tm local;
    memset(&local, 0, sizeof local);
    local.tm_year = year - 1900;
    local.tm_mon = month - 1;
    local.tm_mday = day;
    local.tm_hour = hour;
    local.tm_min = minute;
    local.tm_sec = second;
    local.tm_isdst = -1;
    return mktime(&local);
}

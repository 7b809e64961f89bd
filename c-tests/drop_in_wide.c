/* With the drop-in header, the first wide call on a member's stream can carry any character. */
/* test-flags: -include ppfile_stdio.h */
/* test-flags: -include ppfile_stdio.h -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 */
/* test-only: glibc */
#include "check.h"

#include <locale.h>
#include <wchar.h>

enum { STREAMS = 5 };

int main(void) {
    FILE *files[STREAMS];
    wchar_t text[8];
    put("input/japanese", "\u65e5\u672c");
    pack("data.tre", "input", PPF_PACK_DEFAULT);

    /* Until there is a multibyte locale, opening a stream cannot tell what its first character will be. */
    for (int i = 0; i < STREAMS; i++) files[i] = fopen("data/japanese", "r");
    CHECK(setlocale(LC_ALL, "C.UTF-8"));

    CHECK(fgetwc(files[0]) == 0x65e5);
    CHECK(fgetws(text, 8, files[1]));
    CHECK(wcscmp(text, L"\u65e5\u672c") == 0);
    CHECK(ungetwc(0x3042, files[2]) == 0x3042);
    CHECK(getwc(files[2]) == 0x3042);
    CHECK(getwc(files[2]) == 0x65e5);
    CHECK(fwide(files[3], 1) > 0);
    CHECK(fgetwc(files[3]) == 0x65e5);
    CHECK(fwscanf(files[4], L"%7ls", text) == 1);
    CHECK(text[0] == 0x65e5);
    for (int i = 0; i < STREAMS; i++) CHECK(fclose(files[i]) == 0);
    return 0;
}

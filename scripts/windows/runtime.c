/* Part of the DLL's import library. It links only into a program on the C runtime that it was compiled for. */
#include <stdio.h>

extern char import_head __asm__("_head_ppfile_dll");
#ifdef _UCRT
extern char only_in_this_runtime __asm__("__imp__configure_narrow_argv");
#else
extern char only_in_this_runtime __asm__("__imp___badioinfo");
#endif

/* It is a constructor, because --gc-sections keeps those. */
void ppf_runtime_guard(void) __asm__("ppf_runtime_guard") __attribute__((constructor));

void ppf_runtime_guard(void) {
    const char *volatile used = &import_head;
    used = &only_in_this_runtime;
    (void)used;
}

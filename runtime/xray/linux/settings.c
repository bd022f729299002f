#include "runtime/xray/settings.h"

/* Only named, so that the linker exports the program's own. */
extern const char *default_xray_options(void) __asm__("__xray_default_options")
	__attribute__((weak, visibility("default")));

const char *luge_xray_program_defaults(void)
{
	return default_xray_options ? default_xray_options() : NULL;
}

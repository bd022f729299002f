#include "runtime/xray/settings.h"

#include "runtime/port/export.h"

#include <luge_xray.h>

/* dyld binds a weak definition to the program's, if that has one. */
LUGE_EXPORT __attribute__((weak)) const char *__xray_default_options(void)
{
	return NULL;
}

const char *luge_xray_program_defaults(void)
{
	return __xray_default_options();
}

#include "cli/export/deflate.h"

bool buffer_deflate(struct buffer *out, const struct buffer *plain, enum wrapping wrapping)
{
	(void)out;
	(void)plain;
	(void)wrapping;
	return false;
}

#include "cli/export/deflate.h"

#include "cli/core/message.h"

#include <zlib.h>

enum { GZIP_WINDOW_FLAG = 16, MEMORY_LEVEL = 8 };

bool buffer_deflate(struct buffer *out, const struct buffer *plain, enum wrapping wrapping)
{
	const int window = MAX_WBITS + (wrapping == WRAP_GZIP ? GZIP_WINDOW_FLAG : 0);
	z_stream stream = { .next_in = plain->bytes, .avail_in = (uInt)plain->size };

	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		fail("out of memory");
	stream.avail_out = (uInt)deflateBound(&stream, plain->size);
	stream.next_out = buffer_room(out, stream.avail_out);
	if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
		fail("cannot compress the output");
	out->size += stream.total_out;
	deflateEnd(&stream);
	return true;
}

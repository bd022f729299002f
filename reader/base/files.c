#include "reader/base/files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void read_at(int descriptor, uint64_t offset, void *buffer, size_t size)
{
	size_t done = 0;

	while (done < size) {
		const ssize_t got = pread(descriptor, (char *)buffer + done, size - done,
					  (off_t)(offset + done));

		if (got > 0)
			done += (size_t)got;
		else if (!got || errno != EINTR)
			break;
	}
	memset((char *)buffer + done, 0, size - done);
}

#include "patcher/image/image_file.h"

#include "patcher/image/hash.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t identity_of(const struct luge_image *image, const struct stat *status)
{
	const uint64_t marks[] = { (uint64_t)status->st_dev, status->st_ino,
				   (uint64_t)status->st_ctim.tv_sec,
				   (uint64_t)status->st_ctim.tv_nsec };

	return luge_hash_bytes(image->fingerprint, marks, sizeof marks);
}

int luge_image_file_reopen(const struct luge_image_file *file, const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0 || (!fstat(fd, &status) && identity_of(file->image, &status) == file->identity))
		return fd;
	close(fd);
	return -1;
}

bool luge_image_file_try(const struct luge_image *image, const char *path,
			 struct luge_image_file *file)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	void *bytes = MAP_FAILED;

	if (fd < 0)
		return false;
	if (!fstat(fd, &status))
		bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return false;

	file->mapping = (struct luge_span){ bytes, (size_t)status.st_size };
	file->keeper = NULL;
	file->identity = identity_of(image, &status);
	return luge_image_file_check(image, file);
}

bool luge_image_file_check(const struct luge_image *image, struct luge_image_file *file)
{
	file->image = image;
	if (!luge_binary_parse(&file->binary, file->mapping.bytes, file->mapping.size) &&
	    luge_image_is_from(image, &file->binary))
		return true;
	luge_image_file_close(file);
	return false;
}

void luge_image_file_close(struct luge_image_file *file)
{
	if (file->keeper)
		*file->keeper = (struct luge_kept_file){ luge_image_file_shrink(file),
							 file->mapping.size, file->identity };
	else
		munmap((void *)file->mapping.bytes, file->mapping.size);
}

void luge_kept_file_drop(struct luge_kept_file *kept)
{
	if (kept->part.size)
		munmap((void *)kept->part.bytes, kept->part.size);
	*kept = (struct luge_kept_file){ 0 };
}

#include "reader/symbols/debug_info.h"

#include "reader/symbols/debug_places.h"
#include "reader/symbols/source_dsym.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct dwarf_file {
	int descriptor;
	Dwarf *dwarf;
};

struct debug_info {
	struct pool *pool;
	struct dwarf_file own;
	struct dwarf_file shared; /* what dwz has moved out of several files, if any */
	Elf *wrapping;            /* of a .dSYM, and read from `image` */
	bool is_broken; /* libdw ran out of memory, and what it holds is not safe to touch again */
	char image[] __attribute__((aligned(8)));
};

/* The file on whose behalf this thread is in libdw, whose handler below takes no argument. */
static _Thread_local struct debug_info *active_info;

/* Replaces libdw's own handler, which exits. */
__attribute__((noreturn)) static void fail_in_libdw(void)
{
	active_info->is_broken = true;
	pool_fail_no_memory(active_info->pool);
}

static struct dwarf_file open_dwarf(const char *path)
{
	const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return (struct dwarf_file){ descriptor,
				    descriptor < 0 ? NULL : dwarf_begin(descriptor, DWARF_C_READ) };
}

static void close_dwarf(struct dwarf_file file, bool is_broken)
{
	if (!is_broken)
		dwarf_end(file.dwarf);
	if (file.descriptor >= 0)
		close(file.descriptor);
}

static void close_info(void *memory)
{
	const struct debug_info *info = memory;

	close_dwarf(info->own, info->is_broken);
	close_dwarf(info->shared, info->is_broken);
	if (!info->is_broken)
		elf_end(info->wrapping);
}

struct shared_search {
	struct debug_info *info;
	const void *id;
	ssize_t id_size;
};

static bool take_shared(const char *path, void *context)
{
	const struct shared_search *search = context;
	const struct dwarf_file file = open_dwarf(path);
	const void *id;

	if (!file.dwarf ||
	    dwelf_elf_gnu_build_id(dwarf_getelf(file.dwarf), &id) != search->id_size ||
	    memcmp(id, search->id, (size_t)search->id_size) != 0) {
		close_dwarf(file, false);
		return false;
	}
	search->info->shared = file;
	dwarf_new_oom_handler(file.dwarf, fail_in_libdw);
	dwarf_setalt(search->info->own.dwarf, file.dwarf);
	return true;
}

/* Returns false if the DWARF cannot be trusted. libdw finds a shared file by itself, but in fewer
 * places, and takes one of another build. */
static bool attach_shared(struct debug_info *info, const char *path)
{
	struct shared_search search = { .info = info };
	const struct debug_visitor visitor = { take_shared, &search };
	const char *name;

	search.id_size = dwelf_dwarf_gnu_debugaltlink(info->own.dwarf, &name, &search.id);
	if (search.id_size <= 0)
		return true;

	const char *in_tree = strstr(name, "/.dwz/");

	return (*name == '/' ? take_shared(name, &search)
			     : debug_places_by_name(visitor, path, name)) ||
	       debug_places_by_id(visitor, search.id, (size_t)search.id_size) ||
	       (in_tree && debug_places_global(visitor, in_tree)) || !dwarf_getalt(info->own.dwarf);
}

static struct debug_info *create_info(struct pool *pool, const struct binary_file *file)
{
	const bool is_elf = file->binary.format == LUGE_BINARY_ELF;
	const size_t image_size = is_elf ? 0 : dsym_wrap_as_elf(&file->binary, NULL);
	struct debug_info *info = pool_allocate(pool, 1, sizeof *info + image_size);

	info->pool = pool;
	info->own.descriptor = info->shared.descriptor = -1;
	if (is_elf) {
		info->own = open_dwarf(file->path);
	} else if (image_size) {
		dsym_wrap_as_elf(&file->binary, info->image);
		elf_version(EV_CURRENT);
		info->wrapping = elf_memory(info->image, image_size);
		if (info->wrapping)
			info->own.dwarf = dwarf_begin_elf(info->wrapping, DWARF_C_READ, NULL);
	}
	pool_set_cleanup(info, close_info);
	return info;
}

struct debug_info *debug_info_open(struct pool *pool, const struct binary_file *file)
{
	struct debug_info *info = create_info(pool, file);

	if (info->own.dwarf) {
		dwarf_new_oom_handler(debug_info_use(info), fail_in_libdw);
		if (attach_shared(info, file->path))
			return info;
	}
	pool_free(info);
	return NULL;
}

Dwarf *debug_info_use(struct debug_info *info)
{
	active_info = info;
	if (info->is_broken)
		pool_fail_no_memory(info->pool);
	return info->own.dwarf;
}

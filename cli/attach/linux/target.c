#include "cli/attach/linux/target.h"

#include "cli/attach/linux/access.h"
#include "cli/attach/linux/cpu.h"
#include "cli/attach/linux/tracer.h"

enum { CODE_ALIGNMENT = 16 };

static uint64_t needed_function(const struct target *target, const char *name)
{
	const uint64_t address = images_find(&target->images, name).start;

	if (!address)
		tracer_fail("it has no %s, as on a glibc before 2.34: link it with "
			    "-pthread, " OR_USE_CONTROL,
			    name);
	return address;
}

/* Before glibc 2.34, libpthread is a part of it. */
static bool is_of_libc(const struct target *target, const struct image *image)
{
	return image == target->libc ||
	       image_find(&target->images, image, "__pthread_unwind_next").start;
}

static bool is_replaced(const struct target *target, const char *name)
{
	const struct image *owner = images_owner(&target->images, name);

	return owner && !is_of_libc(target, owner);
}

/* Only an image that is never unloaded will do. */
static uint64_t find_return_address(const struct target *target)
{
	const struct image *choices[] = { images_owner(&target->images, "_rtld_global"),
					  target->libc, target->images.items };

	for (size_t i = 0; i < sizeof choices / sizeof(void *); i++) {
		if (!choices[i])
			continue;

		const struct luge_range spare = choices[i]->spare_code;
		const uint64_t start =
			(spare.start + CODE_ALIGNMENT - 1) & -(uint64_t)CODE_ALIGNMENT;

		if (start + cpu_return_code.size <= spare.end)
			return start;
	}
	tracer_fail("its code leaves no spare bytes for luge's: start it with LUGE_OPTIONS=control "
		    "and the runtime");
}

void target_list_images(struct target *target)
{
	images_list(&target->images, target->pid);
	target->libc = images_owner(&target->images, "gnu_get_libc_version");
	target->is_musl = !target->libc;
	if (target->is_musl)
		target->libc = images_owner(&target->images, "_dl_debug_addr");
	if (!target->libc)
		tracer_fail("its C library is neither glibc nor musl: link it with one of those");
}

void target_examine(struct target *target, pid_t pid)
{
	*target = (struct target){ .pid = pid, .memory = access_open_memory(pid) };
	target->images.memory = target->memory;
	target_list_images(target);
	target->has_other_allocator = is_replaced(target, "calloc") ||
				      is_replaced(target, "malloc") ||
				      is_replaced(target, "pthread_create");
	target->syscall = image_find(&target->images, target->libc, "syscall");
	target->sleep = image_find(&target->images, target->libc, "sleep").start;
	target->loader_state = images_find(&target->images, "_rtld_global");
	target->errno_location = needed_function(target, "__errno_location");
	target->pthread_create = needed_function(target, "pthread_create");
	target->pthread_detach = needed_function(target, "pthread_detach");
	target->pthread_self = needed_function(target, "pthread_self");
	target->return_address = find_return_address(target);
}

uint64_t target_attach_function(const struct target *target)
{
	for (size_t i = 0; i < target->images.count; i++) {
		const struct image *image = &target->images.items[i];

		if (image->has_runtime && !image->attach_function)
			tracer_fail(
				"it holds an older runtime of luge, which cannot be attached to: "
				"link it with this one, or start it with LUGE_OPTIONS=control");
		if (image->has_runtime)
			return image->attach_function;
	}
	return 0;
}

/* The C library calls nothing but the dynamic linker while it holds those locks. Another allocator
 * may call any library, and so only the program is known to be outside it. */
bool target_may_hold_locks_at(const struct target *target, uint64_t address)
{
	const struct images *images = &target->images;
	const struct image *program = images->items;

	if (target->has_other_allocator)
		return !luge_range_holds(program->span, address) ||
		       image_find(images, program, "malloc").start ||
		       image_find(images, program, "calloc").start ||
		       image_find(images, program, "pthread_create").start;
	for (const struct image *image = program; image < program + images->count; image++)
		if (luge_range_holds(image->span, address))
			return is_of_libc(target, image) ||
			       luge_range_holds(image->span, target->loader_state.start);
	return false;
}

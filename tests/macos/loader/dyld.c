/* Loading, linking and unloading, and dyld's API. Callbacks and initialisers run under its lock. */
#include "dyld.h"
#include "image.h"
#include "shim.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Images stand 8 GiB apart, out of each other's branch range. One that is loaded again gets the
 * place that it had. */
#define SPACING ((uintptr_t)8 << 30)
#define FIRST_PLACE (8 * SPACING)
#define DARWIN_RTLD_DEFAULT ((void *)-2)

enum { MOST_CALLBACKS = 4 };

typedef void image_callback(const void *header, uintptr_t slide);

struct callbacks {
	image_callback *list[MOST_CALLBACKS];
	size_t count;
};

void __cxa_finalize(void *image_header);

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct image images[MOST_IMAGES];
static struct image *program;
static struct callbacks on_add, on_remove;

/* Pass NULL for the first. */
static struct image *next_image(struct image *image)
{
	for (image = image ? image + 1 : images; image < images + MOST_IMAGES; image++)
		if (image->users)
			return image;
	return NULL;
}

static void announce(const struct callbacks *callbacks, const struct image *image)
{
	for (size_t i = 0; i < callbacks->count; i++)
		callbacks->list[i](image->memory.start, image->slide);
}

static void *search(const char *name)
{
	void *found = image_export(program, name);

	for (struct image *image = NULL; (image = next_image(image));)
		found = found ? found : image_export(image, name);
	return found;
}

static void *resolve(const struct image *image, int library, const char *name)
{
	if (library > 0 && !image->libraries[library - 1])
		return shim_find(name);

	void *found =
		library > 0 ? image_export(image->libraries[library - 1], name) : search(name);

	if (!found)
		die("%s needs %s", image->path, name);
	return found;
}

static struct image *load(const char *path);

static struct image *load_needed(const struct image *image, const char *name)
{
	static const char marker[] = "@rpath";
	static const char beside[] = "@loader_path";
	char path[PATH_MAX];

	if (!strncmp(name, "/usr/lib/libSystem.", strlen("/usr/lib/libSystem.")))
		return NULL;
	if (strncmp(name, marker, strlen(marker)) != 0 || !image->run_path)
		return load(name);

	const bool is_beside = !strncmp(image->run_path, beside, strlen(beside));

	snprintf(path, sizeof path, "%.*s%s%s",
		 is_beside ? (int)(strrchr(image->path, '/') - image->path) : 0, image->path,
		 image->run_path + (is_beside ? strlen(beside) : 0), name + strlen(marker));
	return load(path);
}

static struct image *load(const char *path)
{
	char real[PATH_MAX];
	struct image *fresh = images;

	if (!realpath(path, real))
		die("cannot find %s", path);
	for (struct image *image = NULL; (image = next_image(image));)
		if (!strcmp(image->path, real)) {
			image->users++;
			return image;
		}
	while (fresh->users)
		if (++fresh == images + MOST_IMAGES)
			die("too many images");
	*fresh = (struct image){ 0 };
	memcpy(fresh->path, real, sizeof real);
	image_map(fresh, FIRST_PLACE + (uintptr_t)(fresh - images) * SPACING);
	fresh->users = 1;
	for (size_t i = 0; i < fresh->library_count; i++)
		fresh->libraries[i] = load_needed(fresh, fresh->library_names[i]);
	image_fix_up(fresh, resolve);
	image_link_thread_variables(fresh);
	image_protect(fresh);
	announce(&on_add, fresh);
	return fresh;
}

static void initialise(struct image *image)
{
	if (!image || image->is_initialised)
		return;
	image->is_initialised = true;
	for (size_t i = 0; i < image->library_count; i++)
		initialise(image->libraries[i]);

	void (**functions)(void) = (void (**)(void))image->initialisers.start;

	for (size_t i = 0; i < image->initialisers.size / sizeof *functions; i++)
		functions[i]();
}

static void lock_for_fork(void)
{
	pthread_mutex_lock(&lock);
}

static void unlock_in_parent(void)
{
	pthread_mutex_unlock(&lock);
}

static void unlock_in_child(void)
{
	lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

/* The inserted library comes first, in the list of images too. */
main_function *dyld_launch(const char *path)
{
	const char *insertion = getenv("DYLD_INSERT_LIBRARIES");

	/* So fork takes the lock after the program's own handlers have run. */
	pthread_atfork(lock_for_fork, unlock_in_parent, unlock_in_child);
	program = images;

	struct image *inserted = insertion ? load(insertion) : NULL;

	program = load(path);
	pthread_mutex_lock(&lock);
	initialise(inserted);
	initialise(program);
	pthread_mutex_unlock(&lock);
	return (main_function *)program->entry;
}

static const struct image *image_at(uintptr_t address)
{
	for (struct image *image = NULL; (image = next_image(image));)
		if (address - (uintptr_t)image->memory.start < image->memory.size)
			return image;
	return NULL;
}

bool dyld_is_text(uintptr_t address)
{
	const struct image *image = image_at(address);

	for (size_t i = 0; image && i < image->segment_count; i++)
		if (address - image->slide - image->segments[i]->address < image->segments[i]->size)
			return !strcmp(image->segments[i]->name, "__TEXT");
	return false;
}

SHIM(void *, dlopen, const char *path)
{
	pthread_mutex_lock(&lock);

	struct image *image = load(path);

	initialise(image);
	pthread_mutex_unlock(&lock);
	return image;
}

/* The libraries that it needed stay. */
SHIM(int, dlclose, struct image *image)
{
	pthread_mutex_lock(&lock);
	if (image->users == 1) {
		__cxa_finalize(image->memory.start);
		announce(&on_remove, image);
		image_unmap(image);
	}
	image->users--;
	pthread_mutex_unlock(&lock);
	return 0;
}

SHIM(void *, dlsym, const struct image *image, const char *name)
{
	char symbol[256];

	snprintf(symbol, sizeof symbol, "_%s", name);
	pthread_mutex_lock(&lock);

	void *found = image == DARWIN_RTLD_DEFAULT ? search(symbol) : image_export(image, symbol);

	pthread_mutex_unlock(&lock);
	return found;
}

SHIM(int, dladdr, uintptr_t address, Dl_info *info)
{
	pthread_mutex_lock(&lock);

	const struct image *image = image_at(address);

	if (image)
		*info = (Dl_info){ .dli_fname = image->path, .dli_fbase = image->memory.start };
	pthread_mutex_unlock(&lock);
	return image != NULL;
}

static void subscribe(struct callbacks *callbacks, image_callback *callback)
{
	pthread_mutex_lock(&lock);
	if (callbacks->count == MOST_CALLBACKS)
		die("too many callbacks");
	callbacks->list[callbacks->count++] = callback;
	for (struct image *image = NULL; (image = next_image(image));)
		if (callbacks == &on_add)
			callback(image->memory.start, image->slide);
	pthread_mutex_unlock(&lock);
}

SHIM(void, _dyld_register_func_for_add_image, image_callback *callback)
{
	subscribe(&on_add, callback);
}

SHIM(void, _dyld_register_func_for_remove_image, image_callback *callback)
{
	subscribe(&on_remove, callback);
}

SHIM(int, _NSGetExecutablePath, char *path, const uint32_t *size)
{
	return (uint32_t)snprintf(path, *size, "%s", program->path) < *size ? 0 : -1;
}

#include "thread_storage.h"

#include "dyld.h"
#include "image.h"
#include "shim.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The slots below the first key are the system's. */
enum { ERRNO_SLOT = 1, SYSTEM_SLOTS = 258, KEYS = 128, DESTRUCTOR_ROUNDS = 4, MOST_AT_EXIT = 16 };

typedef void destructor(void *value);

struct descriptor {
	void (*thunk)(void);
	const struct image *image;
	size_t offset;
};

/* Like Darwin's, it holds the slots some way in. */
static _Thread_local struct {
	struct {
		const struct image *image;
		char *variables;
	} blocks[MOST_IMAGES];
	void *slots[SYSTEM_SLOTS + KEYS];
	void *hidden_slots[KEYS];
	struct {
		destructor *function;
		void *value;
	} at_exit[MOST_AT_EXIT];
	size_t at_exit_count;
} self;

static size_t first_key;
static bool hides_slots;
static struct {
	atomic_bool is_used;
	destructor *destroy;
} keys[KEYS];

EXPORT(_tlv_bootstrap, cpu_tlv_thunk);

static void **value_of(size_t key)
{
	return (hides_slots ? self.hidden_slots : self.slots + SYSTEM_SLOTS) + (key - first_key);
}

void thread_storage_begin(void)
{
	void **slots = cpu_install_slots(self.slots, &self);

	slots[ERRNO_SLOT] = &darwin_errno;
	if (!first_key) {
		first_key = (size_t)(self.slots - slots) + SYSTEM_SLOTS;
		hides_slots = refuses("slots");
	}
}

/* As on Darwin, every key is cleared, with a destructor or without, and thread-local variables are
 * destroyed after the first round of that. */
void thread_storage_end(void)
{
	for (int round = 0; round < DESTRUCTOR_ROUNDS; round++) {
		for (size_t i = 0; i < KEYS; i++) {
			void *value = *value_of(first_key + i);

			*value_of(first_key + i) = NULL;
			if (value && keys[i].is_used && keys[i].destroy)
				keys[i].destroy(value);
		}
		while (self.at_exit_count) {
			const size_t last = --self.at_exit_count;

			self.at_exit[last].function(self.at_exit[last].value);
		}
	}
}

SHIM(int, pthread_key_create, size_t *key, destructor *destroy)
{
	for (size_t i = 0; i < KEYS; i++) {
		if (!atomic_exchange(&keys[i].is_used, true)) {
			keys[i].destroy = destroy;
			*key = first_key + i;
			return 0;
		}
	}
	return error_to_darwin(EAGAIN);
}

SHIM(int, pthread_key_delete, size_t key)
{
	keys[key - first_key].is_used = false;
	return 0;
}

SHIM(int, pthread_setspecific, size_t key, void *value)
{
	*value_of(key) = value;
	return 0;
}

SHIM(void *, pthread_getspecific, size_t key)
{
	return *value_of(key);
}

SHIM(void, _tlv_atexit, destructor *function, void *value)
{
	if (self.at_exit_count == MOST_AT_EXIT)
		die("too many thread-local destructors");
	self.at_exit[self.at_exit_count].function = function;
	self.at_exit[self.at_exit_count++].value = value;
}

void image_link_thread_variables(struct image *image)
{
	struct descriptor *descriptors = (void *)image->thread_variables.start;

	for (size_t i = 0; i < image->thread_variables.size / sizeof *descriptors; i++)
		descriptors[i].image = image;
}

void *tlv_address(const struct descriptor *descriptor)
{
	const struct stretch template = descriptor->image->thread_template;
	size_t i = 0;

	while (self.blocks[i].image && self.blocks[i].image != descriptor->image)
		i++;
	if (!self.blocks[i].image) {
		char *variables = refuses("tlv") ? NULL : malloc(template.size);

		if (!variables)
			die("a thread-local variable of %s needs malloc", descriptor->image->path);
		self.blocks[i].image = descriptor->image;
		self.blocks[i].variables = memcpy(variables, template.start, template.size);
	}
	return self.blocks[i].variables + descriptor->offset;
}

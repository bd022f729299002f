/* A function is changed only while no thread stands where that would matter, nor has a signal frame
 * that returns there. Any word on a stack that could be such a frame's is taken for one. */
#include "cli/record/live_patches.h"

#include "cli/attach/linux/pause.h"
#include "cli/attach/linux/proc.h"
#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/record/linux/remote_plan.h"
#include "reader/base/order.h"
#include "reader/base/quantity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_PAUSES = 20, STACK_SEARCHED = 1 << 20 };

struct patched_image {
	uint64_t plan_address;
	struct luge_plan *plan;
	struct luge_range code;
};

struct live_patches {
	pid_t pid;
	int memory; /* or -errno */
	struct patched_image *images;
	size_t count;
	size_t capacity;
};

/* Shared with the child that does the work. */
struct outcome {
	unsigned pauses;
	size_t busy;    /* functions that a thread was in the way of, the last time */
	size_t changed; /* whose code is neither the file's nor the plan's */
	bool has_failed;
};

struct change {
	const struct live_patches *patches;
	const struct patched_image *image;
	bool is_patching;
	struct outcome *outcome;
	uint8_t *code; /* a copy of `image->code` */
	bool *is_busy; /* for each byte of that: a thread may go on there */
};

struct live_patches *live_patches_open(pid_t pid)
{
	struct live_patches *patches = allocate(1, sizeof *patches);
	const int memory = proc_open(proc_living_thread(pid), "mem", O_RDWR);

	*patches = (struct live_patches){ .pid = pid, .memory = memory < 0 ? -errno : memory };
	return patches;
}

static size_t size_of(const struct change *change)
{
	return change->image->code.end - change->image->code.start;
}

static uint64_t start_of(const struct change *change)
{
	return change->image->plan->bias + change->image->code.start;
}

static uintptr_t origin_of(const struct change *change)
{
	return (uintptr_t)change->code - change->image->code.start;
}

static void note_busy(const struct change *change, uint64_t address)
{
	if (address - start_of(change) < size_of(change))
		change->is_busy[address - start_of(change)] = true;
}

static void find_threads(const struct change *change, const struct paused_thread *threads,
			 size_t count)
{
	static uint64_t stack[STACK_SEARCHED / sizeof(uint64_t)];
	struct mappings mappings = { 0 };

	proc_list_mappings(threads->tid, &mappings);
	for (const struct paused_thread *thread = threads; thread < threads + count; thread++) {
		const uint64_t sp = thread->sp & -sizeof *stack;
		const struct mapping *mapping = mapping_at(&mappings, sp);
		const size_t size = mapping ? least(mapping->range.end - sp, sizeof stack) : 0;

		note_busy(change, thread->pc);
		if (memory_read(change->patches->memory, sp, stack, size))
			for (size_t i = 0; i < size / sizeof *stack; i++)
				note_busy(change, stack[i]);
	}
	free(mappings.items);
}

static bool is_busy(const struct change *change, const struct luge_plan_function *function)
{
	const struct luge_plan_patch *patches = LUGE_PLAN_PART(change->image->plan, patches);

	for (uint32_t i = function->first_patch; i < function[1].first_patch; i++) {
		const uint64_t start = patches[i].address - change->image->code.start;
		const uint64_t from = start + (change->is_patching && patches[i].size);
		const uint64_t to =
			least(start + (change->is_patching ? patches[i].moved : patches[i].is_hop),
			      size_of(change));

		if (from < to && memchr(change->is_busy + from, true, to - from))
			return true;
	}
	return false;
}

static bool is_due(const struct change *change, const struct luge_plan_function *function)
{
	const struct luge_plan *plan = change->image->plan;

	if (!change->is_patching)
		return function->state != LUGE_PLAN_PERMANENT &&
		       luge_plan_matches(plan, function, origin_of(change), true);
	return function->state == LUGE_PLAN_WANTED &&
	       !luge_plan_matches(plan, function, origin_of(change), true);
}

/* Only pages that differ, so that the others stay shared with the file. */
static bool write_changes(const struct change *change, const uint8_t *before)
{
	const size_t page = (size_t)getpagesize();
	const size_t size = size_of(change);
	size_t from = 0;

	for (size_t at = 0; at <= size;) {
		const size_t next = least(at + page - (start_of(change) + at) % page, size);

		if (at == size || !memcmp(change->code + at, before + at, next - at)) {
			if (from < at &&
			    !memory_write(change->patches->memory, start_of(change) + from,
					  change->code + from, at - from))
				return false;
			from = next;
		}
		at = at == size ? size + 1 : next;
	}
	return true;
}

static bool change_while_paused(const struct paused_thread *threads, size_t count, void *context)
{
	const struct change *change = context;
	const struct luge_plan *plan = change->image->plan;
	const struct luge_plan_function *functions = LUGE_PLAN_PART(plan, functions);
	struct outcome *outcome = change->outcome;
	uint8_t *before = change->code + size_of(change);

	*outcome = (struct outcome){ .pauses = outcome->pauses + 1 };
	if (!memory_read(change->patches->memory, start_of(change), before, size_of(change)))
		return true; /* it has been unloaded */
	memcpy(change->code, before, size_of(change));
	find_threads(change, threads, count);
	for (const struct luge_plan_function *function = functions;
	     function < functions + plan->function_count; function++) {
		if (!is_due(change, function))
			continue;
		if (change->is_patching &&
		    !luge_plan_matches(plan, function, origin_of(change), false))
			outcome->changed++;
		else if (is_busy(change, function))
			outcome->busy++;
		else
			luge_plan_write(plan, function, origin_of(change), change->is_patching);
	}
	outcome->has_failed = !write_changes(change, before);
	if (!outcome->busy || outcome->has_failed || outcome->pauses == MOST_PAUSES)
		return true;
	memset(change->is_busy, false, size_of(change));
	return false;
}

/* Returns whether any function is due. The first write to a page copies it, which need not wait
 * until the process is stopped: so each is given one of its own bytes again. The runtime, which is
 * waiting for us, keeps the image loaded meanwhile. */
static bool prepare(const struct change *change)
{
	const struct luge_plan *plan = change->image->plan;
	const struct luge_plan_function *functions = LUGE_PLAN_PART(plan, functions);
	const struct luge_plan_patch *patches = LUGE_PLAN_PART(plan, patches);
	const int memory = change->patches->memory;
	const uint64_t page = (uint64_t)getpagesize();
	uint64_t last_page = UINT64_MAX;
	bool is_any_due = false;

	if (!memory_read(memory, start_of(change), change->code, size_of(change)))
		return false;
	for (const struct luge_plan_function *function = functions;
	     function < functions + plan->function_count; function++) {
		if (!is_due(change, function) || function->first_patch == function[1].first_patch)
			continue;

		const uint64_t address = patches[function->first_patch].address;

		is_any_due = true;
		if (change->is_patching && address / page != last_page &&
		    address < change->image->code.end)
			memory_write(memory, plan->bias + address,
				     (const void *)(origin_of(change) + address), 1);
		last_page = address / page;
	}
	return is_any_due;
}

static void report(const struct change *change, const char *refusal)
{
	const struct outcome *outcome = change->outcome;
	const int pid = (int)change->patches->pid;
	const char *fate = change->is_patching ? "not traced" : "left with jumps to idle stubs";

	if (refusal || outcome->has_failed)
		remark("code without sleds in process %d is %s: %s", pid, fate,
		       refusal ? refusal : "the system forbids writing to it");
	if (outcome->busy)
		remark("%s function%s of process %d %s %s: a thread was always in the way",
		       show_count(outcome->busy).text, plural(outcome->busy), pid,
		       outcome->busy == 1 ? "is" : "are", fate);
	if (outcome->changed)
		remark("%s function%s of process %d %s not traced: the code is not what the file "
		       "holds, as with a breakpoint",
		       show_count(outcome->changed).text, plural(outcome->changed), pid,
		       outcome->changed == 1 ? "is" : "are");
}

static void change_image(const struct live_patches *patches, const struct patched_image *image,
			 bool is_patching)
{
	struct change change = { patches, image, is_patching,
				 .outcome =
					 mmap(NULL, sizeof *change.outcome, PROT_READ | PROT_WRITE,
					      MAP_SHARED | MAP_ANONYMOUS, -1, 0) };

	if (change.outcome == MAP_FAILED)
		fail("out of memory");
	change.code = allocate(size_of(&change), 2);
	change.is_busy = allocate(size_of(&change), sizeof *change.is_busy);
	if (prepare(&change))
		report(&change, process_pause(patches->pid, change_while_paused, &change));
	free(change.is_busy);
	free(change.code);
	munmap(change.outcome, sizeof *change.outcome);
}

void live_patches_write(struct live_patches *patches, uint64_t address)
{
	struct patched_image image = { .plan_address = address };
	size_t index = 0;

	image.plan = patches->memory < 0 ? NULL
					 : remote_plan_read(patches->memory, address, &image.code);
	if (!image.plan) {
		remark("code without sleds in process %d is not traced: that needs a debugger's "
		       "rights, and its memory cannot be read (%s)",
		       (int)patches->pid, strerror(patches->memory < 0 ? -patches->memory : EIO));
		return;
	}
	/* A plan in the place of an earlier one is for an image that has come since. */
	while (index < patches->count && patches->images[index].plan_address != address)
		index++;
	patches->images = reserve(patches->images, &patches->capacity, index + 1, sizeof image);
	patches->count += index == patches->count;
	free(patches->images[index].plan);
	patches->images[index] = image;
	change_image(patches, &image, true);
}

void live_patches_close(struct live_patches *patches)
{
	for (size_t i = 0; i < patches->count; i++) {
		change_image(patches, &patches->images[i], false);
		free(patches->images[i].plan);
	}
	if (patches->memory >= 0)
		close(patches->memory);
	free(patches->images);
	free(patches);
}

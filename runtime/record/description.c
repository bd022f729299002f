#include "runtime/record/description.h"

#include "runtime/base/spin_lock.h"
#include "runtime/store/members.h"

#include <unistd.h>

static void introduce(struct luge_description *description, uint32_t forked_from,
		      uint32_t inherited_ids)
{
	struct luge_file *file = description->file;

	file->process = luge_file_new_serial(file);
	description->head = (struct luge_process_chunk){
		.chunk = luge_file_chunk(file, LUGE_CHUNK_PROCESS,
					 sizeof description->head + description->text_size),
		.pid = luge_os_process_id(),
		.parent_pid = luge_os_may(LUGE_CALLS_STORE) ? (uint32_t)getppid() : 0,
		.forked_from = forked_from,
		.inherited_ids = forked_from ? inherited_ids : 0,
	};
	description->journal = (struct luge_journal){ .directory = &description->directory };
	description->directory.self = (struct luge_owner){ 0 };
	description->directory.wanted_until_ticks = 0;
	description->has_modules = description->was_appended = false;
	description->is_stored = description->lock = false;
}

void luge_description_open(struct luge_description *description, struct luge_file *file,
			   const struct luge_options *options)
{
	char *text = description->text;
	size_t size = 0;

	text[0] = text[LUGE_HOST_SIZE - 1] = '\0';
	gethostname(text, LUGE_HOST_SIZE - 1);
	size += strlen(text) + 1;
	luge_options_format(options, false, text + size, LUGE_OPTIONS_TEXT);
	size += strlen(text + size) + 1;
	description->text_size = size + luge_os_command_line(text + size, LUGE_COMMAND_SIZE);
	description->file = file;
	description->options = options;
	description->names = (struct luge_owner){ 0 };
	description->is_forked = false;
	description->directory.pid_namespace = 0;
	introduce(description, 0, 0);
}

/* A flight recorder keeps an ancestor for as long as it is named, so there it is one that has
 * something to inherit. A child in a new pid namespace sees no parent. */
void luge_description_forked(struct luge_description *description, uint32_t inherited_ids)
{
	const uint32_t parent_pid = description->head.pid;

	if (description->has_modules)
		description->names = description->directory.self;
	description->is_forked = true;
	introduce(description,
		  description->options->ring ? description->names.process
					     : description->file->process,
		  inherited_ids);
	if (description->head.parent_pid != parent_pid)
		description->directory.pid_namespace = 0;
}

void luge_description_close(struct luge_description *description)
{
	description->is_stored = false;
	luge_directory_close(&description->directory);
}

static enum luge_loss append_process(const struct luge_description *description)
{
	return luge_file_append(description->file, &description->head, sizeof description->head,
				description->text, description->text_size);
}

static enum luge_loss join_flight_recorder(struct luge_description *description)
{
	struct luge_directory *directory = &description->directory;
	const struct luge_options *options = description->options;
	enum luge_loss loss =
		directory->shared
			? LUGE_LOSS_NONE
			: luge_directory_open(directory, description->file, options->ring,
					      luge_options_count(options, LUGE_OPTION_WHEN));

	if (loss)
		return loss;
	if (!directory->pid_namespace)
		directory->pid_namespace = luge_os_pid_namespace();
	/* If it is unknown, only this process and its children can be sure to share it. */
	if (!directory->pid_namespace)
		directory->pid_namespace = -(uint64_t)description->file->process;
	loss = luge_journal_begin(&description->journal, description->names,
				  (struct iovec){ &description->head, sizeof description->head },
				  (struct iovec){ description->text, description->text_size });
	if (!loss && !description->is_forked)
		luge_member_succeed(directory);
	return loss;
}

enum luge_loss luge_description_store(struct luge_description *description)
{
	enum luge_loss loss = LUGE_LOSS_NONE;

	if (description->is_stored)
		return loss;
	luge_spin_lock(&description->lock);
	if (!description->is_stored)
		loss = description->options->ring ? join_flight_recorder(description)
						  : append_process(description);
	description->is_stored = !loss;
	luge_spin_unlock(&description->lock);
	return loss;
}

uint32_t luge_description_names(const struct luge_description *description)
{
	return description->has_modules || !description->names.process ? description->file->process
								       : description->names.process;
}

enum luge_loss luge_description_add(struct luge_description *description, const void *head,
				    size_t head_size, const void *body, size_t body_size)
{
	enum luge_loss loss = luge_description_store(description);

	if (loss)
		return loss;
	loss = description->options->ring
		       ? luge_journal_add(&description->journal,
					  (struct iovec){ (void *)head, head_size },
					  (struct iovec){ (void *)body, body_size })
		       : luge_file_append(description->file, head, head_size, body, body_size);
	description->has_modules |= ((const struct luge_chunk *)head)->type == LUGE_CHUNK_MODULE;
	return loss;
}

enum luge_loss luge_description_add_in_passing(struct luge_description *description,
					       const void *head, size_t head_size, const void *body,
					       size_t body_size)
{
	if (!description->options->ring || description->is_stored || description->names.process)
		return head_size
			       ? luge_description_add(description, head, head_size, body, body_size)
			       : luge_description_store(description);
	if (description->file->header->version != LUGE_FORMAT_APPENDED)
		return LUGE_LOSS_NONE;

	const enum luge_loss loss =
		description->was_appended ? LUGE_LOSS_NONE : append_process(description);

	description->was_appended = !loss;
	return loss || !head_size
		       ? loss
		       : luge_file_append(description->file, head, head_size, body, body_size);
}

#include "runtime/features/detours/linux/planner.h"

#include "common/channel.h"
#include "patcher/write/island.h"
#include "runtime/base/descriptor.h"
#include "runtime/port/os.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* The program waits for the answer. A huge file takes long to analyse, but a process that was
 * already running has had most of its files analysed beforehand. */
enum { OWN_TIMEOUT_MS = 300 * 1000, LIVE_TIMEOUT_MS = 10 * 1000 };

enum { DECLINED = 1 };

static struct {
	struct luge_descriptor live;
	char request[LUGE_PLAN_REQUEST_SIZE];
} planner;

void luge_planner_set_live(int channel)
{
	luge_descriptor_close(&planner.live);
	if (channel >= 0)
		luge_descriptor_watch(&planner.live, luge_descriptor_raise(channel));
}

bool luge_planner_serves(const struct luge_recording *recording)
{
	return luge_os_may(LUGE_CALLS_THREADS) &&
	       (recording->slot == LUGE_SLOT_LIVE ? luge_descriptor_get(&planner.live) >= 0
						  : recording->options.run_key != 0);
}

/* Once the command has ended anyone can take its socket's name, and a plan is code. */
static int connect_to_run(const struct luge_recording *recording)
{
	const int channel = luge_channel_connect(LUGE_CHANNEL_RUN, recording->options.run_id);
	struct luge_peer peer;

	if (channel < 0 || (!luge_channel_peer(channel, &peer) && luge_peer_is_trusted(&peer)))
		return channel;
	close(channel);
	return -EPERM;
}

struct answer {
	uint64_t number;
	int fd;
};

/* Sends `planner.request` and the file. Returns 0, DECLINED or -errno. */
static int ask(const struct luge_recording *recording, enum luge_message_type type, int file,
	       struct answer *answer)
{
	const bool is_live = recording->slot == LUGE_SLOT_LIVE;
	const int channel =
		is_live ? luge_descriptor_get(&planner.live) : connect_to_run(recording);
	struct luge_message message = { 0 };
	char text[1];

	*answer = (struct answer){ .fd = -1 };
	if (channel < 0)
		return -ECONNREFUSED;

	int error =
		luge_channel_send(channel, type, recording->options.run_key, planner.request, file);

	if (!error)
		error = luge_channel_receive(channel, &message, text, sizeof text, &answer->fd,
					     is_live ? LIVE_TIMEOUT_MS : OWN_TIMEOUT_MS);
	if (!is_live)
		close(channel);
	else if (error) /* a late answer would be taken for the next one */
		luge_planner_set_live(-1);
	answer->number = message.number;
	return error || message.type == LUGE_MESSAGE_DONE ? error : DECLINED;
}

static void write_request(const struct luge_image_file *file, const char *name, const void *place)
{
	snprintf(planner.request, sizeof planner.request, "%d %" PRIxPTR " %" PRIxPTR " %.*s/%s",
		 LUGE_PLAN_VERSION, file->image->bias, (uintptr_t)place, NAME_MAX, name,
		 file->path);
}

/* On x86_64 the stubs must reach the data too. On arm64 they need not, and may not be able to. */
static void *map_near(const struct luge_image *image, size_t size)
{
	void *place = luge_map_near(image->span, size);

	return place ? place : luge_map_near(image->code[0], size);
}

static int load(struct luge_plan *plan, size_t size, int fd, const struct luge_image *image)
{
	struct luge_code_window window = { .image = image };

	if (pread(fd, plan, size, 0) != (ssize_t)size || plan->size != size)
		return -EIO;

	const uintptr_t start = (uintptr_t)plan;
	const int error = luge_code_open(
		&window, (struct luge_range){ start + plan->stubs, start + plan->stubs_end },
		false);

	return error ? error : luge_code_close(&window);
}

static int fetch(const struct luge_recording *recording, const struct luge_image_file *file,
		 const char *name, int fd, struct luge_plan **plan)
{
	struct answer answer;

	write_request(file, name, NULL);

	int error = ask(recording, LUGE_MESSAGE_MEASURE_PLAN, fd, &answer);
	const size_t size = answer.number;

	if (error)
		return error;
	*plan = map_near(file->image, size);
	if (!*plan)
		return -ERANGE;
	write_request(file, name, *plan);
	error = ask(recording, LUGE_MESSAGE_MAKE_PLAN, fd, &answer);
	if (!error)
		error = load(*plan, size, answer.fd, file->image);
	if (answer.fd >= 0)
		close(answer.fd);
	if (error)
		munmap(*plan, size);
	return error;
}

static const char *explain(int error)
{
	switch (error) {
	case -ESTALE:
		return "its file has been deleted or replaced, or cannot be read";
	case -ERANGE:
		return "there is no free memory within branch range of its code";
	case -ECONNREFUSED:
	case -ECONNRESET:
	case -EPIPE:
	case -ETIMEDOUT:
		return "'luge record', which prepares such files, has ended or is out of reach";
	default:
		return strerror(-error);
	}
}

static int reopen(const struct luge_image_file *file)
{
	const int fd =
		file->image->is_program ? luge_image_file_reopen(file, "/proc/self/exe") : -1;

	return fd < 0 ? luge_image_file_reopen(file, file->path) : fd;
}

void luge_planner_mention(const struct luge_recording *recording,
			  const struct luge_image_file *file, const char *name)
{
	const int fd = reopen(file);
	struct answer answer;

	if (fd < 0)
		return;
	write_request(file, name, NULL);
	ask(recording, LUGE_MESSAGE_MEASURE_PLAN, fd, &answer);
	close(fd);
}

struct luge_plan *luge_planner_fetch(struct luge_recording *recording,
				     const struct luge_image_file *file, const char *name)
{
	const int fd = reopen(file);
	struct luge_plan *plan = NULL;
	const int error = fd < 0 ? -ESTALE : fetch(recording, file, name, fd, &plan);

	if (fd >= 0)
		close(fd);
	if (error < 0)
		luge_recording_warn(recording, "%s has no sleds, and is not traced: %s", name,
				    explain(error));
	return error ? NULL : plan;
}

void luge_planner_have_written(struct luge_recording *recording, const struct luge_plan *plan)
{
	struct answer answer;

	snprintf(planner.request, sizeof planner.request, "%" PRIxPTR, (uintptr_t)plan);
	ask(recording, LUGE_MESSAGE_WRITE_PATCHES, -1, &answer);
}

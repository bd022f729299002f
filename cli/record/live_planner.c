#include "cli/record/live_planner.h"

#include "cli/core/message.h"
#include "cli/record/live_patches.h"
#include "cli/record/process_state.h"
#include "cli/record/sledded.h"
#include "common/plan.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { REQUEST_TIMEOUT_MS = 1000 };

void live_planner_open(struct live_planner *live, pid_t pid, const struct luge_options *options)
{
	struct words binaries = { 0 };
	int ends[2];

	*live = LIVE_PLANNER_NONE;
	live->planner.options = options;
	if (strcmp(LUGE_HOST_OS, "linux") != 0)
		return;
	process_add_binaries(pid, &binaries);

	struct words distinct = sledded_distinct(&binaries);

	planner_prepare(&live->planner, &distinct);
	while (binaries.count)
		free(binaries.items[--binaries.count]);
	free((void *)binaries.items);
	free((void *)distinct.items);
	if (!live->planner.count && !luge_options_count(options, LUGE_OPTION_MODULE))
		return;
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		fail("cannot make a socket: %s", strerror(errno));
	live->channel = ends[0];
	live->far_end = ends[1];
	live->patches = live_patches_open(pid);
}

static void close_end(int *end)
{
	if (*end >= 0)
		close(*end);
	*end = -1;
}

bool live_planner_offer(struct live_planner *live, int channel)
{
	if (live->far_end < 0)
		return false;
	luge_channel_send(channel, LUGE_MESSAGE_PLANNER, 0, NULL, live->far_end);
	close_end(&live->far_end);
	return true;
}

void live_planner_serve(struct live_planner *live)
{
	char text[LUGE_PLAN_REQUEST_SIZE];
	struct luge_message request;
	int fd;

	if (poll(&(struct pollfd){ .fd = live->channel, .events = POLLIN }, 1, 0) <= 0)
		return;
	if (luge_channel_receive(live->channel, &request, text, sizeof text, &fd,
				 REQUEST_TIMEOUT_MS)) {
		close_end(&live->channel);
	} else if (request.type == LUGE_MESSAGE_WRITE_PATCHES) {
		live_patches_write(live->patches, strtoull(text, NULL, 16));
		luge_channel_send(live->channel, LUGE_MESSAGE_DONE, 0, NULL, -1);
	} else {
		planner_answer(&live->planner, live->channel, &request, text, fd);
	}
	close_end(&fd);
}

void live_planner_close(struct live_planner *live)
{
	close_end(&live->channel);
	close_end(&live->far_end);
	if (live->patches)
		live_patches_close(live->patches);
	if (live->planner.options)
		planner_finish(&live->planner);
}

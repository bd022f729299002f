#include "runtime/xray/basic.h"

#include "runtime/engine.h"
#include "runtime/error.h"
#include "runtime/xray/file.h"
#include "runtime/xray/handlers.h"
#include "runtime/xray/modes.h"
#include "runtime/xray/settings.h"

#include <unistd.h>

enum { VERSION = 3, TYPE = 0, RECORD = sizeof(union luge_basic_record), MOST_RECORDS = 1 << 24 };

static struct luge_xray_mode_options options;
static struct luge_xray_file file;

static void send_records(struct luge_basic_lane *lane, uint32_t first, uint32_t end)
{
	static _Atomic uint64_t sendings;

	if (first >= end)
		return;
	luge_xray_file_append(&file, lane->records + first, (size_t)(end - first) * RECORD, RECORD);

	/* The frequency is measured better and better, and a crash may come at any time. */
	const uint64_t count = ++sendings;

	if (!(count & (count - 1)))
		luge_xray_file_replace_header(&file, luge_xray_header(VERSION, TYPE, 0));
}

/* After a fork in mid-event, the records are the parent's. */
void luge_basic_send(void *context, struct luge_quiet *quiet)
{
	struct luge_basic_lane *lane = context;
	const uint32_t end = atomic_exchange(&lane->count, 0);
	const uint32_t first = atomic_exchange(&lane->sent, 0);

	(void)quiet;
	if (lane->lane.run == luge_basic.lanes.run)
		send_records(lane, first, end);
}

static void collect(struct luge_lane *lane, bool is_ours)
{
	struct luge_basic_lane *own = (struct luge_basic_lane *)lane;

	if (is_ours) {
		luge_basic_keep_open_calls(own);
		luge_basic_send(own, NULL);
	} else {
		const uint32_t end = own->count;

		send_records(own, atomic_exchange(&own->sent, end), end);
	}
}

static bool begin(struct luge_lane *lane)
{
	struct luge_basic_lane *own = (struct luge_basic_lane *)lane;

	if (!own->records)
		own->records = luge_os_allocate((options.buffer_size + 1) * RECORD);
	own->count = own->sent = 0;
	luge_filter_begin(&own->filter, lane, luge_xray_ticks(options.threshold_us),
			  (uint32_t)luge_xray_clamp(options.max_depth, 0, UINT32_MAX));
	return own->records;
}

struct luge_basic luge_basic = {
	.lanes = { .mode = LUGE_XRAY_BASIC,
		   .lane_size = sizeof(struct luge_basic_lane),
		   .begin = begin,
		   .work = luge_basic_work,
		   .collect = collect },
};

static void write_everything(void)
{
	luge_lanes_collect(&luge_basic.lanes, LUGE_LANES_LEAVING);
	luge_xray_file_replace_header(&file, luge_xray_header(VERSION, TYPE, 0));
}

/* It may be in a signal handler. A child of vfork leaves the buffers to its parent. */
static void before_sudden_exit(void)
{
	struct luge_quiet quiet;

	luge_quiet_begin(&quiet);
	luge_engine_notice_fork();
	if ((uint32_t)getpid() == luge_process_id())
		write_everything();
	luge_quiet_end(&quiet);
}

void luge_basic_hook_exits(void)
{
	if (luge_basic.lanes.turn)
		luge_os_hook_exits(before_sudden_exit);
}

void luge_basic_thread_ending(void)
{
	luge_lanes_collect_own(&luge_basic.lanes);
}

static void start(const char *text, size_t size)
{
	options = luge_xray_mode_settings(LUGE_XRAY_BASIC, text, size);
	options.buffer_size = luge_xray_clamp(options.buffer_size, 1, MOST_RECORDS);
	luge_xray_note_logging();
	if (!options.max_depth)
		luge_warn("xray-basic logs nothing with max_stack_depth=0");
	luge_xray_install(&luge_handlers.plain, luge_xray_bare(luge_basic_handle));
	luge_xray_install(&luge_handlers.argument, luge_xray_bare(luge_basic_handle));
	luge_xray_install(&luge_handlers.custom, 0);
	luge_xray_install(&luge_handlers.typed, 0);
	if (!luge_xray_file_create(&file))
		return;

	const struct luge_xray_header header = luge_xray_header(VERSION, TYPE, 0);

	luge_xray_file_append(&file, &header, sizeof header, RECORD);
	luge_basic.send_at = (uint32_t)options.buffer_size;
	luge_lanes_open(&luge_basic.lanes);
	luge_basic_hook_exits();
}

static XRayLogInitStatus init(size_t buffer_size, size_t buffer_max, void *text, size_t size)
{
	static bool has_started;
	struct luge_engine_hold hold;

	(void)buffer_size;
	(void)buffer_max;
	if (luge_engine_enter(&hold))
		return XRAY_LOG_UNINITIALIZED;
	if (!has_started)
		start(text, size);
	has_started = true;
	luge_engine_leave(&hold);
	return XRAY_LOG_INITIALIZED;
}

/* Logging goes on after this and after a flush. */
static XRayLogInitStatus finalize(void)
{
	return XRAY_LOG_FINALIZED;
}

static XRayLogFlushStatus flush(void)
{
	struct luge_quiet quiet;

	luge_quiet_begin(&quiet);
	luge_engine_notice_fork();
	luge_lanes_collect(&luge_basic.lanes, 0);
	luge_quiet_end(&quiet);
	return XRAY_LOG_FLUSHED;
}

/* Libraries' destructors and other threads run on, so from here each record is written at once. */
static void exiting(void)
{
	if (!luge_basic.lanes.turn)
		return;
	luge_basic.send_at = 1;
	write_everything();
}

static void forked(void)
{
	luge_lanes_forked(&luge_basic.lanes);
}

const struct luge_xray_mode luge_xray_basic = { "xray-basic",      init,    finalize, flush,
						luge_basic_handle, exiting, forked };

#include "runtime/xray/logs/basic.h"

#include "runtime/base/error.h"
#include "runtime/base/fork.h"
#include "runtime/base/lock.h"
#include "runtime/xray/handlers.h"
#include "runtime/xray/logs/empty.h"
#include "runtime/xray/logs/file.h"
#include "runtime/xray/settings.h"
#include "runtime/xray/status.h"

#include <unistd.h>

enum { RECORD = sizeof(union luge_basic_record), MOST_RECORDS = 1 << 24 };

/* As in LLVM, the mode starts once in a process, and has one file. */
static struct {
	bool has_started;
	struct luge_xray_mode_options options;
	struct luge_xray_file file;
	_Atomic uint64_t writes;
} output;

static void send_records(struct luge_basic_log *log, uint32_t first, uint32_t end)
{
	if (first >= end)
		return;
	luge_xray_file_append(&output.file, log->records + first, (size_t)(end - first) * RECORD,
			      RECORD);

	/* The counter's rate is known better as time passes, and a crash may come at any time. So
	 * the header is brought up to date whenever the number of writes has doubled. */
	const uint64_t count = ++output.writes;

	if (!(count & (count - 1)))
		luge_xray_file_replace_header(&output.file, luge_xray_header(LUGE_LLVM_BASIC));
}

/* If a signal handler forked in mid-event, the child drops the records as the parent's. */
void luge_basic_send(void *context, struct luge_guard *guard)
{
	struct luge_basic_log *log = context;
	const uint32_t end = atomic_exchange(&log->count, 0);
	const uint32_t first = atomic_exchange(&log->sent, 0);

	(void)guard;
	if (log->common.round == luge_basic.group.round)
		send_records(log, first, end);
}

static void collect(struct luge_thread_log *log, bool is_idle)
{
	struct luge_basic_log *own = (struct luge_basic_log *)log;

	if (is_idle) {
		luge_basic_keep_open_calls(own);
		luge_basic_send(own, NULL);
	} else {
		const uint32_t end = own->count;

		send_records(own, atomic_exchange(&own->sent, end), end);
	}
}

static bool begin(struct luge_thread_log *log)
{
	struct luge_basic_log *own = (struct luge_basic_log *)log;

	if (!own->records)
		own->records = luge_os_allocate((output.options.buffer_size + 1) * RECORD);
	own->count = own->sent = 0;
	luge_filter_begin(&own->filter, log, output.options.threshold_us,
			  (uint32_t)luge_xray_clamp(output.options.max_depth, 0, UINT32_MAX));
	return own->records;
}

struct luge_basic luge_basic = {
	.group = { .log_size = sizeof(struct luge_basic_log),
		   .begin = begin,
		   .work = luge_basic_work,
		   .collect = collect },
};

static void write_everything(void)
{
	luge_log_group_collect(&luge_basic.group, LUGE_COLLECT_LEAVING);
	luge_xray_file_replace_header(&output.file, luge_xray_header(LUGE_LLVM_BASIC));
}

/* It may be in a signal handler. A child of vfork leaves the buffers to its parent. */
static void before_sudden_exit(void)
{
	struct luge_guard guard;

	luge_guard_enter(&guard);
	luge_notice_fork();
	if ((uint32_t)getpid() == luge_process_id())
		write_everything();
	luge_guard_leave(&guard);
}

void luge_basic_hook_exits(void)
{
	LUGE_ASSERT(luge_lock_is_held());
	if (luge_log_group_is_open(&luge_basic.group))
		luge_os_hook_exits(before_sudden_exit, NULL);
}

void luge_basic_thread_ending(void)
{
	luge_log_group_collect_own(&luge_basic.group);
}

static void start(const char *text, size_t size)
{
	output.options = luge_xray_mode_settings(LUGE_XRAY_BASIC, text, size);
	output.options.buffer_size = luge_xray_clamp(output.options.buffer_size, 1, MOST_RECORDS);
	luge_xray_status.has_logged = true;
	if (!output.options.max_depth)
		luge_warn("xray-basic logs nothing with max_stack_depth=0");
	luge_xray_install(LUGE_HANDLER_PLAIN, luge_xray_builtin(luge_basic_handle));
	luge_xray_install(LUGE_HANDLER_ARGUMENT, luge_xray_builtin(luge_basic_handle));
	luge_xray_install(LUGE_HANDLER_CUSTOM, 0);
	luge_xray_install(LUGE_HANDLER_TYPED, 0);
	if (!luge_xray_file_create(&output.file))
		return;

	const struct luge_llvm_header header = luge_xray_header(LUGE_LLVM_BASIC);

	luge_xray_file_append(&output.file, &header, sizeof header, RECORD);
	luge_basic.send_at = (uint32_t)output.options.buffer_size;
	luge_log_group_open(&luge_basic.group);
	luge_basic_hook_exits();
}

static XRayLogInitStatus init(size_t buffer_size, size_t buffer_max, void *text, size_t size)
{
	struct luge_lock_hold hold;

	(void)buffer_size;
	(void)buffer_max;
	luge_lock(&hold);
	if (!output.has_started)
		start(text, size);
	output.has_started = true;
	luge_unlock(&hold);
	return XRAY_LOG_INITIALIZED;
}

/* Logging goes on after this and after a flush. */
static XRayLogInitStatus finalize(void)
{
	return XRAY_LOG_FINALIZED;
}

static XRayLogFlushStatus flush(void)
{
	struct luge_guard guard;

	luge_guard_enter(&guard);
	luge_notice_fork();
	luge_log_group_collect(&luge_basic.group, 0);
	luge_guard_leave(&guard);
	return XRAY_LOG_FLUSHED;
}

/* Libraries' destructors and other threads run on, so from here each record is written at once. */
static void exiting(void)
{
	if (!luge_log_group_is_open(&luge_basic.group))
		return;
	luge_basic.send_at = 1;
	write_everything();
	if (!output.writes && output.options.max_depth)
		luge_xray_explain_empty(&luge_basic.group, LUGE_XRAY_BASIC, &output.options);
}

static void forked(void)
{
	luge_log_group_forked(&luge_basic.group);
}

const struct luge_xray_mode luge_xray_basic = {
	.name = "xray-basic",
	.group = &luge_basic.group,
	.init = init,
	.finalize = finalize,
	.flush = flush,
	.handler = luge_basic_handle,
	.exiting = exiting,
	.forked = forked,
};

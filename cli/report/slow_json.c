#include "cli/report/slow.h"

#include "cli/core/text.h"
#include "cli/input/values.h"
#include "cli/report/branches.h"
#include "cli/report/points.h"
#include "common/segments.h"

#include <inttypes.h>
#include <stdio.h>

static const char *truth(bool value)
{
	return value ? "true" : "false";
}

static void print_json_listing(const struct listed_call *listed)
{
	static const char *const histories[] = { [HISTORY_NONE] = "none",
						 [HISTORY_PARTIAL] = "partial",
						 [HISTORY_WHOLE] = "whole" };

	printf(", \"when\": {\"history\": \"%s\", \"running\": %s, \"unwound\": %s, \"suspended\": "
	       "%s}",
	       histories[listed->history], truth(listed->flags & LUGE_SLOW_RUNNING),
	       truth(listed->flags & LUGE_SLOW_UNWOUND),
	       truth(listed->flags & LUGE_SLOW_SUSPENDED));
}

static void print_json_stack(const struct trace *trace, const struct other_thread *other)
{
	fputs(", \"stack\": [", stdout);
	for (size_t frame = 0; frame < frames_of(other); frame++) {
		fputs(frame ? ", " : "", stdout);
		json_print_text(stdout, function_name(trace, other->functions[frame]));
	}
	putchar(']');
}

static void print_json_holder(const struct trace *trace, const struct slow_call *slow,
			      uint32_t node)
{
	for (size_t at = 0; at < slow->lock_wait_count; at++) {
		const struct lock_wait *wait = &slow->lock_waits[at];

		if (wait->node != node || !wait->holder_tid)
			continue;
		printf(", \"holder\": {\"tid\": %u, \"name\": ", wait->holder_tid);
		json_print_text(stdout, wait->holder.thread == NO_THREAD
						? ""
						: trace->threads[wait->holder.thread].name);
		print_json_stack(trace, &wait->holder);
		putchar('}');
	}
}

static void print_json_surroundings(const struct trace *trace, const struct slow_call *slow)
{
	printf(", \"pid\": %u, \"unfinished\": %s, \"paused_ns\": %" PRIu64, slow->pid,
	       truth(slow->call.flags & (CALL_LEFT | CALL_OPEN)), slow->paused_ns);
	if (slow->late_ns)
		printf(", \"late_ns\": %" PRIu64, slow->late_ns);
	printf(", \"unplaced_wait_ns\": %" PRIu64 ", \"estimated_preempted_ns\": %" PRIu64,
	       slow->unplaced_ns, slow->estimated_ns);
	if (slow->listed)
		print_json_listing(slow->listed);
	if (slow->call.flags & CALL_HAS_ARGUMENT)
		printf(", \"argument\": %" PRIu64, slow->call.argument);
	fputs(", \"marks\": [", stdout);
	for (size_t at = 0; at < slow->mark_count; at++) {
		const struct trace_point *mark = &slow->marks[at];

		printf("%s{\"kind\": \"%s\", \"time_ns\": %" PRIu64 ", \"text\": ", at ? ", " : "",
		       point_kind_name(mark->kind), mark->ns);
		json_print_bytes(stdout, mark->bytes, mark->size);
		putchar('}');
	}
	fputs("], \"other_threads\": [", stdout);
	for (size_t at = 0; at < slow->other_count; at++) {
		const struct other_thread *other = &slow->others[at];

		printf("%s{\"tid\": %u, \"duration_ns\": %" PRIu64 ", \"blocked_ns\": %" PRIu64
		       ", \"idle\": %s",
		       at ? ", " : "", trace->threads[other->thread].tid, other->ns,
		       other->blocked_ns, truth(other->is_idle));
		print_json_stack(trace, other);
		putchar('}');
	}
	fputs("], \"throttled_meanwhile\": [", stdout);
	for (size_t at = 0; at < slow->throttled_count; at++) {
		fputs(at ? ", " : "", stdout);
		json_print_text(stdout, function_name(trace, slow->throttled[at]));
	}
	putchar(']');
}

struct subject {
	const struct trace *trace;
	const struct slow_call *slow;
};

static void print_json_fields(const void *context, uint32_t node)
{
	const struct subject *subject = context;
	const struct slow_call *slow = subject->slow;
	const struct tree_node *own = &slow->tree.nodes[node];

	printf(", \"tid\": %u, \"start_ns\": %" PRIu64 ", \"duration_ns\": %" PRIu64
	       ", \"self_ns\": %" PRIu64 ", \"calls\": %" PRIu64,
	       slow->tid, slow->nodes[node].first_start_ns,
	       node == 1 ? slow->call.duration_ns : own->total_ns, own->self_ns, own->calls);
	if (node == 1 || slow->nodes[node].longest.values.count) {
		fputs(", \"values\": {", stdout);
		json_print_values(stdout, subject->trace, &slow->nodes[node].longest.values, false);
		putchar('}');
	}
	print_json_holder(subject->trace, slow, node);
	if (node == 1)
		print_json_surroundings(subject->trace, slow);
}

void slow_print_json(const struct trace *trace, const struct slow_calls *slow)
{
	fputs("{\"calls\": [", stdout);
	for (size_t at = 0; at < slow->count; at++) {
		fputs(at ? "," : "", stdout);
		branch_print_json(trace, &slow->calls[at].tree, 1, print_json_fields,
				  &(struct subject){ trace, &slow->calls[at] });
	}
	puts("]}");
}

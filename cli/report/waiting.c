#include "cli/report/waiting.h"

#include <inttypes.h>
#include <stdio.h>

enum { PART_THAT_MATTERS = 100, TIME_THAT_MATTERS_NS = 1000000, PART_WORTH_A_NOTE = 20 };

bool waits_matter(struct waits waits, uint64_t whole_ns)
{
	return waits_ns(waits) > whole_ns / PART_THAT_MATTERS ||
	       waits_ns(waits) >= TIME_THAT_MATTERS_NS;
}

void fill_waits(struct shown *cells, struct waits waits, uint64_t resolution)
{
	if (waits.blocked_ns)
		cells[0] = show_coarse_duration(waits.blocked_ns, resolution);
	if (waits.preempted_ns)
		cells[1] = show_coarse_duration(waits.preempted_ns, resolution);
}

void print_waits(struct waits waits)
{
	if (waits.blocked_ns)
		printf("%s blocked%s", show_duration(waits.blocked_ns).text,
		       waits.preempted_ns ? ", " : "");
	if (waits.preempted_ns)
		printf("%s preempted", show_duration(waits.preempted_ns).text);
}

void note_unsure_waits(uint64_t unplaced_ns, uint64_t estimated_ns, uint64_t whole_ns)
{
	if (unplaced_ns > whole_ns / PART_WORTH_A_NOTE)
		print_note(
			"%s more was waiting in pieces too short to place, and counts as running",
			show_duration(unplaced_ns).text);
	if (estimated_ns > whole_ns / PART_WORTH_A_NOTE)
		print_note("%s of the preempted time is an estimate, and may have been blocked",
			   show_duration(estimated_ns).text);
}

void json_print_waits(uint64_t self_ns, struct waits waits)
{
	printf(", \"cpu_ns\": %" PRIu64 ", \"blocked_ns\": %" PRIu64 ", \"preempted_ns\": %" PRIu64,
	       self_ns - waits_ns(waits), waits.blocked_ns, waits.preempted_ns);
}

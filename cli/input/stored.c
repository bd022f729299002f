#include "cli/input/stored.h"

#include "cli/core/message.h"
#include "cli/store/as_trace.h"
#include "cli/store/dates.h"

#include <stdlib.h>

static uint64_t read_date(const char *flag, const char *text)
{
	uint64_t ns = 0;

	if (text && !date_parse(text, &ns))
		fail_usage("with --store, --%s needs a date such as '2027-01-04 08:30' or "
			   "yesterday, or an age such as 2h or 7d, not '%s'",
			   flag, text);
	return ns;
}

static char *title_of(const struct address *address, const struct label_set *labels,
		      const struct fetched *fetched)
{
	struct buffer title = { 0 };

	buffer_print(&title, "%s", address->shown);
	for (size_t at = 0; at < labels->count; at++)
		buffer_print(&title, " %s=%s", labels->items[at].name, labels->items[at].value);
	buffer_print(&title, ": %s run%s on %s host%s, %.19s to %s", show_count(fetched->runs).text,
		     plural(fetched->runs), show_count(fetched->hosts).text, plural(fetched->hosts),
		     show_date(fetched->totals[TOTAL_STARTED_NS]).text,
		     show_date(fetched->totals[TOTAL_ENDED_NS]).text);
	return buffer_text(&title);
}

void stored_fetch(struct stored *stored, const char *from, const char *to)
{
	struct address address = address_read("--store", stored->url);
	struct store_selection *selection = &stored->selection;

	if (address.kind != STORE_CLICKHOUSE)
		fail_usage("--store reads ClickHouse; Pyroscope has its own pages");
	selection->from_ns = read_date("from", from);
	selection->to_ns = read_date("to", to);
	if (to && selection->to_ns <= selection->from_ns)
		fail_usage("--to must be later than --from; with --store, a time such as 2h is "
			   "that long ago");

	struct fetched fetched = store_fetch(&address, selection);

	stored->trace = fetched_as_trace(&fetched);
	stored->title = title_of(&address, &selection->labels, &fetched);
	stored->lacks_waits = fetched.runs_with_waits < fetched.runs;
	fetched_free(&fetched);
	address_free(&address);
}

void stored_free(struct stored *stored)
{
	if (stored->trace)
		fclose(stored->trace);
	free(stored->title);
	label_set_free(&stored->selection.labels);
}

#include "cli/commands/commands.h"
#include "cli/core/message.h"
#include "cli/push/follow.h"
#include "cli/push/to_clickhouse.h"
#include "cli/push/to_pyroscope.h"
#include "cli/store/dates.h"
#include "common/units.h"

#include <stdlib.h>
#include <string.h>

enum { TO = 1, EVERY, LABEL, INIT };

#define SHORTEST_PERIOD_NS (NS_PER_S / 100)
#define LONGEST_PERIOD_NS (NS_PER_S * 24 * 3600)

static const struct flag flags[] = {
	{ .id = TO, .name = "to", .value = "URL", .help = "the store" },
	{ .id = EVERY,
	  .name = "every",
	  .value = "TIME",
	  .help = "keep running, and send what is new this often" },
	{ .id = LABEL,
	  .name = "label",
	  .value = "NAME=VALUE",
	  .help = "add a label, or set host, program or build; repeatable" },
	{ .id = INIT, .name = "init", .help = "only make ClickHouse's tables" },
	{ 0 },
};

struct request {
	const char *url;
	uint64_t period_ns; /* 0 for once */
	struct label_set labels;
	struct words files;
	bool only_prepares;
};

static int compare_labels(const void *left, const void *right)
{
	return strcmp(((const struct label *)left)->name, ((const struct label *)right)->name);
}

/* So that the same labels make the same rows, in whatever order they were typed. */
static void order_labels(struct label_set *labels)
{
	qsort(labels->items, labels->count, sizeof *labels->items, compare_labels);
	for (size_t at = 1; at < labels->count; at++)
		if (!compare_labels(&labels->items[at - 1], &labels->items[at]))
			fail_usage("the label '%s' is given twice", labels->items[at].name);
}

static uint64_t read_period(const char *value)
{
	uint64_t ns;

	if (!luge_parse_time(value, &ns) || ns < SHORTEST_PERIOD_NS || ns > LONGEST_PERIOD_NS)
		fail_usage("--every needs a time from 10ms to 24h, such as 1min, not '%s'", value);
	return ns;
}

static void read_request(struct args *args, struct request *request)
{
	const char *value;

	for (int id; (id = args_next(args, &value));) {
		if (id == ARG_OPERAND && address_is_meant(value))
			fail_usage("the store's URL goes after --to");
		if (id == TO && request->url)
			fail_usage("give --to once, and run a push for each store");
		if (id == ARG_OPERAND)
			words_add(&request->files, value);
		if (id == LABEL)
			label_set_add(&request->labels, value);
		request->url = id == TO ? value : request->url;
		request->period_ns = id == EVERY ? read_period(value) : request->period_ns;
		request->only_prepares |= id == INIT;
	}
	if (!request->url)
		fail_usage("name a store: luge push --to clickhouse://HOST:PORT/DATABASE FILE...");
	if (request->only_prepares &&
	    (request->files.count || request->period_ns || request->labels.count))
		fail_usage("--init sends nothing, so it takes no file, --every or --label");
	if (!request->only_prepares && !request->files.count)
		words_add(&request->files, "luge.trace");
	order_labels(&request->labels);
}

static int run(struct args *args)
{
	struct request request = { 0 };

	read_request(args, &request);

	struct address address = address_read("--to", request.url);

	if (request.only_prepares && address.kind != STORE_CLICKHOUSE)
		fail_usage("--init is for ClickHouse; Pyroscope needs no tables");
	http_require();

	struct pusher pusher = { .target = address.kind == STORE_CLICKHOUSE
						   ? clickhouse_target(&address)
						   : pyroscope_target(&address, &request.labels),
				 .labels = &request.labels,
				 .is_patient = request.period_ns };
	const bool has_read_all = request.period_ns
					  ? push_every(&pusher, &request.files, request.period_ns)
					  : push_once(&pusher, &request.files);

	if (request.only_prepares && !pusher.is_down)
		remark("%s has its tables", address.shown);

	const bool has_sent_all = pusher_finish(&pusher);

	address_free(&address);
	label_set_free(&request.labels);
	free((void *)request.files.items);
	return has_read_all && has_sent_all ? EXIT_DONE : EXIT_FAILED;
}

const struct command push_command = {
	.name = "push",
	.usage = "--to URL [--every TIME] [--label NAME=VALUE]... [FILE...]",
	.summary = "Send call paths and slow calls to ClickHouse or Pyroscope",
	.details = "URL is one of these, with +https after the scheme for TLS:\n"
		   "  clickhouse://[USER@]HOST[:PORT][/DATABASE]\n"
		   "  pyroscope://[USER@]HOST[:PORT][/TENANT]\n\n"
		   "The password is $LUGE_STORE_PASSWORD, or is in $LUGE_STORE_PASSWORD_FILE. "
		   "Pushing\n"
		   "again counts nothing twice. 'luge report --store URL' reads ClickHouse.",
	.flags = { flags },
	.run = run,
};

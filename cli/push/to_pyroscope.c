#include "cli/push/to_pyroscope.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/text.h"
#include "cli/push/pyroscope_body.h"
#include "cli/push/pyroscope_state.h"
#include "cli/store/dates.h"
#include "common/typography.h"
#include "reader/base/order.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define SYNTAX "{},="

/* Pyroscope refuses a profile whose start is an hour old. A long window is made to start later. */
enum { OLDEST_S = 3600, OLDEST_START_S = 3000 };
enum { BAD_REQUEST = 400, TOO_LARGE = 413, UNPROCESSABLE = 422, TOO_MANY = 429, UNAVAILABLE = 503 };

struct pyroscope_target {
	struct target target;
	struct connection connection;
	struct push_state state;
	char *tenant_header; /* or NULL */
	bool has_told_of_folding;
};

static struct pyroscope_target *own_of(struct target *target)
{
	return (struct pyroscope_target *)target;
}

static enum outcome prepare(struct target *target)
{
	(void)target;
	return OUTCOME_DONE;
}

static void take_state(const struct pyroscope_target *own, struct ledger *ledger,
		       const struct buffer *state)
{
	struct row_reader rows = rows_in(state);

	if (state->size)
		ledger_take(ledger, &rows);
	if (rows.is_cut || rows.left)
		fail("a file in %s is damaged, so what was pushed before is unknown",
		     own->state.folder);
}

static enum outcome recall(struct target *target, struct ledger *ledger, uint64_t started_ns)
{
	struct buffer state = push_state_read(&own_of(target)->state, ledger->totals[TOTAL_SOURCE]);

	(void)started_ns;
	take_state(own_of(target), ledger, &state);
	buffer_free(&state);
	return OUTCOME_DONE;
}

/* The syntax has no escapes, so what would break it becomes '_'. */
static void add_label(struct buffer *name, const char *label, const char *value)
{
	char *text = text_visible(value, strnlen(value, LONGEST_LABEL_VALUE / 2));

	for (char *c = text; (c = strpbrk(c, SYNTAX));)
		*c = '_';
	if (*text)
		buffer_print(name, "%s%s=%s", name->bytes[name->size - 1] == '{' ? "" : ",", label,
			     text);
	free(text);
}

static void add_series_name(struct buffer *url, const struct source *source)
{
	const struct label_set *given = source->given;
	const char *program = *source->own[LABEL_PROGRAM] ? source->own[LABEL_PROGRAM] : "unknown";
	struct buffer name = { 0 };

	for (size_t at = 0; program[at] && at < LONGEST_LABEL_VALUE; at++)
		buffer_append(&name, strchr(NAME_LETTERS "-.", program[at]) ? &program[at] : "_",
			      1);
	buffer_print(&name, "{");
	for (int own = 0; own < OWN_LABELS; own++)
		add_label(&name, own_label_names[own], source->own[own]);
	for (const struct label *label = given->items; label < given->items + given->count; label++)
		if (label->own == OWN_LABELS)
			add_label(&name, label->name, label->value);
	buffer_print(&name, "}");
	put_url_text(url, buffer_text(&name));
	buffer_free(&name);
}

static void pack(struct target *target, const struct window *window)
{
	if (!window->has_news)
		return;

	struct pyroscope_target *own = own_of(target);
	const uint64_t *totals = window->ledger->totals;
	const uint64_t until_ns = totals[TOTAL_ENDED_NS];
	const uint64_t from_ns =
		least(greatest(greatest(window->since_ns, totals[TOTAL_STARTED_NS]),
			       date_now() - OLDEST_START_S * NS_PER_S),
		      until_ns);
	struct parcel *parcel = parcel_create(TABLE_WINDOWS);
	const size_t folded = pyroscope_body(&parcel->body, window, from_ns, until_ns);

	if (folded && !own->has_told_of_folding)
		remark("%s has more call paths than Pyroscope takes, so the time of the lightest "
		       "%s goes to their callers",
		       window->trace->files->path, show_count(folded).text);
	own->has_told_of_folding |= folded != 0;
	parcel->source = window->source->id;
	parcel->since_ns = window->since_ns;
	parcel->stamp_ns = from_ns;
	ledger_put(&parcel->state, window->ledger);
	buffer_print(&parcel->url,
		     "/ingest?format=pprof&spyName=luge&from=%" PRIu64 "&until=%" PRIu64 "&name=",
		     from_ns / NS_PER_S, (until_ns + NS_PER_S - 1) / NS_PER_S);
	add_series_name(&parcel->url, window->source);
	buffer_text(&parcel->url);
	outbox_add(&target->outbox, parcel);
}

/* Returns OUTCOME_DONE also for a window that must not be sent again. */
static enum outcome post(struct pyroscope_target *own, const struct parcel *parcel)
{
	struct connection *connection = &own->connection;
	const enum outcome outcome =
		exchange(connection, (struct http_request){ .url = (const char *)parcel->url.bytes,
							    .header = own->tenant_header,
							    .body = parcel->body.bytes,
							    .size = parcel->body.size,
							    .patience_s = PUSH_PATIENCE_S,
							    .is_once_only = true });
	const long status = connection->status;

	own->target.sent_windows += !outcome;
	if (status == BAD_REQUEST || status == TOO_LARGE || status == UNPROCESSABLE)
		remark("dropped a window, since %s", connection->problem);
	else if (outcome == OUTCOME_DOWN && connection->was_sent && status != TOO_MANY &&
		 status != UNAVAILABLE)
		remark("dropped a window that may have arrived, lest it count twice: %s",
		       connection->problem);
	else
		return outcome;
	own->target.has_dropped = true;
	return OUTCOME_DONE;
}

/* The state is written first and taken back after a sure failure, so a push that is killed can lose
 * a window but not repeat one. */
static enum outcome deliver(struct target *target, const struct parcel *parcel)
{
	struct pyroscope_target *own = own_of(target);

	if (parcel->stamp_ns + OLDEST_S * NS_PER_S <= date_now()) {
		remark("dropped the window of %s, since Pyroscope takes none that is over an hour "
		       "old",
		       show_date(parcel->stamp_ns).text);
		target->has_dropped = true;
		return OUTCOME_DONE;
	}
	push_state_lock(&own->state, true);

	struct buffer earlier = push_state_read(&own->state, parcel->source);
	struct ledger *sent = ledger_create(parcel->source);

	take_state(own, sent, &earlier);
	if (sent->totals[TOTAL_ENDED_NS] > parcel->since_ns)
		fail("another 'luge push' is sending the same run to %s",
		     own->connection.address->shown);
	push_state_write(&own->state, parcel->source, &parcel->state);

	const enum outcome outcome = post(own, parcel);

	if (outcome)
		push_state_write(&own->state, parcel->source, &earlier);
	push_state_lock(&own->state, false);
	ledger_destroy(sent);
	buffer_free(&earlier);
	return outcome;
}

static void destroy(struct target *target)
{
	struct pyroscope_target *own = own_of(target);

	push_state_close(&own->state);
	buffer_free(&own->connection.answer);
	free(own->tenant_header);
	free(own);
}

static void check_label(const struct label *label)
{
	if (label->name[strspn(label->name, NAME_LETTERS)] || luge_is_digit(*label->name) ||
	    !strncmp(label->name, "__", 2))
		fail_usage("Pyroscope takes no label '%s': a name has letters, digits and _, and "
			   "begins with neither a digit nor __",
			   label->name);
	if (strpbrk(label->value, SYNTAX) || strlen(label->value) > LONGEST_LABEL_VALUE / 2)
		fail_usage(
			"for Pyroscope, the value of '%s' may have %d bytes, and none of " SYNTAX,
			label->name, LONGEST_LABEL_VALUE / 2);
}

struct target *pyroscope_target(const struct address *address, const struct label_set *labels)
{
	for (size_t at = 0; at < labels->count; at++)
		check_label(&labels->items[at]);

	struct pyroscope_target *own = allocate(1, sizeof *own);

	own->connection.address = address;
	own->state = push_state_open(address->shown);
	own->tenant_header =
		*address->name ? format_text("X-Scope-OrgID: %s", address->name) : NULL;
	own->target = (struct target){ .connection = &own->connection,
				       .prepare = prepare,
				       .recall = recall,
				       .pack = pack,
				       .deliver = deliver,
				       .destroy = destroy };
	return &own->target;
}

#include "cli/store/label_set.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/store/address.h"
#include "common/typography.h"

#include <stdlib.h>
#include <string.h>

const char *const own_label_names[OWN_LABELS] = { "host", "program", "build" };

static char *trimmed(const char *text, size_t size)
{
	const char *start = luge_skip_spaces(text);

	size -= (size_t)(start - text);
	return format_text("%.*s", (int)luge_trimmed_size(start, size), start);
}

static int own_label_named(const char *name)
{
	int own = 0;

	if (luge_spells_name(name, strlen(name), "build-id"))
		return LABEL_BUILD;
	while (own < OWN_LABELS && !luge_spells_name(name, strlen(name), own_label_names[own]))
		own++;
	return own;
}

void label_set_add(struct label_set *set, const char *text)
{
	const char *sign = strchr(text, '=');

	if (address_is_meant(text))
		fail_usage("a label is NAME=VALUE, and not a store's URL");
	if (!sign)
		fail_usage("a label is NAME=VALUE, such as host=web-7, not '%.100s'", text);
	if (set->count == MOST_LABELS)
		fail_usage("at most %d labels can be given", MOST_LABELS);

	struct label *label = &set->items[set->count++];

	label->name = trimmed(text, (size_t)(sign - text));
	label->value = trimmed(sign + 1, strlen(sign + 1));
	label->own = own_label_named(label->name);
	if (!*label->name || strlen(label->name) > LONGEST_LABEL_NAME)
		fail_usage("the name of a label has 1 to %d bytes", LONGEST_LABEL_NAME);
	if (!*label->value || strlen(label->value) > LONGEST_LABEL_VALUE)
		fail_usage("the label '%s' needs a value of 1 to %d bytes", label->name,
			   LONGEST_LABEL_VALUE);
	if (label->own < OWN_LABELS) {
		free(label->name);
		label->name = format_text("%s", own_label_names[label->own]);
	}
}

const struct label *label_set_find(const struct label_set *set, const char *name)
{
	for (size_t at = 0; at < set->count; at++)
		if (!strcmp(set->items[at].name, name))
			return &set->items[at];
	return NULL;
}

static void remove_label(struct label_set *set, size_t at)
{
	free(set->items[at].name);
	free(set->items[at].value);
	memmove(set->items + at, set->items + at + 1, (--set->count - at) * sizeof *set->items);
}

bool label_set_split(struct label_set *old, struct label_set *new)
{
	size_t repeats = 0;
	size_t second = 0;

	for (size_t at = 0; at < old->count; at++) {
		if (label_set_find(old, old->items[at].name) != &old->items[at]) {
			second = at;
			repeats++;
		}
	}
	if (repeats != 1)
		return false;
	remove_label(new, (size_t)(label_set_find(new, new->items[second].name) - new->items));
	remove_label(old, second);
	return true;
}

void label_set_free(struct label_set *set)
{
	while (set->count)
		remove_label(set, set->count - 1);
}

#include "patcher/write/patch.h"

#include "encoder_port.h"
#include "patcher/write/code.h"
#include "patcher/write/island.h"

/* Above this many functions, opening the whole image costs less than finding their pages. */
enum { FEW_FUNCTIONS = 64 };

/* Differs from every route that can be wanted, so the next pass writes it. */
enum { ROUTE_UNKNOWN = 0xff };

/* Patching many functions is bound by memory, so it walks the sites packed into a word each: four
 * times the distance from the first site, plus the kind. One that does not fit has this kind. */
enum { ASK_PROVIDER = 7 };

enum { SITES_READ_AT_ONCE = 64 };

static int32_t pack(struct luge_site site, uintptr_t base)
{
	const uint64_t distance = site.address - base;

	if (distance % 2 || distance + (1U << 29) >= 1U << 30 || site.kind >= ASK_PROVIDER)
		return ASK_PROVIDER;
	return (int32_t)(distance * 4 + site.kind);
}

bool luge_patch_unit_init(struct luge_patch_unit *unit, char problem[LUGE_SITES_PROBLEM_SIZE])
{
	const struct luge_sites sites = unit->sites;
	struct luge_patch_function *functions = unit->functions;
	struct luge_range code = { UINTPTR_MAX, 0 };
	uintptr_t base = 0;
	int32_t *packed = unit->packed;
	uint64_t previous = 0;
	uint32_t count = 0;

	for (uint32_t i = 0; i < sites.count;) {
		struct luge_site batch[SITES_READ_AT_ONCE];
		const size_t left = sites.count - i;
		const size_t size = left < SITES_READ_AT_ONCE ? left : SITES_READ_AT_ONCE;

		if (!sites.provider->read(&sites, i, size, batch, problem))
			return false;
		base = i ? base : batch->address;
		for (const struct luge_site *site = batch; site < batch + size; site++, i++) {
			if (!i || site->function != previous)
				functions[count++] =
					(struct luge_patch_function){ .first_site = i };
			previous = site->function;
			packed[i] = pack(*site, base);
			code.start = site->address < code.start ? site->address : code.start;
			code.end = site->address > code.end ? site->address : code.end;
		}
	}
	code.end += LUGE_SLED_SIZE;
	functions[count].first_site = (uint32_t)sites.count;
	unit->count = count;
	unit->packed_base = base;
	unit->code = code;
	unit->targets = (struct luge_targets){ 0 };
	unit->refused = 0;
	unit->last_written = 0;
	return true;
}

static struct luge_range overlap(struct luge_range a, struct luge_range b)
{
	return (struct luge_range){ a.start > b.start ? a.start : b.start,
				    a.end < b.end ? a.end : b.end };
}

/* One pass over the functions whose sleds lie in `range`, which is all code. */
struct pass {
	struct luge_patch_unit *unit;
	const int32_t *packed;
	uintptr_t packed_base;
	uint32_t first_id;
	struct luge_targets targets;
	struct luge_range range;
	struct luge_code_window window;
	bool has_all; /* the range holds every sled of the unit */
};

/* Only its address and kind. */
static inline struct luge_site site_at(const struct pass *pass, size_t index)
{
	const int32_t word = pass->packed[index];
	const int32_t kind = word & ASK_PROVIDER;

	if (__builtin_expect(kind == ASK_PROVIDER, 0))
		return luge_site_at(&pass->unit->sites, index);
	return (struct luge_site){ .address = pass->packed_base +
					      (uintptr_t)((intptr_t)(word & ~ASK_PROVIDER) >> 2),
				   .kind = (uint8_t)kind };
}

/* Sites are mostly listed in the order of their addresses. What is fetched may lie outside the
 * window, so its address is worked out as an integer. */
static void fetch_ahead(const struct pass *pass, uintptr_t address, intptr_t direction)
{
	const uintptr_t here = (uintptr_t)pass->window.bytes + (address - pass->window.pages.start);

	__builtin_prefetch((const void *)(here + (uintptr_t)(direction * 2048)), 1);
}

static bool holds(struct luge_range range, uint64_t address)
{
	return address >= range.start && address + LUGE_SLED_SIZE <= range.end;
}

static bool must_change(const struct pass *pass, const struct luge_patch_function *function)
{
	return function->wanted != function->route && function->state != LUGE_SLEDS_REFUSED &&
	       (pass->has_all || holds(pass->range, site_at(pass, function->first_site).address));
}

/* Returns a bit for each kind of sled that the function has, or 0 unless all are pristine. */
static unsigned pristine_kinds(const struct pass *pass, const struct luge_patch_function *function)
{
	unsigned kinds = 0;

	for (uint32_t i = function->first_site; i < function[1].first_site; i++) {
		const struct luge_site site = site_at(pass, i);

		fetch_ahead(pass, site.address, 1);
		if (site.kind >= LUGE_SLED_KINDS ||
		    (!pass->has_all && !holds(pass->range, site.address)) ||
		    !luge_encoder_is_pristine(luge_code_at(&pass->window, site.address),
					      site.address, site.kind))
			return 0;
		kinds |= 1U << site.kind;
	}
	return kinds;
}

/* Asked before any of the function's bodies is written, as those could be mistaken for code. */
static bool has_unsafe_tail(const struct pass *pass, const struct luge_patch_function *function)
{
	const uint32_t first = function->first_site;
	const uint32_t last = function[1].first_site - 1;

	for (uint32_t i = first + 1; i <= last; i++) {
		const struct luge_site site = site_at(pass, i);

		if (site.kind == LUGE_SLED_TAIL &&
		    luge_encoder_tail_is_unsafe(
			    luge_code_at(&pass->window, site.address),
			    luge_code_at(&pass->window, site_at(pass, first).address),
			    luge_code_at(&pass->window, site_at(pass, last).address)))
			return true;
	}
	return false;
}

static const uint32_t tag_bits[] = { [LUGE_SLED_ENTRY] = 1,
				     [LUGE_SLED_EXIT] = 2,
				     [LUGE_SLED_TAIL] = 3,
				     [LUGE_SLED_ENTRY_ARGUMENT] = 1 | LUGE_TAG_ARGUMENT };

static void write_bodies(const struct pass *pass, uint32_t index)
{
	struct luge_patch_unit *unit = pass->unit;
	struct luge_patch_function *function = &unit->functions[index];
	const uint32_t tag = (unit->first_id + index) << 2;
	const uint32_t end = function[1].first_site;
	const unsigned kinds = pristine_kinds(pass, function);

	if (!kinds) {
		function->state = LUGE_SLEDS_REFUSED;
		unit->refused++;
		return;
	}

	const bool skips_tails = kinds & 1U << LUGE_SLED_TAIL && has_unsafe_tail(pass, function);

	for (uint32_t i = function->first_site; i < end; i++) {
		const struct luge_site site = site_at(pass, i);

		if (site.kind >= LUGE_SLED_CUSTOM_EVENT ||
		    (site.kind == LUGE_SLED_TAIL && skips_tails))
			continue;
		luge_encoder_write_body(luge_code_at(&pass->window, site.address), site.address,
					site.kind, &pass->targets, tag | tag_bits[site.kind]);
		unit->last_written = i + 1;
	}
	function->state = LUGE_SLEDS_READY;
}

static bool is_pristine_as(const struct pass *pass, uintptr_t address, enum luge_sled_kind kind)
{
	return luge_encoder_is_pristine(luge_code_at(&pass->window, address), address, kind);
}

static void write_body_as(const struct pass *pass, uintptr_t address, enum luge_sled_kind kind,
			  uint32_t index)
{
	luge_encoder_write_body(luge_code_at(&pass->window, address), address, kind, &pass->targets,
				(pass->first_id + index) << 2 | tag_bits[kind]);
}

/* Most functions have an entry and one exit, and knowing so halves the work. Returns false, having
 * done nothing, for any other. */
static bool write_plain_bodies(const struct pass *pass, struct luge_patch_function *function,
			       uint32_t index)
{
	const uint32_t first = function->first_site;

	if (!pass->has_all || function[1].first_site != first + 2 ||
	    (pass->packed[first] & ASK_PROVIDER) != LUGE_SLED_ENTRY ||
	    (pass->packed[first + 1] & ASK_PROVIDER) != LUGE_SLED_EXIT)
		return false;

	const uintptr_t entry = site_at(pass, first).address;
	const uintptr_t exit = site_at(pass, first + 1).address;

	fetch_ahead(pass, entry, 1);
	if (!is_pristine_as(pass, entry, LUGE_SLED_ENTRY) ||
	    !is_pristine_as(pass, exit, LUGE_SLED_EXIT))
		return false;
	write_body_as(pass, entry, LUGE_SLED_ENTRY, index);
	write_body_as(pass, exit, LUGE_SLED_EXIT, index);
	pass->unit->last_written = first + 2;
	function->state = LUGE_SLEDS_READY;
	return true;
}

/* Returns whether there were any. No write to the code can change this copy of the pass, so its
 * fields need not be read again after each. */
__attribute__((noinline, flatten)) static bool write_new_bodies(struct pass pass, uint32_t first,
								uint32_t end)
{
	struct luge_patch_function *functions = pass.unit->functions;
	bool any = false;

	for (uint32_t i = first; i < end; i++) {
		if (functions[i].state == LUGE_SLEDS_UNTOUCHED &&
		    must_change(&pass, &functions[i])) {
			if (!write_plain_bodies(&pass, &functions[i], i))
				write_bodies(&pass, i);
			any = true;
		}
	}
	return any;
}

/* Inline, so that each route gets a tight loop of its own. An entry is listed first. It is
 * switched on last and off first, so that a call whose entry was seen is as likely as can be to
 * show its exit too. Returns false if it has left out a sled that holds a breakpoint. */
__attribute__((always_inline)) static inline bool set_sleds(const struct pass *pass, size_t first,
							    size_t end, enum luge_route route)
{
	const struct pass own = *pass; /* which no write to the code can change */
	bool has_set_all = true;

	for (size_t i = first; i < end; i++) {
		const struct luge_site site =
			site_at(&own, route == LUGE_ROUTE_OFF ? i : first + end - 1 - i);
		uint8_t *code = luge_code_at(&own.window, site.address);

		fetch_ahead(&own, site.address, route == LUGE_ROUTE_OFF ? 1 : -1);
		if (__builtin_expect(luge_encoder_has_breakpoint(code), 0))
			has_set_all = false;
		else
			luge_encoder_set_route(code, site.address, site.kind, &own.targets, route);
	}
	return has_set_all;
}

/* A function with a breakpoint on a sled stays off as far as it can, so that it gives no exits
 * without entries. The next pass tries it again. */
__attribute__((noinline)) static void hold_back_at_breakpoints(const struct pass *pass,
							       uint32_t first, uint32_t end)
{
	for (struct luge_patch_function *function = pass->unit->functions + first;
	     function < pass->unit->functions + end; function++) {
		bool has_breakpoint = false;

		for (uint32_t i = function->first_site; i < function[1].first_site; i++)
			has_breakpoint |= luge_encoder_has_breakpoint(
				luge_code_at(&pass->window, site_at(pass, i).address));
		if (!has_breakpoint)
			continue;
		set_sleds(pass, function->first_site, function[1].first_site, LUGE_ROUTE_OFF);
		function->route = ROUTE_UNKNOWN;
		pass->unit->at_breakpoints += function->wanted != LUGE_ROUTE_OFF;
	}
}

/* Does this function and those after it that want the same. Returns the next one. */
__attribute__((noinline, flatten)) static uint32_t set_routes(const struct pass *pass,
							      uint32_t first, uint32_t end)
{
	struct luge_patch_function *functions = pass->unit->functions;
	const uint8_t route = functions[first].wanted;
	uint32_t next = first;

	while (next < end && functions[next].wanted == route && must_change(pass, &functions[next]))
		functions[next++].route = route;

	const size_t first_site = functions[first].first_site;
	const size_t end_site = functions[next].first_site;
	bool has_set_all;

	if (route == LUGE_ROUTE_OFF)
		has_set_all = set_sleds(pass, first_site, end_site, LUGE_ROUTE_OFF);
	else if (route == LUGE_ROUTE_FAST)
		has_set_all = set_sleds(pass, first_site, end_site, LUGE_ROUTE_FAST);
	else if (route == LUGE_ROUTE_GENERAL)
		has_set_all = set_sleds(pass, first_site, end_site, LUGE_ROUTE_GENERAL);
	else
		has_set_all = set_sleds(pass, first_site, end_site, route);
	if (!has_set_all)
		hold_back_at_breakpoints(pass, first, next);
	return next;
}

/* After a window has failed to close, the writes may or may not be in the code. */
static void recheck(struct pass pass, uint32_t first, uint32_t end)
{
	struct luge_patch_unit *unit = pass.unit;

	pass.window.bytes = (uint8_t *)pass.window.pages.start;
	for (uint32_t i = first; i < end; i++) {
		struct luge_patch_function *function = &unit->functions[i];

		if (function->state != LUGE_SLEDS_READY ||
		    !holds(pass.range, site_at(&pass, function->first_site).address))
			continue;
		function->route = ROUTE_UNKNOWN;
		if (pristine_kinds(&pass, function)) {
			function->state = LUGE_SLEDS_UNTOUCHED;
			function->route = LUGE_ROUTE_OFF;
		}
	}
	if (luge_patch_was_undone(unit))
		unit->last_written = 0;
}

static int apply_in(struct luge_patch_unit *unit, uint32_t first, uint32_t end,
		    struct luge_range range, bool dense)
{
	struct luge_patch_function *functions = unit->functions;
	struct luge_code_window window = { .image = unit->image };
	int error = luge_code_open(&window, range, dense);

	if (error)
		return error;

	const struct pass pass = { unit,
				   unit->packed,
				   unit->packed_base,
				   unit->first_id,
				   unit->targets,
				   range,
				   window,
				   range.start <= unit->code.start && range.end >= unit->code.end };

	if (write_new_bodies(pass, first, end) && !luge_code_publish(&window))
		unit->was_unfenced = true;
	for (uint32_t i = first; i < end;)
		i = must_change(&pass, &functions[i]) ? set_routes(&pass, i, end) : i + 1;
	error = luge_code_close(&window);
	if (error)
		recheck(pass, first, end);
	return error;
}

/* Returns how many functions must change, counting no further than FEW_FUNCTIONS + 1, and gives a
 * range around their sleds. */
static uint32_t find_changes(const struct luge_patch_unit *unit, uint32_t first, uint32_t end,
			     struct luge_range *range)
{
	uint32_t changes = 0;

	*range = (struct luge_range){ UINTPTR_MAX, 0 };
	for (const struct luge_patch_function *function = unit->functions + first;
	     function < unit->functions + end; function++) {
		if (function->wanted == function->route || function->state == LUGE_SLEDS_REFUSED)
			continue;
		if (++changes > FEW_FUNCTIONS) {
			*range = unit->code;
			break;
		}
		for (uint32_t i = function->first_site; i < function[1].first_site; i++) {
			const uintptr_t address = luge_site_at(&unit->sites, i).address;

			if (address < range->start)
				range->start = address;
			if (address + LUGE_SLED_SIZE > range->end)
				range->end = address + LUGE_SLED_SIZE;
		}
	}
	return changes;
}

/* Whether this is the first patching, and of nearly everything. */
static bool is_dense(const struct luge_patch_unit *unit, uint32_t first, uint32_t end)
{
	const uint32_t step = (end - first) / FEW_FUNCTIONS + 1;

	if (unit->last_written || end - first < unit->count)
		return false;
	for (uint32_t i = first; i < end; i += step)
		if (unit->functions[i].wanted == LUGE_ROUTE_OFF)
			return false;
	return unit->code.end - unit->code.start < (uintptr_t)unit->count * 2048;
}

int luge_patch_apply(struct luge_patch_unit *unit, uint32_t first, uint32_t end,
		     const struct luge_targets *trampolines)
{
	struct luge_range changed;
	int error = 0;

	unit->at_breakpoints = 0;
	if (!find_changes(unit, first, end, &changed))
		return 0;

	const struct luge_range stubs[LUGE_IMAGE_CODE_RANGES] = { unit->sites.stubs };
	const struct luge_range *code = stubs->end ? stubs : unit->image->code;
	const struct luge_range span = stubs->end ? *stubs : unit->image->span;

	if (!luge_general_target(&unit->targets))
		error = luge_island_for(overlap(unit->code, span), trampolines, &unit->targets);
	/* A site that lies outside the image's code is never touched. */
	for (size_t i = 0; !error && i < LUGE_IMAGE_CODE_RANGES; i++) {
		const struct luge_range range = overlap(changed, code[i]);

		if (range.start < range.end)
			error = apply_in(unit, first, end, range, is_dense(unit, first, end));
	}
	return error;
}

bool luge_patch_was_undone(const struct luge_patch_unit *unit)
{
	if (!unit->last_written)
		return false;

	const struct luge_site site = luge_site_at(&unit->sites, unit->last_written - 1);

	return luge_encoder_is_pristine((const uint8_t *)site.address, site.address, site.kind);
}

#include "runtime/record/selection.h"

#include "common/clones.h"
#include "common/demangle.h"
#include "common/glob.h"
#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/port/os.h"
#include "runtime/record/names.h"
#include "runtime/record/switch_log.h"
#include "runtime/record/switching.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

/* In each module. */
struct described {
	uint64_t run_ids[LUGE_SLOTS]; /* of the file that has its names */
};

/* Under the runtime lock. */
static struct {
	struct luge_module_key described;
} selection;

void luge_selection_init(void)
{
	selection.described = luge_module_key_create(sizeof(struct described));
}

struct name {
	const char *mangled;
	const char *readable;
	uint64_t address; /* as linked */
};

/* A module's symbols, and what it takes to match globs against them. */
struct symbols {
	struct luge_names names;
	struct luge_demangler *demangler; /* NULL if there is no glob, or no mangled symbol */
};

static bool has_mangled(const struct luge_names *names)
{
	for (uint32_t i = 0; i < names->module->unit.count; i++)
		if (names->mangled[i] && luge_may_be_mangled(names->mangled[i]))
			return true;
	return false;
}

static bool open_symbols(struct symbols *symbols, struct luge_module *module, bool has_globs)
{
	symbols->demangler = NULL;
	if (!luge_names_open(&symbols->names, module))
		return false;
	if (!has_globs || !has_mangled(&symbols->names))
		return true;
	symbols->demangler = luge_os_allocate(sizeof *symbols->demangler);
	if (!symbols->demangler)
		luge_names_close(&symbols->names);
	return symbols->demangler;
}

static void close_symbols(struct symbols *symbols)
{
	if (symbols->demangler)
		munmap(symbols->demangler, sizeof *symbols->demangler);
	luge_names_close(&symbols->names);
}

/* Good until the next call. */
static struct name name_of(const struct symbols *symbols, uint32_t function)
{
	const char *symbol = symbols->names.mangled[function];

	const uint64_t address = luge_linked_address(symbols->names.module, function);

	if (!symbol)
		return (struct name){ "", "", address };
	return (struct name){ symbol,
			      symbols->demangler ? luge_demangle(symbols->demangler, symbol)
						 : symbol,
			      address };
}

static bool matches(const char *glob, struct name name)
{
	return luge_glob_matches_name(glob, name.readable) || !strcmp(glob, name.mangled);
}

/* In a stripped file the address must do. A clone may have its parameters anywhere, so capture
 * takes one only by its own symbol, as the command gives it after reading DWARF. */
static bool matches_pattern(const struct luge_options *options, const struct luge_pattern *pattern,
			    struct name name)
{
	if (pattern->address && (pattern->address != name.address || !*name.mangled))
		return pattern->address == name.address;
	if (pattern->option == LUGE_OPTION_CAPTURE && luge_clone_of(name.mangled).kind)
		return !strcmp(options->pool + pattern->glob, name.mangled);
	return matches(options->pool + pattern->glob, name);
}

/* `skip` wins over `only` and `capture`, and `when` over all. Adds a bit to `*captures` for each of
 * those that match. */
static uint8_t use_by_options(struct luge_recording *recording, struct name name, bool has_only,
			      uint64_t *captures)
{
	const struct luge_options *options = &recording->options;
	unsigned use = has_only ? 0 : LUGE_USE_SELECTED;
	unsigned trigger = 0;
	unsigned triggers_seen = 0;
	unsigned captures_seen = 0;
	bool skipped = false;

	for (uint32_t i = 0; i < options->pattern_count; i++) {
		const struct luge_pattern *pattern = &options->patterns[i];

		triggers_seen += pattern->option == LUGE_OPTION_WHEN;
		captures_seen += pattern->option == LUGE_OPTION_CAPTURE;
		if (pattern->option == LUGE_OPTION_MODULE ||
		    !matches_pattern(options, pattern, name) ||
		    (pattern->option == LUGE_OPTION_CAPTURE && !captures))
			continue;
		if (pattern->option == LUGE_OPTION_CAPTURE)
			*captures |= 1ULL << (captures_seen - 1);
		recording->matched[i] = true;
		if (pattern->option == LUGE_OPTION_SKIP)
			skipped = true;
		else
			use = LUGE_USE_SELECTED | LUGE_USE_PROTECTED;
		if (pattern->option == LUGE_OPTION_WHEN && !trigger)
			trigger = triggers_seen;
	}
	return skipped && !trigger ? 0 : (uint8_t)(use | trigger << LUGE_USE_TRIGGER_SHIFT);
}

uint8_t luge_select_libc_call(struct luge_recording *recording, const char *name)
{
	return use_by_options(recording, (struct name){ name, name, 0 }, false, NULL);
}

/* Its index in `capture_sets`, where it is added if need be. */
static uint8_t capture_set(struct luge_recording *recording, uint64_t captures)
{
	for (size_t i = 1; captures && i <= UINT8_MAX; i++) {
		if (!recording->capture_sets[i])
			recording->capture_sets[i] = captures;
		if (recording->capture_sets[i] == captures)
			return (uint8_t)i;
	}
	if (captures)
		luge_recording_warn(recording,
				    "the globs of capture overlap in more than 255 ways, "
				    "so some functions have no values");
	return 0;
}

static uint64_t *described_run(const struct luge_recording *recording,
			       const struct luge_module *module)
{
	struct described *described = luge_module_state(module, selection.described);

	return &described->run_ids[recording->slot];
}

static void write_names(struct luge_recording *recording, const struct luge_names *names)
{
	const enum luge_loss loss = luge_names_write(names, &recording->description);

	if (loss)
		luge_recording_lose(recording, loss);
	else
		*described_run(recording, names->module) = luge_recording_file_id(recording);
	/* Only a disk gets more room as time passes. */
	recording->lacks_names |= loss == LUGE_LOSS_DISK_FULL;
}

void luge_selection_write_missing_names(struct luge_recording *recording)
{
	struct luge_names names;

	recording->lacks_names = false;
	for (struct luge_module *module = NULL; (module = luge_module_next(module));) {
		if (*described_run(recording, module) == luge_recording_file_id(recording) ||
		    !luge_names_open(&names, module))
			continue;
		write_names(recording, &names);
		luge_names_close(&names);
	}
}

void luge_select_module(struct luge_recording *recording, struct luge_module *module)
{
	const bool has_only = luge_options_count(&recording->options, LUGE_OPTION_ONLY);
	const uint8_t coarse = recording->options.resolution_ns ? LUGE_USE_COARSE : 0;
	const enum luge_slot slot = recording->slot;
	struct symbols symbols;

	if (!open_symbols(&symbols, module, recording->options.pattern_count)) {
		luge_recording_lose(recording, LUGE_LOSS_NO_MEMORY);
		return;
	}
	if (*described_run(recording, module) != luge_recording_file_id(recording))
		write_names(recording, &symbols.names);
	for (uint32_t i = 0; i < module->unit.count; i++) {
		uint64_t captures = 0;
		const uint8_t use = recording->options.pattern_count
					    ? use_by_options(recording, name_of(&symbols, i),
							     has_only, &captures)
					    : LUGE_USE_SELECTED;

		module->uses[i].captures[slot] = capture_set(recording, captures);
		module->uses[i].recording[slot] =
			use >> LUGE_USE_TRIGGER_SHIFT ? use : use | coarse;
	}
	close_symbols(&symbols);
}

static int mark_matches(struct luge_switch_log *log, struct luge_module *module, const char *glob,
			bool wanted)
{
	/* With no resolution, it is the budget that has made a function coarse. */
	const unsigned switches = LUGE_USE_SELECTED | LUGE_USE_THROTTLED | LUGE_USE_PROTECTED |
				  (log->recording->options.resolution_ns ? 0 : LUGE_USE_COARSE);
	struct symbols symbols;
	int count = 0;

	if (!open_symbols(&symbols, module, true))
		return luge_fail(-ENOMEM, "there is no memory to read the functions' names");
	for (uint32_t i = 0; i < module->unit.count; i++) {
		volatile uint8_t *use = &module->uses[i].recording[log->recording->slot];

		if (!matches(glob, name_of(&symbols, i)))
			continue;
		count++;
		if (luge_use_records(*use) != wanted)
			luge_switch_log_add(log, module->unit.first_id + i);
		if (wanted && !luge_use_records(*use) && *use >> LUGE_USE_TRIGGER_SHIFT)
			log->recording->watched_since = luge_clock_ticks();
		*use = (uint8_t)((*use & ~switches) |
				 (wanted ? LUGE_USE_SELECTED | LUGE_USE_PROTECTED : 0));
	}
	close_symbols(&symbols);
	return count;
}

int luge_select_glob(struct luge_recording *recording, const char *glob, bool wanted)
{
	struct luge_switch_log log = { .recording = recording,
				       .state = wanted ? LUGE_SWITCH_PATCHED
						       : LUGE_SWITCH_UNPATCHED };
	int total = 0;

	for (struct luge_module *module = NULL;
	     total >= 0 && (module = luge_module_next(module));) {
		const int count = mark_matches(&log, module, glob, wanted);

		total = count < 0 ? count : total + count;
	}
	luge_switch_log_flush(&log);

	const int error = luge_switch_all();

	return error ? error : total;
}

void luge_selection_review(struct luge_recording *recording)
{
	const struct luge_options *options = &recording->options;

	if (recording->is_inherited || !luge_module_next(NULL))
		return;
	for (uint32_t i = 0; i < options->pattern_count; i++)
		if (!recording->matched[i] && options->patterns[i].address)
			luge_recording_warn(recording,
					    "capture found no %s at 0x%" PRIx64
					    "; for another build, "
					    "run 'luge list --capture' again",
					    options->pool + options->patterns[i].glob,
					    options->patterns[i].address);
		else if (!recording->matched[i] &&
			 options->patterns[i].option != LUGE_OPTION_MODULE)
			luge_recording_warn(recording,
					    "%s='%s' matched no function; 'luge list BINARY' "
					    "shows the names",
					    luge_option_table[options->patterns[i].option].name,
					    options->pool + options->patterns[i].glob);
}

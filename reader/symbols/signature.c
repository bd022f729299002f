#include "reader/symbols/signature.h"

#include "common/clones.h"
#include "reader/symbols/convention.h"
#include "reader/symbols/entry_location.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

/* The first clang to mark a function whose signature it has changed. */
enum { MARKING_CLANG = 15 };

struct search {
	uint64_t address;
	Dwarf_Die unit;
	Dwarf_Die function;
	bool is_found;
};

static int take_if_found(Dwarf_Die *function, void *context)
{
	struct search *search = context;

	search->is_found = dwarf_haspc(function, search->address) > 0;
	search->function = *function;
	return search->is_found ? DWARF_CB_ABORT : DWARF_CB_OK;
}

static bool find_function(Dwarf *dwarf, struct search *search)
{
	Dwarf_Die top;
	Dwarf_Die split;
	uint8_t type;

	for (Dwarf_CU *unit = NULL; !search->is_found && !dwarf_get_units(dwarf, unit, &unit, NULL,
									  &type, &top, &split);) {
		search->unit = type == DW_UT_skeleton && split.addr ? split : top;
		if (dwarf_haspc(&top, search->address) > 0)
			dwarf_getfuncs(&search->unit, take_if_found, search, 0);
	}
	return search->is_found;
}

/* Itself, unless it is one copy of a function that was also inlined or cloned. */
static Dwarf_Die origin_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin = *die;

	dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin);
	return origin;
}

/* A clone lists its parameters in its own order, and may leave some out. */
static enum entry_state locate(struct search *search, Dwarf_Die *declared, enum luge_cpu cpu,
			       uint64_t body, struct pieces *pieces)
{
	Dwarf_Die child;

	for (int end = dwarf_child(&search->function, &child); !end;
	     end = dwarf_siblingof(&child, &child))
		if (origin_of(&child).addr == declared->addr)
			return entry_location(&child, cpu, body, pieces);
	return ENTRY_GONE;
}

static bool is_marked_as_changed(Dwarf_Die *function, const char *symbol)
{
	return die_number(function, DW_AT_calling_convention, 0) == DW_CC_nocall ||
	       luge_clone_of(symbol).kind != LUGE_CLONE_NONE;
}

static const char *producer_of(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));

	return producer ? producer : "";
}

/* Only where the compiler sees every caller, and optimises. */
static bool may_be_changed_unmarked(struct search *search, const struct luge_symbol *symbol)
{
	static const char clang[] = "clang version ";
	const char *version = strstr(producer_of(&search->unit), clang);

	return !symbol->is_global && version &&
	       strtol(version + strlen(clang), NULL, 10) < MARKING_CLANG &&
	       (dwarf_hasattr_integrate(&search->function, DW_AT_call_all_calls) ||
		dwarf_hasattr_integrate(&search->function, DW_AT_GNU_all_call_sites));
}

static bool is_on_stack(const struct pieces *pieces)
{
	return pieces->count && pieces->all->place.origin == LUGE_FROM_STACK;
}

static bool starts_alike(const struct pieces *a, const struct pieces *b)
{
	return a->count && b->count && a->all->place.origin == b->all->place.origin &&
	       a->all->place.number == b->all->place.number;
}

/* C on arm64 passes a record as one argument, so if DWARF has a part in a register, all came. */
static bool lacks_part(const struct convention *convention, const struct pieces *known,
		       const struct pieces *passed)
{
	return convention->binary->cpu == LUGE_CPU_ARM64 && !convention->is_rust && known->count &&
	       known->count < passed->count && known->all->size != WHOLE_OBJECT &&
	       known->all->place.origin == passed->all->place.origin;
}

/* DWARF has the first word. Where it is silent about a parameter that is passed, the convention
 * decides, unless the signature has changed. Where that would not be marked, any parameter that is
 * not where it should be is taken as the sign. */
bool signature_read(struct signature *signature, Dwarf *dwarf, const struct luge_binary *binary,
		    const struct luge_symbol *symbol, uint64_t body)
{
	struct search search = { .address = symbol->address };

	if (!find_function(dwarf, &search))
		return false;

	/* gcc knows of no sled, and may already describe what the first statement does after it. */
	const uint64_t start =
		strncmp(producer_of(&search.unit), "GNU ", 4) ? body : symbol->address;
	Dwarf_Die declaration = origin_of(&search.function);
	struct convention convention = { .binary = binary,
					 .is_rust = dwarf_srclang(&search.unit) == DW_LANG_Rust };
	const bool is_unsure = may_be_changed_unmarked(&search, symbol);
	bool is_changed = is_marked_as_changed(&search.function, symbol->name);
	uint64_t by_convention = 0;
	Dwarf_Die child;

	*signature = (struct signature){ .result = { .name = "return",
						     .type = type_of(&search.function) } };
	signature->result.pieces = convention_result(&convention, &signature->result.type);
	signature->doubts_result = is_changed || is_unsure;
	if (signature->doubts_result)
		signature->result.pieces.count = 0;
	for (int end = dwarf_child(&declaration, &child); !end;
	     end = dwarf_siblingof(&child, &child)) {
		signature->is_variadic |= dwarf_tag(&child) == DW_TAG_unspecified_parameters;
		/* gcc puts the parameters of a pack in an entry of their own. */
		convention.is_lost |= dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack;
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    signature->count == MOST_PARAMETERS)
			continue;

		struct parameter *parameter = &signature->parameters[signature->count];

		*parameter =
			(struct parameter){ .name = die_name(&child), .type = type_of(&child) };

		const struct pieces passed =
			convention_next_parameter(&convention, &parameter->type);
		const enum entry_state state =
			locate(&search, &child, binary->cpu, start, &parameter->pieces);

		if (state == ENTRY_HIDDEN || (state == ENTRY_LATER && is_on_stack(&passed)) ||
		    (state == ENTRY_KNOWN && !is_changed && !is_unsure &&
		     lacks_part(&convention, &parameter->pieces, &passed))) {
			parameter->pieces = passed;
			by_convention |= 1ULL << signature->count;
		} else if (state != ENTRY_KNOWN || !starts_alike(&parameter->pieces, &passed)) {
			is_changed |= is_unsure;
		}
		signature->count++;
	}
	for (size_t at = 0; is_changed && at < signature->count; at++)
		if (by_convention >> at & 1)
			signature->parameters[at].pieces.count = 0;
	return true;
}

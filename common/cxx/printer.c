#include "common/cxx/printer.h"

#include <string.h>

/* Steps bound the work that prints nothing, such as on empty packs. */
enum { DEEPEST = 320, MOST_STEPS = 1 << 20 };

static void put_bytes(struct luge_cxx_printer *printer, const char *bytes, size_t size)
{
	if (printer->stopped || !size)
		return;
	printer->last = bytes[size - 1];
	if (size > printer->room) {
		size = printer->room;
		printer->stopped = true;
	}
	memcpy(printer->out, bytes, size);
	printer->out += size;
	printer->room -= size;
}

void luge_cxx_put(struct luge_cxx_printer *printer, const char *text)
{
	put_bytes(printer, text, strlen(text));
}

void luge_cxx_put_number(struct luge_cxx_printer *printer, uint32_t number)
{
	uint32_t power = 1;

	while (number / power >= 10)
		power *= 10;
	for (; power; power /= 10)
		put_bytes(printer, &"0123456789"[number / power % 10], 1);
}

bool luge_cxx_step(struct luge_cxx_printer *printer)
{
	printer->stopped |= ++printer->steps > MOST_STEPS;
	return !printer->stopped;
}

bool luge_cxx_enter(struct luge_cxx_printer *printer)
{
	printer->stopped |= printer->depth == DEEPEST;
	if (!luge_cxx_step(printer))
		return false;
	printer->depth++;
	return true;
}

static const struct luge_cxx_node *item_at(struct luge_cxx_printer *printer,
					   const struct luge_cxx_node *list, uint32_t index)
{
	for (; list && luge_cxx_step(printer); list = list->b)
		if (!index--)
			return list->a;
	return NULL;
}

static uint32_t count_items(struct luge_cxx_printer *printer, const struct luge_cxx_node *list)
{
	uint32_t count = 0;

	for (; list && luge_cxx_step(printer); list = list->b)
		count++;
	return count;
}

const struct luge_cxx_node *luge_cxx_resolve(struct luge_cxx_printer *printer,
					     const struct luge_cxx_node *node)
{
	while (node->kind == LUGE_CXX_PARAMETER && printer->bindings) {
		const struct luge_cxx_node *argument =
			item_at(printer, printer->bindings->arguments, node->number);

		if (argument && printer->bindings->is_lambda)
			return argument->b;
		if (argument && argument->kind == LUGE_CXX_PACK &&
		    printer->pack_index != UINT32_MAX)
			argument = item_at(printer, argument->a, printer->pack_index);
		if (!argument)
			break;
		node = argument;
		printer->bindings = printer->bindings->outer;
	}
	return node;
}

/* The first pack that a parameter in the pattern stands for, or NULL. */
static const struct luge_cxx_node *find_pack(struct luge_cxx_printer *printer,
					     const struct luge_cxx_node *node)
{
	const struct luge_cxx_node *pack = NULL;

	if (!node || !printer->bindings || !luge_cxx_enter(printer))
		return NULL;
	for (; node && !pack && luge_cxx_step(printer); node = node->b) {
		if (node->kind == LUGE_CXX_EXPANSION || node->kind == LUGE_CXX_LAMBDA ||
		    node->kind == LUGE_CXX_ENCODING)
			break;
		if (node->kind == LUGE_CXX_PARAMETER) {
			pack = item_at(printer, printer->bindings->arguments, node->number);
			pack = pack && pack->kind == LUGE_CXX_PACK ? pack : NULL;
		} else if (!(pack = find_pack(printer, node->a))) {
			pack = find_pack(printer, node->c);
		}
	}
	printer->depth--;
	return pack;
}

static void print_operand(struct luge_cxx_printer *printer, const struct luge_cxx_node *node)
{
	const bool is_primary = node->flags & LUGE_CXX_IS_PRIMARY;

	luge_cxx_put(printer, is_primary ? "" : "(");
	luge_cxx_print(printer, node);
	luge_cxx_put(printer, is_primary ? "" : ")");
}

static const struct luge_cxx_node *child_named(const struct luge_cxx_node *node, char letter)
{
	if (letter == 'a' || letter == 'A')
		return node->a;
	return letter == 'b' || letter == 'B' ? node->b : node->c;
}

static void print_format(struct luge_cxx_printer *printer, const struct luge_cxx_node *node)
{
	for (const char *at = node->text; *at; at++) {
		if (*at != '%')
			put_bytes(printer, at, 1);
		else if (*++at == 'n')
			luge_cxx_put_number(printer, node->number);
		else if (*at >= 'a')
			luge_cxx_print(printer, child_named(node, *at));
		else
			print_operand(printer, child_named(node, *at));
	}
}

/* As in c++filt, only the empty packs at the end give their commas back. */
static void print_list(struct luge_cxx_printer *printer, const struct luge_cxx_node *list)
{
	char *end = printer->out;

	for (; list && !printer->stopped; list = list->b) {
		const char *start = printer->out;

		luge_cxx_print(printer, list->a);
		if (printer->out != start)
			end = printer->out;
		luge_cxx_put(printer, list->b ? ", " : "");
	}
	printer->room += printer->out - end;
	printer->out = end;
}

static void print_template(struct luge_cxx_printer *printer, const struct luge_cxx_node *node)
{
	const struct luge_cxx_node *outer_arguments = printer->own_arguments;

	printer->own_arguments = node->b;
	luge_cxx_print(printer, node->a);
	printer->own_arguments = outer_arguments;
	luge_cxx_put(printer, printer->last == '<' ? " <" : "<");
	if (printer->levels) {
		printer->levels--;
		print_list(printer, node->b);
		printer->levels++;
	} else {
		luge_cxx_put(printer, "...");
	}
	luge_cxx_put(printer, printer->last == '>' ? " >" : ">");
}

/* This and the next are kept out of luge_cxx_print(), whose frame is on the stack many times. */
__attribute__((noinline)) static void print_conversion(struct luge_cxx_printer *printer,
						       const struct luge_cxx_node *node)
{
	const struct luge_cxx_bindings own = { printer->own_arguments, printer->bindings, false };

	luge_cxx_put(printer, "operator ");
	if (own.arguments)
		printer->bindings = &own;
	luge_cxx_print(printer, node->a);
	printer->bindings = own.outer;
}

__attribute__((noinline)) static void print_lambda(struct luge_cxx_printer *printer,
						   const struct luge_cxx_node *lambda)
{
	const struct luge_cxx_bindings own = { lambda->b, printer->bindings, true };

	printer->bindings = &own;
	luge_cxx_put(printer, lambda->b ? "{lambda<" : "{lambda");
	luge_cxx_print(printer, lambda->b);
	luge_cxx_put(printer, lambda->b ? ">(" : "(");
	if (printer->hides_parameters)
		luge_cxx_put(printer, "...");
	else
		luge_cxx_print(printer, lambda->a);
	luge_cxx_put(printer, ")#");
	luge_cxx_put_number(printer, lambda->number);
	luge_cxx_put(printer, "}");
	printer->bindings = own.outer;
}

static void print_expansion(struct luge_cxx_printer *printer, const struct luge_cxx_node *pattern)
{
	const struct luge_cxx_node *pack = find_pack(printer, pattern);
	const uint32_t outer_index = printer->pack_index;

	if (!pack) {
		print_operand(printer, pattern);
		luge_cxx_put(printer, "...");
		return;
	}
	printer->pack_index = 0;
	for (pack = pack->a; pack && !printer->stopped; pack = pack->b) {
		luge_cxx_print(printer, pattern);
		luge_cxx_put(printer, pack->b ? ", " : "");
		printer->pack_index++;
	}
	printer->pack_index = outer_index;
}

static void print_pack_size(struct luge_cxx_printer *printer, const struct luge_cxx_node *operand)
{
	const struct luge_cxx_node *pack = find_pack(printer, operand);

	if (pack) {
		luge_cxx_put_number(printer, count_items(printer, pack->a));
		return;
	}
	luge_cxx_put(printer, "sizeof...(");
	luge_cxx_print(printer, operand);
	luge_cxx_put(printer, ")");
}

void luge_cxx_print(struct luge_cxx_printer *printer, const struct luge_cxx_node *node)
{
	if (!node || !luge_cxx_enter(printer))
		return;
	switch (node->kind) {
	case LUGE_CXX_TEXT:
		put_bytes(printer, node->text, node->number);
		break;
	case LUGE_CXX_FORMAT:
	case LUGE_CXX_MODULE:
		print_format(printer, node);
		break;
	case LUGE_CXX_LIST:
		print_list(printer, node);
		break;
	case LUGE_CXX_SCOPE:
		luge_cxx_print(printer, node->a);
		luge_cxx_put(printer, "::");
		luge_cxx_print(printer, node->b);
		break;
	case LUGE_CXX_TEMPLATE:
		print_template(printer, node);
		break;
	case LUGE_CXX_CONVERSION:
		print_conversion(printer, node);
		break;
	case LUGE_CXX_LAMBDA:
		print_lambda(printer, node);
		break;
	case LUGE_CXX_ENCODING:
		printer->print_function(printer, node);
		break;
	case LUGE_CXX_PACK:
		luge_cxx_print(printer, node->a);
		break;
	case LUGE_CXX_EXPANSION:
		print_expansion(printer, node->a);
		break;
	case LUGE_CXX_PACK_SIZE:
		print_pack_size(printer, node->a);
		break;
	default:
		printer->print_type(printer, node);
	}
	printer->depth--;
}

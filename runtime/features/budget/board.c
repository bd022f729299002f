#include "runtime/features/budget/board.h"

#include "runtime/features/budget/verdict.h"
#include "runtime/port/os.h"
#include "runtime/store/arena.h"

#include <unistd.h>

enum {
	WAYS = 8, /* the places that one function's note can take */
	NOTE_MASK = (1 << LUGE_VERDICT_BITS) - 1,
	HALF_LIFE_NS = 1000000000, /* of the calls in a note, in the run's work */
};

#define SPREAD 0x9e3779b97f4a7c15ULL

/* Runtimes of different releases can meet here, so another layout needs another area. Every access
 * is relaxed, as no word leads to another, but for `version`. */
struct luge_board {
	struct luge_chunk chunk;
	_Atomic uint32_t version;
	_Atomic uint32_t coarse_share; /* in millionths */
	uint32_t reserved[2];
	_Atomic uint64_t debt_ns;
	_Atomic uint64_t work_ns;
	_Atomic uint64_t places[LUGE_BOARD_NOTES]; /* a function's key, above its note */
};

_Static_assert(sizeof(struct luge_board) == 8192, "it must fit the smallest trace");

static struct {
	struct luge_board *board; /* never unmapped */
	bool is_shared;
} slots[LUGE_SLOTS];

static size_t board_size(void)
{
	const size_t page = (size_t)getpagesize();

	return page > sizeof(struct luge_board) ? page : sizeof(struct luge_board);
}

bool luge_board_open(struct luge_recording *recording)
{
	struct luge_file *file = &recording->file;
	struct luge_board **board = &slots[recording->slot].board;

	if (*board)
		luge_unmap_to_blank(*board, board_size());
	else if (!(*board = luge_os_allocate(board_size())))
		return false;
	/* A live recording is of one process. */
	if (recording->slot == LUGE_SLOT_LIVE)
		return true;
	(*board)->chunk = luge_file_chunk(file, LUGE_CHUNK_SHARED, board_size());
	slots[recording->slot].is_shared =
		!luge_file_share(file, &file->run->areas[LUGE_AREA_BUDGET], *board, board_size());
	return true;
}

void luge_board_close(const struct luge_recording *recording)
{
	if (slots[recording->slot].is_shared)
		luge_unmap_to_blank(slots[recording->slot].board, board_size());
	slots[recording->slot].is_shared = false;
}

struct luge_board *luge_board_of(const struct luge_recording *recording)
{
	return slots[recording->slot].board;
}

double luge_board_coarse_share(const struct luge_board *board)
{
	const double share = atomic_load_explicit(&board->coarse_share, memory_order_relaxed) / 1e6;

	return share < 1 ? share : 1;
}

void luge_board_set_coarse_share(struct luge_board *board, double share)
{
	atomic_store_explicit(&board->coarse_share, (uint32_t)(share * 1e6), memory_order_relaxed);
}

/* Ids differ from one program to the next, so a key is a hash of the module's file plus the index.
 */
static uint64_t key_of(const struct luge_module *module, uint32_t index)
{
	const uint64_t identity = module->identity ? module->identity : module->image.fingerprint;

	return ((identity * SPREAD >> LUGE_VERDICT_BITS) + index) << LUGE_VERDICT_BITS;
}

static size_t first_place(uint64_t key)
{
	return ((key >> LUGE_VERDICT_BITS) * SPREAD >> 32) % (LUGE_BOARD_NOTES / WAYS) * WAYS;
}

static uint64_t word_at(const struct luge_board *board, size_t place)
{
	return atomic_load_explicit(&board->places[place], memory_order_relaxed);
}

static bool has_key(uint64_t word, uint64_t key)
{
	return (word ^ key) <= NOTE_MASK;
}

uint32_t luge_board_note(const struct luge_board *board, const struct luge_module *module,
			 uint32_t index)
{
	const uint64_t key = key_of(module, index);

	for (size_t way = 0; way < WAYS; way++) {
		const uint64_t word = word_at(board, first_place(key) + way);

		if (has_key(word, key))
			return word & NOTE_MASK;
	}
	return 0;
}

/* An empty place gives way first, then a verdict that has run out, then the fewest calls, and last
 * the verdict that is nearest to its end. */
static uint32_t worth_of(uint32_t note, uint32_t now)
{
	const uint32_t left = luge_verdict_left(note, now);

	if (!luge_verdict_strikes(note))
		return note;
	return left ? LUGE_VERDICT_TIME_MASK + left : 1;
}

void luge_board_set_note(struct luge_board *board, const struct luge_module *module, uint32_t index,
			 uint32_t note, uint32_t now)
{
	const uint64_t key = key_of(module, index);
	const size_t first = first_place(key);
	uint32_t least_worth = UINT32_MAX;
	size_t chosen = first;

	for (size_t place = first; place < first + WAYS; place++) {
		const uint64_t word = word_at(board, place);
		const uint32_t worth = has_key(word, key) ? 0 : worth_of(word & NOTE_MASK, now) + 1;

		if (worth < least_worth) {
			least_worth = worth;
			chosen = place;
		}
	}
	atomic_store_explicit(&board->places[chosen], key | note, memory_order_relaxed);
	/* Release, paired with the acquire below: whoever has seen this version does not look
	 * again, and so must see the note. */
	if (luge_verdict_strikes(note))
		atomic_fetch_add_explicit(&board->version, 1, memory_order_release);
}

uint32_t luge_board_version(const struct luge_board *board)
{
	return atomic_load_explicit(&board->version, memory_order_acquire);
}

uint32_t luge_board_note_at(const struct luge_board *board, uint32_t place,
			    const struct luge_module *module, uint32_t *index)
{
	const uint64_t word = word_at(board, place);
	const uint64_t distance = (word - key_of(module, 0)) >> LUGE_VERDICT_BITS;

	*index = (uint32_t)distance;
	return distance < module->unit.count ? word & NOTE_MASK : 0;
}

/* The exchange keeps a verdict that comes meanwhile from being undone. */
static void halve_calls(struct luge_board *board)
{
	for (size_t place = 0; place < LUGE_BOARD_NOTES; place++) {
		uint64_t word = word_at(board, place);
		const uint32_t note = word & NOTE_MASK;

		if (note && !luge_verdict_strikes(note))
			atomic_compare_exchange_strong_explicit(
				&board->places[place], &word, word - note + note / 2,
				memory_order_relaxed, memory_order_relaxed);
	}
}

double luge_board_account(struct luge_board *board, double work_ns, double over_ns, double most_ns)
{
	const uint64_t work = (uint64_t)work_ns;
	const uint64_t before =
		atomic_fetch_add_explicit(&board->work_ns, work, memory_order_relaxed);
	double debt = (double)atomic_load_explicit(&board->debt_ns, memory_order_relaxed) + over_ns;

	if (before / HALF_LIFE_NS != (before + work) / HALF_LIFE_NS)
		halve_calls(board);
	debt = debt < most_ns ? debt : most_ns;
	debt = debt > 0 ? debt : 0;
	atomic_store_explicit(&board->debt_ns, (uint64_t)debt, memory_order_relaxed);
	return debt;
}

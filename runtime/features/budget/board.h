/* What the processes of a run tell each other about the budget, in a chunk of the trace that each
 * maps. If that cannot be had, a process has a board of its own.
 *
 * Every fact is one word, and any value of any word is harmless. So nothing takes a lock, a writer
 * may die anywhere, and the board may turn blank. What is lost that way, or to a race or for want
 * of room, is learnt again. All but opening and closing is async-signal-safe. */
#ifndef LUGE_RUNTIME_FEATURES_BUDGET_BOARD_H
#define LUGE_RUNTIME_FEATURES_BUDGET_BOARD_H

#include "runtime/record/recording.h"

enum { LUGE_BOARD_NOTES = 1016 };

struct luge_board;

/* These two need the runtime lock. Opening fails only if there is no memory. Closing lets go of the
 * file, and leaves a blank board. */
bool luge_board_open(struct luge_recording *recording);
void luge_board_close(const struct luge_recording *recording);

/* Once it has been opened. */
struct luge_board *luge_board_of(const struct luge_recording *recording);

/* A function's note is its latest verdict (verdict.h). Until it has one, the note counts the calls
 * that it has lately made while it was to blame for a broken budget. It is 0 if nothing is known.
 */
uint32_t luge_board_note(const struct luge_board *board, const struct luge_module *module,
			 uint32_t index);
void luge_board_set_note(struct luge_board *board, const struct luge_module *module, uint32_t index,
			 uint32_t note, uint32_t now);

/* What a coarse event costs over what an exact one does: at most 1, and 0 if it is not known. */
double luge_board_coarse_share(const struct luge_board *board);
void luge_board_set_coarse_share(struct luge_board *board, double share);

/* Changes with each verdict. */
uint32_t luge_board_version(const struct luge_board *board);

/* The note at a place below LUGE_BOARD_NOTES, if it is about a function of the module, or else 0.
 */
uint32_t luge_board_note_at(const struct luge_board *board, uint32_t place,
			    const struct luge_module *module, uint32_t *index);

/* Accounts for a stretch of work that cost `over_ns` more than its budget, or less if that is
 * negative. Returns the cost that the run has yet to make up for, which stops at `most_ns`. */
double luge_board_account(struct luge_board *board, double work_ns, double over_ns, double most_ns);

#endif

/* Taking, writing and freeing single segments. What deserves one is for room.h to say. */
#ifndef LUGE_RUNTIME_STORE_SEGMENT_H
#define LUGE_RUNTIME_STORE_SEGMENT_H

#include "runtime/store/directory.h"

/* A row's claim word, unpacked. Every change to it is an exchange, which fails if anyone else has
 * changed the row since it was read. */
struct luge_claim {
	enum luge_state state;
	struct luge_owner owner;
	uint64_t word;
};

struct luge_claim luge_claim_of(const struct luge_segment_row *row);
bool luge_claim_change(struct luge_segment_row *row, struct luge_claim from, enum luge_state state,
		       struct luge_owner owner);

/* Whether the claim is LUGE_JOINING, and of a process whose pid means the same here. */
bool luge_claim_has_pid(const struct luge_directory *directory, struct luge_claim claim);

/* Goes through the rows that this process can see. Start with all zero. */
struct luge_segment_search {
	uint32_t next;
	uint32_t index;
	struct luge_segment_row *row;
	struct luge_claim claim;
};

bool luge_segment_next(struct luge_directory *directory, struct luge_segment_search *search);

/* The row of a process, or NULL if it has gone. */
struct luge_segment_row *luge_owner_row(struct luge_directory *directory, struct luge_owner owner);

/* LUGE_FREE if it has gone. */
enum luge_state luge_owner_state(struct luge_directory *directory, struct luge_owner owner);

/* These two make up to `*count` segments this process's and LUGE_BUSY, and give their rows. */

/* Among those that are free, and have been written for `written` bytes. Returns how many. */
uint32_t luge_segments_take_free(struct luge_directory *directory, uint32_t written, uint32_t *rows,
				 uint32_t count);

/* New ones, at the end of the file. */
enum luge_loss luge_segments_take_new(struct luge_directory *directory, uint32_t *rows,
				      uint32_t *count);

/* What a segment begins with: one chunk, or none. */
struct luge_segment_filling {
	enum luge_segment_content holds;
	struct iovec head;
	struct iovec body;
	struct luge_span_of_stream block;
};

static inline uint32_t luge_filling_size(const struct luge_segment_filling *filling)
{
	return (uint32_t)(sizeof(struct luge_segment_chunk) + filling->head.iov_len +
			  filling->body.iov_len);
}

/* For a segment that was taken. It stays LUGE_BUSY. */
enum luge_loss luge_segment_fill(struct luge_directory *directory, struct luge_segment_row *row,
				 const struct luge_segment_filling *filling);

/* Writes more at `at` in one of this process's segments, and then has it count as used. */
enum luge_loss luge_segment_extend(struct luge_directory *directory, struct luge_segment_row *row,
				   uint32_t at, struct iovec head, struct iovec body);

/* Gives back one that was taken and could not be filled. */
void luge_segment_give_back(struct luge_directory *directory, struct luge_segment_row *row);

/* Empties and frees a segment, if its claim is still that one. Returns whether it did. */
bool luge_segment_free(struct luge_directory *directory, struct luge_segment_row *row,
		       struct luge_claim claim);

#endif

#include "common/pack/unpack.h"

#include <string.h>

struct pass {
	const uint32_t *token;
	const uint32_t *token_end;
	const uint8_t *step;
	const uint8_t *step_end;
	uint32_t *at;
	uint32_t *end;
	struct luge_unpack_frame *bottom;
	struct luge_unpack_frame *top;
	uint32_t check_mask;
	uint32_t time;
};

bool luge_packed_head_is_sound(const struct luge_packed_chunk *head)
{
	const uint32_t size = head->block.chunk.size;

	return head->head_check == luge_packed_head_check(head) && size >= sizeof *head &&
	       size - sizeof *head <= LUGE_PACKED_MOST_BYTES &&
	       head->block.id_bits <= LUGE_MAX_ID_BITS && head->words <= LUGE_PACKED_MOST_WORDS &&
	       head->tokens <= LUGE_PACKED_MOST_TOKENS &&
	       head->outline_words <= LUGE_PACKED_MOST_OUTLINE &&
	       head->outline_words * sizeof(uint32_t) + head->code_size <= size - sizeof *head;
}

bool luge_packed_outline_is_sound(const struct luge_packed_chunk *head)
{
	return luge_packed_head_is_sound(head) &&
	       head->outline_check ==
		       luge_packed_check(head + 1, head->outline_words * sizeof(uint32_t));
}

/* The caller has seen that the steps have not run out. */
static inline uint32_t take_time(struct pass *pass, uint32_t token)
{
	uint16_t narrow;

	if (token & LUGE_TOKEN_COARSE)
		return LUGE_TIME_COARSE;

	uint32_t step = *pass->step++;

	if (__builtin_expect(step == LUGE_STEP_ESCAPE, 0)) {
		memcpy(&narrow, pass->step, sizeof narrow);
		memcpy(&step, pass->step + sizeof narrow, sizeof step);
		pass->step += narrow < UINT16_MAX ? sizeof narrow : sizeof narrow + sizeof step;
		step = narrow < UINT16_MAX ? narrow : step;
	}
	return pass->time += step;
}

/* There is room for its frame if there is for its record. */
static inline bool put_entry(struct pass *pass, uint32_t token, uint32_t head, uint32_t drop)
{
	const uint32_t position = pass->top->position - drop;

	if (pass->end - pass->at < LUGE_ENTRY_WORDS)
		return false;
	pass->at[0] = head;
	pass->at[1] = take_time(pass, token);
	pass->at[2] = position;
	pass->at += LUGE_ENTRY_WORDS;
	*++pass->top = (struct luge_unpack_frame){ luge_tail_head(head, position, pass->check_mask),
						   position };
	return true;
}

static inline bool put_exit(struct pass *pass, uint32_t token, uint32_t head)
{
	if (pass->end - pass->at < LUGE_EXIT_WORDS)
		return false;
	pass->at[0] = head;
	pass->at[1] = take_time(pass, token);
	pass->at += LUGE_EXIT_WORDS;
	return true;
}

static inline bool put_record(struct pass *pass, uint32_t token, uint32_t head)
{
	const size_t left = (size_t)(pass->end - pass->at);
	const size_t words = luge_record_words(head) < left ? luge_record_words(head) : left;

	if (!words || words > (size_t)(pass->token_end - pass->token) + 2)
		return false;
	pass->at[0] = head;
	if (words > 1)
		pass->at[1] = take_time(pass, token);
	for (size_t i = 2; i < words; i++)
		pass->at[i] = *pass->token++;
	pass->at += words;
	return true;
}

static inline bool put_escaped(struct pass *pass, uint32_t token)
{
	if (pass->token == pass->token_end)
		return false;

	const uint32_t head = *pass->token++;

	switch (token & ~(uint32_t)LUGE_TOKEN_COARSE) {
	case LUGE_TOKEN_WIDE_ENTRY:
		if (pass->token == pass->token_end)
			return false;
		if (!put_entry(pass, token, head, *pass->token++))
			return false;
		if (pass->top == pass->bottom + 1)
			pass->bottom->position = pass->top->position + LUGE_TOKEN_DROP_UNIT;
		return true;
	case LUGE_TOKEN_STRAY_EXIT:
		return put_exit(pass, token, head);
	case LUGE_TOKEN_RECORD:
		return put_record(pass, token, head);
	default:
		return false;
	}
}

/* It takes a copy of the pass, which can then stay in registers. */
__attribute__((flatten)) static bool put_records(struct pass pass)
{
	while (pass.token < pass.token_end && pass.step <= pass.step_end) {
		const uint32_t token = *pass.token++;
		bool is_sound;

		if ((token & 3) == LUGE_KIND_ENTRY)
			is_sound =
				put_entry(&pass, token, token & (LUGE_TOKEN_COARSE - 1),
					  (token >> LUGE_TOKEN_DROP_SHIFT) * LUGE_TOKEN_DROP_UNIT);
		else if ((token & 3) == LUGE_KIND_OTHER)
			is_sound = put_escaped(&pass, token);
		else if (pass.top > pass.bottom)
			is_sound = put_exit(&pass, token, (pass.top--)->exit ^ (~token & 1));
		else
			is_sound = false;
		if (!is_sound)
			return false;
	}
	return pass.token == pass.token_end && pass.step == pass.step_end && pass.at == pass.end;
}

bool luge_unpack(struct luge_unpacker *unpacker, uint32_t *words)
{
	const struct luge_packed_chunk *head = &unpacker->head;

	if (!luge_packed_head_is_sound(head))
		return false;

	const uint8_t *code = (const uint8_t *)(unpacker->body + head->outline_words);
	const uint8_t *end =
		(const uint8_t *)unpacker->body + head->block.chunk.size - sizeof *head;

	unpacker->frames[0] = (struct luge_unpack_frame){ 0 };
	return head->body_check == luge_packed_check(code, (size_t)(end - code)) &&
	       luge_runs_decode(code, head->code_size, unpacker->tokens, head->tokens) &&
	       put_records(
		       (struct pass){ .token = unpacker->tokens,
				      .token_end = unpacker->tokens + head->tokens,
				      .step = code + head->code_size,
				      .step_end = end,
				      .at = words,
				      .end = words + head->words,
				      .bottom = unpacker->frames,
				      .top = unpacker->frames,
				      .check_mask = luge_exit_check_mask(head->block.id_bits) });
}

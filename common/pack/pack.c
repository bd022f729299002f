#include "common/pack/pack.h"

#include <string.h>

enum {
	/* A reader takes an entry this close below another for its callee, and learns nothing else
	 * from it. */
	NEAR = 2048,
	FAR_CALLS_KNOWN = 16,
};

/* What the outline has so far. */
struct outline {
	uint32_t *words;
	uint32_t count; /* may pass the limit, and there is then no outline */
	uint32_t reading;
	bool has_bottom_tick; /* since the last stray exit */
	/* Calls that were not near, and are in it already: see is_news(). */
	uint64_t far_calls[FAR_CALLS_KNOWN];
};

struct pass {
	const uint32_t *at;
	const uint32_t *end;
	uint32_t *token;
	uint8_t *step;
	struct luge_pack_frame *bottom; /* stands for whatever was open before the block */
	uint32_t *bottom_position;
	struct luge_pack_frame *top;
	struct luge_pack_frame *outlined; /* the frames up to this one are in the outline */
	uint32_t check_mask;
	uint32_t time;    /* that the next step is from */
	uint32_t reading; /* that coarse events come after */
	bool is_adrift;   /* one has, since that reading */
	uint32_t sampled; /* id << 2 of the top frame at the latest tick; 0 for the bottom */
	uint32_t other_words;
	uint32_t entries;
	struct outline outline;
};

static void outline_words(struct outline *outline, const uint32_t *words, uint32_t count)
{
	if (outline->count + count <= LUGE_PACKED_MOST_OUTLINE)
		memcpy(outline->words + outline->count, words, count * sizeof *words);
	outline->count += count;
}

/* Sums up what the records that are left out do to a reader's time. */
static void outline_omitted(struct outline *outline, uint32_t reading, uint32_t payload)
{
	const uint32_t words = payload ? 3 : 2;
	const bool is_later = reading != outline->reading;
	const uint32_t record[] = { luge_other_head(LUGE_RECORD_OMITTED, words),
				    is_later ? reading : LUGE_TIME_COARSE, payload };

	if (is_later || payload)
		outline_words(outline, record, words);
	outline->reading = reading;
}

static void outline_record(struct pass *pass, const uint32_t *record, uint32_t reading)
{
	const uint32_t words = luge_record_words(*record);

	/* A pause can have the time of a tick that was stored with it. */
	if (reading == record[1] &&
	    (*record & 3 || luge_record_is_reading(luge_record_type(*record))))
		pass->outline.reading = reading;
	outline_omitted(&pass->outline, reading,
			pass->is_adrift && !(*record & 3) ? LUGE_OMITTED_COARSE : 0);
	outline_words(&pass->outline, record, words);
	if ((*record & 3) == LUGE_KIND_ENTRY && pass->end - record >= words + LUGE_ARGUMENT_WORDS &&
	    record[words] == luge_other_head(LUGE_RECORD_ARGUMENT, LUGE_ARGUMENT_WORDS))
		outline_words(&pass->outline, record + words, LUGE_ARGUMENT_WORDS);
}

static void outline_open_frames(struct pass *pass)
{
	while (pass->outlined < pass->top) {
		(++pass->outlined)->exit = 0;
		outline_record(pass, pass->outlined->record, pass->outlined->reading);
	}
}

static inline uint8_t *put_step(uint8_t *at, uint32_t step)
{
	const uint16_t narrow = step < UINT16_MAX ? (uint16_t)step : UINT16_MAX;

	if (__builtin_expect(step < LUGE_STEP_ESCAPE, 1)) {
		*at = (uint8_t)step;
		return at + 1;
	}
	*at = LUGE_STEP_ESCAPE;
	memcpy(at + 1, &narrow, sizeof narrow);
	memcpy(at + 1 + sizeof narrow, &step, sizeof step);
	return at + (narrow < UINT16_MAX ? 1 + sizeof narrow : LUGE_LONGEST_STEP_SIZE);
}

/* The fast path: entries of near callees, and their exits. Stops at the first record that is
 * neither, or that the outline needs. Inline, so that coarse events get a tighter loop. */
__attribute__((always_inline)) static inline void pack_plain_events(struct pass *pass,
								    bool only_coarse)
{
	const uint32_t *at = pass->at;
	const uint32_t *const limit = pass->end - LUGE_EXIT_WORDS;
	const uint32_t check_mask = pass->check_mask;
	struct luge_pack_frame *top = pass->top;
	uint32_t *token = pass->token;
	uint8_t *step = pass->step;
	uint32_t last_time = pass->time;
	uint32_t reading = pass->reading;

	while (at < limit && (!only_coarse || at[1] == LUGE_TIME_COARSE)) {
		const uint32_t head = at[0];
		const uint32_t time = at[1];
		const bool is_coarse = only_coarse || time == LUGE_TIME_COARSE;
		uint32_t made = head & 3;

		if ((head | 1) == top->exit) {
			top--;
			at += LUGE_EXIT_WORDS;
		} else {
			const uint32_t drop = top->record[2] - at[2];

			if ((head & ~(uint32_t)(LUGE_TOKEN_COARSE - 4)) != LUGE_KIND_ENTRY ||
			    (drop - LUGE_TOKEN_DROP_UNIT) &
				    ~(uint32_t)(NEAR - LUGE_TOKEN_DROP_UNIT))
				break;
			top++;
			top->exit = luge_tail_head(head, at[2], check_mask);
			top->record = at;
			top->reading = is_coarse ? reading : time;
			made = drop * ((1 << LUGE_TOKEN_DROP_SHIFT) / LUGE_TOKEN_DROP_UNIT) | head;
			at += LUGE_ENTRY_WORDS;
		}
		if (is_coarse) {
			*token++ = made | LUGE_TOKEN_COARSE;
			continue;
		}
		*token++ = made;
		step = put_step(step, time - last_time);
		last_time = reading = time;
	}
	/* Each entry took one word more than an exit. */
	pass->entries += (uint32_t)((at - pass->at) - (token - pass->token) * LUGE_EXIT_WORDS);
	if (token != pass->token)
		pass->is_adrift = token[-1] & LUGE_TOKEN_COARSE;
	pass->at = at;
	pass->top = top;
	pass->token = token;
	pass->step = step;
	pass->time = last_time;
	pass->reading = reading;
}

/* Returns the token's bit for it. */
static uint32_t pack_time(struct pass *pass, uint32_t time, bool is_reading)
{
	if (is_reading && time)
		pass->is_adrift = time == LUGE_TIME_COARSE;
	if (time == LUGE_TIME_COARSE)
		return LUGE_TOKEN_COARSE;
	pass->step = put_step(pass->step, time - pass->time);
	pass->time = time;
	pass->reading = is_reading && time ? time : pass->reading;
	return 0;
}

/* A call that is not near its caller may show a reader that others have been left. Another one just
 * like it shows nothing more. One that is not below its caller shows that this very caller was. */
static bool is_news(struct outline *outline, const uint32_t *caller_record, uint32_t position)
{
	const uint32_t caller = caller_record[2];
	const bool is_below = (int32_t)(caller - position) > 0;
	const uint64_t call = (uint64_t)(is_below ? caller : (uint32_t)(uintptr_t)caller_record | 1)
				      << 32 |
			      position;
	uint64_t *known = &outline->far_calls[call * 0x9e3779b97f4a7c15ULL >> 60];

	if (caller - position - 1 < NEAR || *known == call)
		return false;
	*known = call;
	return true;
}

static void pack_entry(struct pass *pass, const uint32_t *record)
{
	const uint32_t position = record[2];
	const uint32_t *caller = pass->top->record;

	*pass->token++ = pack_time(pass, record[1], true) | LUGE_TOKEN_WIDE_ENTRY;
	*pass->token++ = record[0];
	*pass->token++ = caller[2] - position;
	pass->entries++;
	/* So that its siblings are near callees. */
	if (pass->top == pass->bottom)
		*pass->bottom_position = position + LUGE_TOKEN_DROP_UNIT;
	*++pass->top = (struct luge_pack_frame){
		.exit = luge_tail_head(record[0], position, pass->check_mask),
		.record = record,
		.reading = pass->reading,
	};
	if (is_news(&pass->outline, caller, position))
		outline_open_frames(pass);
}

static void pack_exit(struct pass *pass, const uint32_t *record)
{
	const uint32_t *entry = pass->top->record;
	const bool is_matched =
		pass->top > pass->bottom &&
		(record[0] | 1) == luge_tail_head(entry[0], entry[2], pass->check_mask);

	if (!is_matched)
		outline_open_frames(pass);

	const uint32_t coarse = pack_time(pass, record[1], true);

	if (pass->top == pass->outlined) {
		outline_record(pass, record, pass->reading);
		pass->outlined -= is_matched;
	}
	if (is_matched) {
		pass->top--;
		*pass->token++ = coarse | (record[0] & 3);
		return;
	}
	*pass->token++ = coarse | LUGE_TOKEN_STRAY_EXIT;
	*pass->token++ = record[0];
	memset(pass->outline.far_calls, 0, sizeof pass->outline.far_calls);
	pass->outline.has_bottom_tick = false;
}

static bool bears_on_stack(uint32_t type)
{
	return type == LUGE_RECORD_EPOCH || type == LUGE_RECORD_PAUSE ||
	       type == LUGE_RECORD_THREAD_END || type == LUGE_RECORD_UNWIND;
}

/* Only a reader knows which call the bottom frame stands for, so it gets one of the ticks there. */
static void note_tick(struct pass *pass, const uint32_t *record)
{
	const bool is_at_bottom = pass->top == pass->bottom;

	pass->sampled = is_at_bottom ? 0 : pass->top->record[0] & ~3U;
	if (is_at_bottom && !pass->outline.has_bottom_tick)
		outline_record(pass, record, pass->reading);
	pass->outline.has_bottom_tick |= is_at_bottom;
}

/* This also takes a record of any kind that the end of the block cuts short. */
static void pack_other(struct pass *pass, const uint32_t *record, uint32_t words)
{
	const bool is_whole = words > 1 && words == luge_record_words(*record);
	const uint32_t type = is_whole ? luge_record_type(*record) : 0;
	const bool is_reading = luge_record_is_reading(type);
	/* It tells of the exit that follows, which matters only if that one has no entry. */
	const bool is_needed = type == LUGE_RECORD_SLOW && pass->top == pass->outlined;

	if (bears_on_stack(type) || is_needed) {
		outline_open_frames(pass);
		outline_record(pass, record, pass->reading);
	} else if (type == LUGE_RECORD_TICK && !(*record & 3)) {
		note_tick(pass, record);
	}
	*pass->token++ =
		(words > 1 ? pack_time(pass, record[1], is_reading) : 0) | LUGE_TOKEN_RECORD;
	*pass->token++ = record[0];
	for (uint32_t i = 2; i < words; i++)
		*pass->token++ = record[i];
	pass->other_words += words;
}

__attribute__((noinline)) static void pack_coarse_events(struct pass *pass)
{
	pack_plain_events(pass, true);
}

__attribute__((noinline)) static void pack_any_events(struct pass *pass)
{
	pack_plain_events(pass, false);
}

/* Returns false if there are too many. No record takes more tokens than words, but one of a single
 * word. */
static bool make_tokens(struct pass *pass, const uint32_t *token_end)
{
	while (pass->at < pass->end) {
		if (token_end - pass->token < pass->end - pass->at)
			return false;
		if (pass->end - pass->at > LUGE_EXIT_WORDS) {
			pack_coarse_events(pass);
			pack_any_events(pass);
		}
		if (pass->at == pass->end)
			break;

		const uint32_t *record = pass->at;
		const uint32_t left = (uint32_t)(pass->end - record);
		const uint32_t words = luge_record_words(*record);

		if (words > left || (*record & 3) == LUGE_KIND_OTHER)
			pack_other(pass, record, words < left ? words : left);
		else if ((*record & 3) == LUGE_KIND_ENTRY)
			pack_entry(pass, record);
		else
			pack_exit(pass, record);
		pass->at += words < left ? words : left;
	}
	outline_open_frames(pass);
	outline_omitted(&pass->outline, pass->reading,
			pass->sampled | (pass->is_adrift ? LUGE_OMITTED_COARSE : 0));
	return pass->token <= token_end;
}

bool luge_pack(struct luge_packer *packer, const struct luge_events_chunk *block,
	       const uint32_t *words, uint32_t count)
{
	struct pass pass = { .at = words,
			     .end = words + count,
			     .token = packer->tokens,
			     .step = packer->steps,
			     .bottom = packer->frames,
			     .bottom_position = &packer->bottom_record[2],
			     .top = packer->frames,
			     .outlined = packer->frames,
			     .check_mask = luge_exit_check_mask(block->id_bits),
			     .outline = { .words = packer->body } };

	*pass.bottom_position = 0;
	packer->frames[0] = (struct luge_pack_frame){ .record = packer->bottom_record };
	if (count > LUGE_PACKED_MOST_WORDS ||
	    !make_tokens(&pass, packer->tokens + LUGE_PACKED_MOST_TOKENS))
		return false;

	struct luge_packed_chunk *head = &packer->head;
	const uint32_t outline =
		pass.outline.count <= LUGE_PACKED_MOST_OUTLINE ? pass.outline.count : 0;
	const size_t step_size = (size_t)(pass.step - packer->steps);
	const size_t fixed = sizeof *head - sizeof *block + outline * sizeof *words + step_size;
	uint8_t *code = (uint8_t *)(packer->body + outline);

	if (fixed >= count * sizeof *words)
		return false;
	*head = (struct luge_packed_chunk){
		.block = *block,
		.words = count,
		.events = (count - pass.other_words - pass.entries) / LUGE_EXIT_WORDS,
		.outline_words = outline,
		.tokens = (uint32_t)(pass.token - packer->tokens),
		.outline_check = luge_packed_check(packer->body, outline * sizeof *words),
	};
	/* All the room there is, since the encoder asks for what the worst case would take. */
	head->code_size =
		(uint32_t)luge_runs_encode(&packer->table, packer->tokens, head->tokens, code,
					   LUGE_PACKED_MOST_WORDS * sizeof *words - fixed);
	if (!head->code_size || fixed + head->code_size >= count * sizeof *words)
		return false;
	memcpy(code + head->code_size, packer->steps, step_size);
	head->block.chunk.type = LUGE_CHUNK_PACKED;
	head->block.chunk.size = (uint32_t)(sizeof *block + fixed + head->code_size);
	head->block.live = 0;
	head->body_check = luge_packed_check(code, head->code_size + step_size);
	head->head_check = luge_packed_head_check(head);
	return true;
}

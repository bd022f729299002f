/* Follows a path such as req->items[2].name from a parameter to a value that can be captured. */
#ifndef LUGE_READER_SYMBOLS_VALUE_PATH_H
#define LUGE_READER_SYMBOLS_VALUE_PATH_H

#include "reader/base/pool.h"
#include "reader/symbols/signature.h"

/* `steps` is what follows the parameter's name, and `stars` how many * come before it. Fills in
 * `value`, whose `kind` and `size` stay if the user has chosen them. Returns NULL, or what is
 * wrong, in the pool. */
const char *value_path_follow(struct pool *pool, const struct parameter *parameter, unsigned stars,
			      struct luge_text steps, struct luge_capture_value *value);

/* The size of the name or number that the text starts with. */
size_t path_word_size(struct luge_text text);

#endif

/* The questions that a served page asks of its trace: see page/source.js. */
#ifndef LUGE_CLI_VIEW_ANSWERS_H
#define LUGE_CLI_VIEW_ANSWERS_H

#include "cli/view/httpd.h"
#include "cli/view/zoom.h"

struct answerer {
	struct subject *subject;
	struct zoom zoom;
};

enum answer_status { ANSWER_GIVEN = 200, ANSWER_BAD_QUESTION = 400, ANSWER_UNKNOWN = 404 };

/* Writes a JSON object, or nothing if it refuses. */
enum answer_status answer_question(FILE *json, struct answerer *answerer, const char *name,
				   const struct httpd_request *request);

#endif

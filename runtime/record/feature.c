#include "runtime/record/feature.h"

const struct luge_feature *const *luge_features;

void luge_features_update_threads(const struct luge_feature *except)
{
	for (const struct luge_feature *const *each = luge_features; *each; each++)
		if (*each != except && (*each)->update_threads)
			(*each)->update_threads();
}

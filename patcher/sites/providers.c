#include "patcher/sites/providers.h"

#include "patcher/sites/xray_map.h"

static const struct luge_site_provider *const providers[] = {
	&luge_xray_map_provider,
};

struct luge_sites luge_sites_find(const struct luge_image *image, const struct luge_binary *binary)
{
	for (size_t i = 0; i < sizeof providers / sizeof providers[0]; i++) {
		struct luge_sites sites = { .provider = providers[i] };

		if (providers[i]->find(image, binary, &sites))
			return sites;
	}
	return (struct luge_sites){ 0 };
}

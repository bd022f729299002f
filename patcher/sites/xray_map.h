/* The sleds that a compiler left for XRay, and listed in the section xray_instr_map. */
#ifndef LUGE_PATCHER_SITES_XRAY_MAP_H
#define LUGE_PATCHER_SITES_XRAY_MAP_H

#include "patcher/sites/sites.h"

extern const struct luge_site_provider luge_xray_map_provider;

#endif

#include "runtime/xray/status.h"

struct luge_xray_status luge_xray_status;

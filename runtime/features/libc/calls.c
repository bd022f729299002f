#include "runtime/features/libc/calls.h"

struct luge_use luge_libc_uses[LUGE_LIBC_COUNT];

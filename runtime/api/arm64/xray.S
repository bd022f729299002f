/* What the compiler's event sleds call by name. Every register is live. */
#include "asm_port.h"

	.text
	.p2align 2
BEGIN_EXPORTED(SYMBOL(__xray_CustomEvent))
	hint 34				/* bti c, for a call through a library's stub */
	b SYMBOL(luge_custom_event_trampoline)
END(SYMBOL(__xray_CustomEvent))

BEGIN_EXPORTED(SYMBOL(__xray_TypedEvent))
	hint 34
	b SYMBOL(luge_typed_event_trampoline)
END(SYMBOL(__xray_TypedEvent))

/* A program that links the archive for these alone gets the rest too: see api/xray.c. */
	.data
	.p2align 3
	.quad SYMBOL(__xray_init)

	END_OF_FILE

/* What the compiler's event sleds call by name. Every register is live. */
#include "asm_port.h"

	.text
BEGIN_EXPORTED(SYMBOL(__xray_CustomEvent))
	endbr64
	jmp SYMBOL(luge_custom_event_trampoline)
END(SYMBOL(__xray_CustomEvent))

BEGIN_EXPORTED(SYMBOL(__xray_TypedEvent))
	endbr64
	jmp SYMBOL(luge_typed_event_trampoline)
END(SYMBOL(__xray_TypedEvent))

/* A program that links the archive for these alone gets the rest too: see api/xray.c. */
	.data
	.p2align 3
	.quad SYMBOL(__xray_init)

	END_OF_FILE

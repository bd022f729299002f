/* Events whose operands come from variables. Even unoptimised, clang can move a constant into an
 * event sled's register before it has read the operand that was there. */
#ifndef XRAY_EVENTS_H
#define XRAY_EVENTS_H

#define CUSTOM_EVENT_OF(text, length)                        \
	do {                                                 \
		const char *volatile bytes_ = text;          \
		const volatile unsigned long size_ = length; \
		__xray_customevent(bytes_, size_);           \
	} while (0)

#define TYPED_EVENT_OF(number, text, length)                 \
	do {                                                 \
		const volatile unsigned long type_ = number; \
		const char *volatile bytes_ = text;          \
		const volatile unsigned long size_ = length; \
		__xray_typedevent(type_, bytes_, size_);     \
	} while (0)

#endif

/* Exceptions, for a program in C. */
extern "C" long throw_exception(long value)
{
	throw value;
}

extern "C" [[clang::xray_never_instrument]] bool is_caught(long (*function)(long))
{
	try {
		function(0);
	} catch (long) {
		return true;
	}
	return false;
}

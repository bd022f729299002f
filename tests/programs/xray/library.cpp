/* -DNAME gives its one function, and -DCALLEE one that it calls in another library. */
#ifdef CALLEE
extern "C" void CALLEE();
#endif

extern "C" __attribute__((xray_always_instrument)) void NAME()
{
	__xray_customevent("library", 7);
#ifdef CALLEE
	CALLEE();
#endif
}

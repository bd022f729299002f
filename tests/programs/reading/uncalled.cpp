/* Functions that leave no call in a trace, each for another reason. */
#define TRACED __attribute__((noinline, disable_tail_calls))

static volatile int sink;

namespace app
{
/* Its own copy stays, with sleds. */
__attribute__((always_inline, used)) inline void inlined()
{
	sink = 1;
}

__attribute__((always_inline)) static inline void vanished()
{
	sink = 2;
}

[[clang::xray_never_instrument]] TRACED void sledless()
{
	sink = 3;
}

TRACED void idle()
{
	sink = 4;
}

TRACED void leaf()
{
	sink = 5;
}

TRACED void host()
{
	inlined();
	vanished();
	sledless();
}
} // namespace app

int main()
{
	app::host();
	app::leaf();
	if (sink == 0)
		app::idle();
	return 0;
}

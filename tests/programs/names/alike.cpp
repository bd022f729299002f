/* Built twice, once with -DOTHER, and linked. Each pair of functions is called 2 and 3 times, and
 * has the same name either whole or once shortened. */
#define KEEP __asm__ volatile("")

#ifdef OTHER
static void helper()
{
	KEEP;
}

void other()
{
	for (int i = 0; i < 3; i++)
		helper();
}
#else
#include <utility>

static void helper()
{
	KEEP;
}
void other();

template <int Middle> using wide = std::pair<std::make_index_sequence<60>, char[Middle]>;

void overloaded(wide<1> * /*unused*/)
{
	KEEP;
}
void overloaded(wide<2> * /*unused*/)
{
	KEEP;
}
template <class T> void generic()
{
	KEEP;
}

int main()
{
	other();
	for (int i = 0; i < 2; i++) {
		helper();
		overloaded(static_cast<wide<1> *>(nullptr));
		generic<wide<1>>();
	}
	for (int i = 0; i < 3; i++) {
		overloaded(static_cast<wide<2> *>(nullptr));
		generic<wide<2>>();
	}
}
#endif

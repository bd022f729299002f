/* Compiled several times over, each with another PART, and once with none for main(). */
template <typename T> __attribute__((noinline)) T twice(T x)
{
	const volatile T copy = x;

	return copy + x;
}

#ifdef PART
int PART(int x)
{
	return twice(x) + 1;
}
#else
int first(int x);
int second(int x);

int main(int argc, char **)
{
	return twice(argc) + first(argc) + second(argc) != 8;
}
#endif

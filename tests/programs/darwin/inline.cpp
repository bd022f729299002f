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

int main()
{
	const volatile int one = 1;

	return twice<int>(one) + first(one) + second(one) != 8;
}
#endif

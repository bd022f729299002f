// Uses nothing of the C++ library, which a linker is then free to leave out.
namespace shapes
{
volatile int total;

__attribute__((noinline)) void grow(int amount)
{
	total = total + amount;
}

template <typename Number> __attribute__((noinline)) void shrink(Number amount)
{
	total = total - static_cast<int>(amount);
}
} // namespace shapes

extern "C" int exercise()
{
	for (int i = 0; i < 3; i++) {
		shapes::grow(i);
		shapes::shrink<long>(i);
	}
	return shapes::total;
}

int main()
{
	return exercise();
}

/* Replaces the four operators that the C++ library's others call. By default it takes nothing from
 * malloc; with -DHEADER=N it takes that much more than it was asked for. */
#include <atomic>
#include <cstdlib>
#include <malloc.h>
#include <new>

namespace
{
constexpr size_t GRAIN = 256;
alignas(GRAIN) char arena[1 << 20];
std::atomic<size_t> used;

void *take(size_t size)
{
	if (size > sizeof arena) {
		while (const std::new_handler handler = std::get_new_handler())
			handler();
		throw std::bad_alloc();
	}
#ifdef HEADER
	return static_cast<char *>(memalign(GRAIN, HEADER + size)) + HEADER;
#else
	return arena + used.fetch_add((size / GRAIN + 1) * GRAIN);
#endif
}

void give_back([[maybe_unused]] void *block)
{
#ifdef HEADER
	free(static_cast<char *>(block) - HEADER);
#endif
}
} // namespace

void *operator new(size_t size)
{
	return take(size);
}

void *operator new(size_t size, std::align_val_t /* alignment */)
{
	return take(size);
}

void operator delete(void *block) noexcept
{
	give_back(block);
}

void operator delete(void *block, std::align_val_t /* alignment */) noexcept
{
	give_back(block);
}

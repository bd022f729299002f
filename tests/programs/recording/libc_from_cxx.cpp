// What C++'s library makes of a sleep, a contended mutex, a condition, a future and a stream.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <future>
#include <mutex>
#include <thread>

namespace
{
std::mutex mutex;
std::atomic<bool> is_held;
} // namespace

extern "C" __attribute__((noinline)) void hold()
{
	const std::lock_guard<std::mutex> lock(mutex);

	is_held = true;
	std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

extern "C" __attribute__((noinline)) void want()
{
	const std::lock_guard<std::mutex> lock(mutex);
}

int main()
{
	std::promise<void> promise;
	std::thread holder([&] {
		hold();
		std::this_thread::sleep_for(std::chrono::milliseconds(50));
		promise.set_value();
	});

	while (!is_held)
		continue;
	want();
	promise.get_future().wait();
	holder.join();

	std::unique_lock<std::mutex> lock(mutex);

	std::condition_variable().wait_for(lock, std::chrono::milliseconds(1),
					   [] { return false; });
	std::ofstream("text") << "hello";
}

/* What the tests of installation trace. With -DWITH_API it starts the recording by itself. */
#ifdef WITH_API
#include <luge.h>
#endif
#include <dlfcn.h>

__attribute__((noinline)) int work(int x)
{
	__asm__ volatile("");
	return x + 1;
}

int main(int argc, char **argv)
{
	int sum = 0;

#ifdef WITH_API
	if (luge_start("output=luge.trace"))
		return 1;
#endif
	for (int i = 0; i < 10; i++)
		sum = work(sum);
#ifdef WITH_PLUGIN
	void *plugin = dlopen(argv[1], RTLD_NOW);

	sum = (*(long (**)(long))dlsym(plugin, "plugin_entry"))(sum - 1);
#endif
	(void)argc, (void)argv;
	return sum != 10;
}

/* cmd_del is hot and tiny, so the budget unpatches it. Then one call of it is slow. */
#include <time.h>
#include <unistd.h>

static volatile long sink;

__attribute__((noinline)) void cmd_del(int is_big)
{
	if (is_big)
		usleep(200000);
	sink++;
}

__attribute__((noinline)) void serve(int is_big)
{
	for (int i = 0; i < 3000; i++)
		sink++;
	for (int i = 0; i < 500; i++)
		cmd_del(0);
	cmd_del(is_big);
	sink++;
}

/* An entry sled begins with a jump over itself, on x86_64 and on arm64. */
__attribute__((xray_never_instrument)) static int is_unpatched(void)
{
	const volatile unsigned char *code = (const void *)cmd_del;

	return code[0] == 0xeb || code[3] == 0x14;
}

int main(void)
{
	const time_t start = time(NULL);

	while (!is_unpatched() && time(NULL) - start < 60)
		serve(0);
	serve(0);
	serve(1);
	return !is_unpatched();
}

/* Needs no header and no library, so that it builds for any system. Run with no arguments, it calls
 * twice() 10 times, and add() 20 times, half of them as tail calls. */
#define KEPT __attribute__((noinline))

static volatile int total;

KEPT static void add(int amount)
{
	total += amount;
}

KEPT void twice(int amount)
{
	add(amount);
	add(amount);
}

KEPT void never_called(void)
{
	total = -1;
}

int main(void)
{
	for (int i = 0; i < 10; i++)
		twice(i);
	return total != 90;
}

/* A static function, which only a debug file can name once the program is stripped. */
#include <stdio.h>

#ifdef GROWN
void extra(FILE *file)
{
	fputs("extra", file);
}
#endif

/* It is inlined once too, so that its line stands in a separate entry, which dwz can move. Its
 * code starts on another line than its name. */
static int hidden(FILE *file)
{
	return fileno(file) + 1;
}

int (*volatile indirect)(FILE *file) = hidden;

int main(void)
{
	return indirect(stdin) - hidden(stdin);
}

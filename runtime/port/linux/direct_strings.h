/* The string functions of direct.h. A sanitizer checks the memory that the C library's touch, and
 * knows neither who has written the runtime's nor how its threads take turns. */
#ifndef LUGE_RUNTIME_PORT_LINUX_DIRECT_STRINGS_H
#define LUGE_RUNTIME_PORT_LINUX_DIRECT_STRINGS_H

#include <stddef.h>

void *luge_direct_memcpy(void *to, const void *from, size_t size);
void *luge_direct_memmove(void *to, const void *from, size_t size);
void *luge_direct_memset(void *to, int value, size_t size);
int luge_direct_memcmp(const void *one, const void *other, size_t size);
void *luge_direct_memchr(const void *bytes, int wanted, size_t size);

size_t luge_direct_strlen(const char *text);
size_t luge_direct_strnlen(const char *text, size_t most);
int luge_direct_strcmp(const char *one, const char *other);
int luge_direct_strncmp(const char *one, const char *other, size_t most);
char *luge_direct_stpcpy(char *to, const char *from);
char *luge_direct_strchr(const char *text, int wanted);
char *luge_direct_strrchr(const char *text, int wanted);
char *luge_direct_strstr(const char *text, const char *wanted);
size_t luge_direct_strspn(const char *text, const char *set);
size_t luge_direct_strcspn(const char *text, const char *set);
char *luge_direct_strpbrk(const char *text, const char *set);

#endif

#ifndef LOADER_DYLD_H
#define LOADER_DYLD_H

#include "loader.h"

enum { MOST_IMAGES = 16 };

typedef int main_function(int argc, char **argv, char **environment);

/* Loads and initialises the program, its libraries and that of DYLD_INSERT_LIBRARIES. */
main_function *dyld_launch(const char *path);

/* Whether the address is in the __TEXT segment of an image. */
bool dyld_is_text(uintptr_t address);

#endif

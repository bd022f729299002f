/* Finds the libraries that do not announce themselves through __gmon_start__ (see lifecycle.c):
 * those without start files, those of musl, and all of them in a program built with -pg. */
#ifndef LUGE_RUNTIME_PROCESS_LINUX_DLOPEN_H
#define LUGE_RUNTIME_PROCESS_LINUX_DLOPEN_H

#include "runtime/port/cpu.h"
#include "runtime/registry/module.h"

/* This runtime's __gmon_start__, which the program may have overridden. */
void luge_dlopen_set_announcer(luge_callee *function);

/* With the runtime lock, as a recording becomes active and after each load. */
void luge_dlopen_hook(void);

/* Hooks of a feature: see record/feature.h. They warn of the calls that have been missed. */
void luge_dlopen_init(void);
void luge_dlopen_check_module(struct luge_module *module);
void luge_dlopen_exiting(void);

#endif

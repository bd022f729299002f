/* The lines that LLVM's runtime prints, which scripts parse. */
#ifndef LUGE_RUNTIME_XRAY_MESSAGE_H
#define LUGE_RUNTIME_XRAY_MESSAGE_H

/* One line on standard error, after "==PID==". Must be guarded. */
__attribute__((format(printf, 1, 2))) void luge_xray_say(const char *format, ...);

#endif

#include "cli/attach/linux/access.h"

#include "cli/attach/linux/proc.h"
#include "cli/attach/linux/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define YAMA_SETTING "/proc/sys/kernel/yama/ptrace_scope"

enum { YAMA_DESCENDANTS = '1', YAMA_ADMINISTRATORS = '2', YAMA_NOBODY = '3' };

static char yama_scope(void)
{
	const int fd = open(YAMA_SETTING, O_RDONLY | O_CLOEXEC);
	char scope = '0';

	if (fd < 0)
		return scope;
	if (read(fd, &scope, 1) != 1)
		scope = '0';
	close(fd);
	return scope;
}

/* The real, effective and saved ids must all be ours. */
static bool has_other_id(pid_t tid, const char *field, unsigned long own)
{
	char *ids = (char *)proc_status(tid, field);

	for (int i = 0; i < 3; i++)
		if (strtoul(ids, &ids, 10) != own)
			return true;
	return false;
}

/* The kernel gives the files of such a process to root. */
static bool is_undumpable(pid_t tid)
{
	const int fd = proc_open(tid, "status", O_RDONLY);
	struct stat status;
	const bool is_taken = fd >= 0 && !fstat(fd, &status) && status.st_uid != geteuid();

	if (fd >= 0)
		close(fd);
	return is_taken;
}

static void check_not_traced(pid_t tid)
{
	const long tracer = proc_status_number(tid, "TracerPid");

	if (tracer && tracer != getpid())
		tracer_fail("process %ld (%s) is already tracing it: detach that "
			    "first, " OR_USE_CONTROL,
			    tracer, proc_status((pid_t)tracer, "Name"));
}

static void check_rights_of_ordinary_user(pid_t tid)
{
	const char *cure = geteuid() ? "run luge as root" : "give luge CAP_SYS_PTRACE";
	const char scope = yama_scope();

	if (has_other_id(tid, "Uid", getuid()) || has_other_id(tid, "Gid", getgid()))
		tracer_fail("it belongs to another user or group: %s", cure);
	if (is_undumpable(tid))
		tracer_fail("it is not dumpable, as after a change of user or by its own choice: "
			    "%s, " OR_USE_CONTROL,
			    cure);
	if (scope == YAMA_DESCENDANTS || scope == YAMA_ADMINISTRATORS)
		tracer_fail("Yama forbids attaching (kernel.yama.ptrace_scope is %c): %s, set that "
			    "to 0, " OR_USE_CONTROL,
			    scope, cure);
	if (proc_status_bits(tid, "CapPrm") & ~proc_status_bits(getpid(), "CapEff"))
		tracer_fail("it has capabilities that luge lacks: %s, " OR_USE_CONTROL, cure);
}

void access_fail(pid_t tid, int error)
{
	if (proc_has_ended(tid))
		tracer_fail("it has ended");
	check_not_traced(tid);
	if (error == ENOSYS)
		tracer_fail("there is no ptrace here, as under an emulator: start it with "
			    "LUGE_OPTIONS=control and the runtime");
	if (yama_scope() == YAMA_NOBODY)
		tracer_fail(
			"Yama forbids all attaching (kernel.yama.ptrace_scope is 3): reboot with "
			"a lower value, " OR_USE_CONTROL);
	if (!(proc_status_bits(getpid(), "CapEff") >> CAP_SYS_PTRACE & 1))
		check_rights_of_ordinary_user(tid);
	tracer_fail("a security module, or a seccomp filter on luge, forbids ptrace (%s): allow "
		    "it, " OR_USE_CONTROL,
		    strerror(error));
}

int access_open_memory(pid_t pid)
{
	const pid_t tid = proc_living_thread(pid);
	const long group = proc_status_number(pid, "Tgid");

	if (!group)
		tracer_fail("/proc does not show it: mount /proc, or run luge as root");
	if (!tid)
		tracer_fail("it has ended");
	if (group != pid)
		tracer_fail("it is a thread of process %ld: give that id", group);
	if (!*proc_status(tid, "VmSize") && !proc_has_ended(tid))
		tracer_fail("it is a kernel thread, which runs no program: use perf or ftrace");
	check_not_traced(tid);
	if (*proc_status(tid, "State") == 'T')
		tracer_fail("it is stopped: continue it with 'kill -CONT %d'", (int)pid);

	const int memory = proc_open(tid, "mem", O_RDWR);

	if (memory < 0)
		access_fail(tid, errno);
	return memory;
}

#include "runtime/process/linux/bus_error.h"

#include "runtime/base/fork.h"
#include "runtime/base/lock.h"
#include "runtime/base/side_stack.h"
#include "runtime/base/spin_lock.h"
#include "runtime/registry/thread.h"
#include "runtime/store/mappings.h"

#include <errno.h>
#include <sys/vfs.h>

#define BUS_BIT (1ULL << (SIGBUS - 1))

typedef void signal_handler(int signal, siginfo_t *info, void *context);

#define DEFAULT ((signal_handler *)0)
#define IGNORE ((signal_handler *)1)

/* As the kernel has it. The C library would add a flag, which the program could then see. */
struct action {
	signal_handler *handler;
	uint64_t flags;
	void (*restorer)(void);
	uint64_t mask;
};

/* The C library's own, beneath any sanitizer's. It knows how a handler returns. musl's shared
 * library does not export it. */
int plain_sigaction(int signal, const struct sigaction *action,
		    struct sigaction *old) __asm__("__sigaction") __attribute__((weak));

/* The handler reads the atomic fields with no lock. They are set before it is installed. */
static struct {
	struct luge_local *_Atomic holder; /* a lock on the rest */
	bool is_wanted;
	bool is_installed;
	/* The program has replaced the handler unheard, and may pass signals on to it. To stand in
	 * front of that one too would send them round in a circle. */
	bool is_displaced;
	struct action action; /* the program's, but for the next field */
	signal_handler *_Atomic handler;
	_Atomic bool is_one_shot;

	_Atomic bool must_warn; /* the disk is copy-on-write, and no warning has been given */
} bus;

static void swap_action(const struct action *action, struct action *old)
{
	luge_system_call(SYS_rt_sigaction, SIGBUS, (long)action, (long)old, sizeof(uint64_t), 0, 0);
}

/* BUS_BIT if the calling thread blocks it, or else 0. */
static uint64_t blocked_bit(void)
{
	uint64_t mask = 0;

	luge_system_call(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)&mask, sizeof mask, 0, 0);
	return mask & BUS_BIT;
}

struct mending {
	const void *address;
	bool is_mended;
};

/* SIGBUS is blocked, so nothing here may touch the file's pages. */
static void mend(void *context, struct luge_guard *guard)
{
	static _Thread_local struct luge_fault previous;
	struct mending *mending = context;

	(void)guard;
	mending->is_mended = luge_mappings_mend(mending->address, &previous);
	if (!mending->is_mended)
		return;

	struct luge_recording *recording = luge_recording_acquire();

	if (recording && luge_file_is_cut_off(&recording->file))
		luge_recording_lose(recording, LUGE_LOSS_NO_PAGE);
	luge_recording_release();
}

/* A fault comes again by itself. Any other signal is sent again, and waits for the handler's
 * return. Either way a core file shows what it would have shown. */
static void act_by_default(siginfo_t *info)
{
	swap_action(&(struct action){ .handler = DEFAULT }, NULL);
	if (info->si_code <= 0 || info->si_code == BUS_MCEERR_AO)
		luge_system_call(SYS_rt_tgsigqueueinfo, luge_os_process_id(), luge_os_thread_id(),
				 SIGBUS, (long)info, 0, 0);
}

static bool is_mended(const siginfo_t *info)
{
	struct mending mending = { info->si_addr, false };

	if (info->si_code == BUS_ADRERR && luge_mappings_hold(info->si_addr))
		luge_on_side_stack(mend, &mending);
	return mending.is_mended;
}

/* The kernel has applied the program's mask and flags. A handler that takes one argument ignores
 * the others. */
static void handle(int signal, siginfo_t *info, void *context)
{
	if (is_mended(info))
		return;

	signal_handler *handler =
		bus.is_one_shot ? atomic_exchange(&bus.handler, DEFAULT) : bus.handler;

	if (handler == DEFAULT)
		act_by_default(info);
	else if (handler != IGNORE)
		handler(signal, info, context);
}

/* An ignored signal stays ignored across exec and interrupts no call, which no handler can
 * imitate. */
static void install(void)
{
	swap_action(NULL, &bus.action);
	bus.is_one_shot = bus.action.flags & SA_RESETHAND;
	bus.handler = bus.action.handler;
	bus.is_installed = bus.action.handler != IGNORE;
	if (bus.action.handler == DEFAULT) {
		const struct sigaction own = { .sa_sigaction = handle,
					       .sa_flags = SA_SIGINFO | SA_RESTART };

		(plain_sigaction ? plain_sigaction : sigaction)(SIGBUS, &own, NULL);
	} else if (bus.is_installed) {
		struct action action = bus.action;

		action.handler = handle;
		action.flags = (action.flags | SA_SIGINFO) & ~(uint64_t)SA_RESETHAND;
		swap_action(&action, NULL);
	}
}

/* Gives the kernel the program's disposition. Returns false if the handler was not there. */
static bool put_back(void)
{
	struct action action = { 0 };

	swap_action(NULL, &action);
	if (action.handler != handle)
		return false;
	action = bus.action;
	action.handler = bus.handler;
	swap_action(&action, NULL);
	return true;
}

static void uninstall(void)
{
	if (bus.is_installed && !put_back())
		bus.is_displaced = true;
	bus.is_installed = false;
}

static void update(void)
{
	if (!bus.is_wanted || bus.is_displaced || !luge_os_all_may(LUGE_CALLS_FAULTS))
		uninstall();
	else if (!bus.is_installed)
		install();
}

/* Returns false if this thread has the lock already: the guard does not hold off a SIGBUS, whose
 * handler may call signal(). */
static bool lock(void)
{
	struct luge_local *nobody = NULL;

	if (bus.holder == luge_os_local())
		return false;
	for (; !atomic_compare_exchange_strong(&bus.holder, &nobody, luge_os_local());
	     nobody = NULL)
		luge_nap();
	return true;
}

void luge_bus_errors_update(void)
{
	if (!luge_os_may(LUGE_CALLS_FAULTS) || !lock())
		return;
	update();
	bus.holder = NULL;
}

static bool is_copy_on_write(int fd)
{
	static const uint32_t kinds[] = { 0x9123683e /* btrfs */, 0x2fc12fc1 /* ZFS */,
					  0xca451a4e /* bcachefs */, 0x3434 /* NILFS */ };
	struct statfs status;

	if (fstatfs(fd, &status))
		return false;
	for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
		if ((uint32_t)status.f_type == kinds[i])
			return true;
	return false;
}

/* Only the holder of the runtime lock may write it to the trace too. */
static void warn_unprotected(struct luge_recording *recording, const char *reason)
{
	if (bus.must_warn && atomic_exchange(&bus.must_warn, false))
		luge_recording_warn(
			luge_lock_is_held() ? recording : NULL,
			"the trace is on a copy-on-write file system, and %s: should "
			"that disk fill up, SIGBUS will kill the program. Put the trace "
			"on another, such as tmpfs",
			reason);
}

static void check_disposition(struct luge_recording *recording)
{
	if (bus.is_wanted && !bus.is_installed)
		warn_unprotected(recording, "luge's handler cannot stand in for the program's "
					    "setting of SIGBUS");
}

void luge_bus_errors_serve(struct luge_recording *active, bool is_hooked)
{
	bus.is_wanted = active && is_hooked;
	luge_bus_errors_update();
	bus.must_warn = active && is_copy_on_write(active->file.descriptor.number);
	if (!is_hooked)
		warn_unprotected(active, "luge can hide no signal handler from a program that is "
					 "static or has a sigaction() of its own");
	check_disposition(active);
	luge_bus_errors_check_thread(active);
}

void luge_bus_errors_check_thread(struct luge_recording *recording)
{
	if (bus.must_warn && luge_os_may(LUGE_CALLS_SIGNALS) && blocked_bit())
		warn_unprotected(recording, "a traced thread blocks SIGBUS");
}

void luge_bus_errors_forked(void)
{
	if (bus.holder != luge_os_local())
		bus.holder = NULL;
}

/* A child of vfork has dispositions of its own, but shares what is noted here with its parent. So
 * it just gets the program's back for good. */
void luge_bus_errors_step_aside(struct luge_bus_access *access)
{
	luge_guard_enter(&access->guard);
	luge_notice_fork();
	access->is_held = luge_os_may(LUGE_CALLS_FAULTS) && lock();
	access->is_in_vfork_child = luge_os_process_id() != luge_process_id();
	if (access->is_held && access->is_in_vfork_child)
		put_back();
	else if (access->is_held)
		uninstall();
}

void luge_bus_errors_step_back(struct luge_bus_access *access)
{
	uint64_t *mask = &access->guard.signals.mask;

	access->guard.saved_errno = errno;
	if (access->is_held && !access->is_in_vfork_child) {
		update();
		check_disposition(NULL);
	}
	if (access->is_held)
		bus.holder = NULL;
	/* sigset() blocks or unblocks the signal too. */
	if (access->guard.signals.are_blocked)
		*mask = (*mask & ~BUS_BIT) | blocked_bit();
	luge_guard_leave(&access->guard);
}

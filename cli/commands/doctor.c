/* luge doctor: whether this machine, and a given binary, are fit for tracing. */
#include "cli/commands/commands.h"
#include "cli/compile/compiler.h"
#include "cli/core/locate.h"
#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/program.h"
#include "cli/core/terminal.h"
#include "cli/core/text.h"
#include "cli/inspect/clock_source.h"
#include "cli/inspect/diagnose.h"
#include "cli/inspect/self_test.h"
#include "reader/base/quantity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct checkup {
	bool any_fault;
};

__attribute__((format(printf, 4, 5))) static void
report(struct checkup *checkup, enum finding finding, const char *topic, const char *format, ...)
{
	static const char *const labels[] = { "ok", "note", "FAIL" };
	static const enum style styles[] = { STYLE_GREEN, STYLE_YELLOW, STYLE_RED };
	char text[4096];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	printf("%s%-6s%s%-10s", terminal_style(styles[finding]), labels[finding],
	       terminal_style(STYLE_PLAIN), topic);
	text_print(stdout, text);
	putchar('\n');
	fflush(stdout);
	checkup->any_fault |= finding == FINDING_FAULT;
}

static void check_machine(struct checkup *checkup)
{
	const char *runtime = locate_library(LUGE_SHARED_LIBRARY);
	enum luge_clock_source clock;

	report(checkup, FINDING_NONE, "runtime", "luge " LUGE_VERSION ", %s", runtime);

	char *problem = self_test_run(runtime, &clock);

	if (problem) {
		report(checkup, FINDING_FAULT, "patching", "%s", problem);
		free(problem);
		return;
	}
	report(checkup, FINDING_NONE, "patching",
	       "traced %d calls and read them back; patched %d times beneath a running thread",
	       SELF_TEST_CALLS, SELF_TEST_SWITCHES);

	const char *obstacle = clock_source_obstacle();

	if (clock == LUGE_CLOCK_COUNTER)
		report(checkup, FINDING_NONE, "clock", "the CPU's counter");
	else
		report(checkup, FINDING_DOUBT, "clock",
		       "the monotonic clock, which makes events cost more than the CPU's "
		       "counter%s%s",
		       obstacle ? ": " : "", obstacle ? obstacle : "");
}

/* Only `luge cc` needs a compiler, so its absence is no fault. */
static void check_compiler(struct checkup *checkup)
{
	struct words command = { 0 };
	struct compiler_plan plan = { 0 };

	if (!compiler_find(LANGUAGE_C, &command))
		report(checkup, FINDING_DOUBT, "compiler",
		       "no clang or gcc is on PATH; 'luge cc' needs one");
	else if (!compiler_plan(&command, NULL, &plan))
		report(checkup, FINDING_DOUBT, "compiler", "cannot run %s: %s", command.items[0],
		       strerror(errno));
	else if (plan.release < (plan.is_gcc ? OLDEST_GCC : OLDEST_CLANG))
		report(checkup, FINDING_DOUBT, "compiler",
		       "%s is not clang %d or gcc %d or later, which 'luge cc' needs",
		       command.items[0], OLDEST_CLANG, OLDEST_GCC);
	else
		report(checkup, FINDING_NONE, "compiler", "%s, %s", plan.version, command.items[0]);
	compiler_plan_free(&plan);
	free(command.items);
}

static void report_finding(void *checkup, enum finding finding, const char *text)
{
	report(checkup, finding, "binary", "%s", text);
}

static const char *how_runtime_arrives(const struct luge_binary *binary)
{
	if (binary->has_runtime)
		return "; the runtime is linked in";
	return binary->kind == LUGE_BINARY_LIBRARY ? "" : "; the runtime is to be preloaded";
}

static void describe_traceable(struct checkup *checkup, const struct binary_file *file)
{
	unsigned version;
	const size_t count = luge_sled_map_functions(&file->binary.sleds, &version);

	report(checkup, FINDING_NONE, "binary", "%s has sleds in %s function%s, for %s%s",
	       file->path, show_count(count).text, plural(count), binary_file_platform(file),
	       how_runtime_arrives(&file->binary));
	if (file->binary.is_stripped)
		report(checkup, FINDING_DOUBT, "binary",
		       "%s is stripped: without a debug file, functions are named by their address",
		       file->path);
	if (!file->binary.has_runtime && binary_file_holds(file, "xray_page_size_override"))
		report(checkup, FINDING_DOUBT, "binary",
		       "%s seems to hold LLVM's XRay runtime, which uses the same sleds: leave "
		       "that "
		       "off, or link with 'luge cc'",
		       file->path);
}

static void check_binary(struct checkup *checkup, const char *name)
{
	char *on_path = access(name, F_OK) ? program_find(name) : NULL;
	struct binary_file file;
	const char *problem = binary_file_open(&file, on_path ? on_path : name);

	if (file.mapping.size >= 2 && !memcmp(file.mapping.bytes, "#!", 2))
		report(checkup, FINDING_DOUBT, "binary",
		       "%s is a script: what it runs or loads is traced, so check those",
		       file.path);
	else if (problem)
		report(checkup, FINDING_FAULT, "binary", "cannot read %s: %s", file.path, problem);
	else if (diagnose_file(&file, report_finding, checkup) != FINDING_FAULT &&
		 file.binary.sleds.count)
		describe_traceable(checkup, &file);
	binary_file_close(&file);
	free(on_path);
}

/* On musl the runtime works only in a process that started with it. It is preloaded by descriptor,
 * since its path may hold a space. */
static void restart_with_runtime(const char *binary)
{
	const char *runtime = locate_library(LUGE_SHARED_LIBRARY);
	const char *preloaded = getenv("LD_PRELOAD");
	const char *const by_descriptor = "/proc/self/fd/";

	if (!preloaded || strncmp(preloaded, by_descriptor, strlen(by_descriptor)) != 0) {
		char *path = format_text("%s%d", by_descriptor, open(runtime, O_RDONLY));

		setenv("LD_PRELOAD", path, true);
		free(path);
		unsetenv("LUGE_OPTIONS");
		unsetenv("XRAY_OPTIONS");
		execl("/proc/self/exe", "luge", "doctor", "--", binary, NULL);
	}
	unsetenv("LD_PRELOAD");
}

static int run_doctor(struct args *args)
{
	struct checkup checkup = { 0 };
	const char *binary = NULL;

	for (const char *value; args_next(args, &value); binary = value)
		if (binary)
			fail_usage("doctor takes one binary, and '%s' is a second", value);
	if (LUGE_HOST_IS_MUSL)
		restart_with_runtime(binary);
	check_machine(&checkup);
	check_compiler(&checkup);
	if (binary)
		check_binary(&checkup, binary);
	return checkup.any_fault ? EXIT_FAILED : EXIT_DONE;
}

const struct command doctor_command = {
	.name = "doctor",
	.usage = "[BINARY]",
	.summary = "Test this machine, and say why a trace would be empty",
	.details =
		"Has the real runtime patch a function in a child process, and reads the trace\n"
		"back. BINARY is only read, never run. The exit status is 1 if a line says FAIL.",
	.run = run_doctor,
};

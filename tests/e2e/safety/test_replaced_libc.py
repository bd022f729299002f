"""The runtime does without the functions of libc that other libraries and programs replace."""
import json
import re
from pathlib import Path

import pytest
from harness import (SHARED_RUNTIME, Trace, build_library, build_text, cached, finish, luge,
                     record_line, run, start)

from .verdict import SOURCES, assert_complete, program

# Only the C library can do these.
FROM_LIBC = """
    __cxa_finalize environ _environ __environ ___environ __errno_location getauxval getpagesize
    dl_iterate_phdr _dl_find_object dlsym __register_atfork __sigaction __sigsetjmp sigsetjmp
    pthread_create pthread_getcpuclockid pthread_join pthread_key_create pthread_key_delete
    pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_once pthread_self
    pthread_setcancelstate pthread_setspecific pthread_atfork __tls_get_addr
    __libc_single_threaded gnu_get_libc_version pthread_detach"""
# They compute, and touch nothing but their arguments.
PURE = """
    sigaddset sigemptyset sigismember snprintf vsnprintf strerror strtoul strtoull wmemchr
    __isoc23_strtoul __isoc23_strtoull __cmsg_nxthdr pthread_equal strverscmp"""
# The runtime passes the program's own calls on to them.
HOOKED = """
    _Exit _exit quick_exit execl execle execlp execv execve execvp execvpe fexecve vfork
    posix_spawn posix_spawnp system popen
    chroot seteuid setresuid setreuid setuid prctl syscall pthread_setname_np
    sigaction signal bsd_signal ssignal sysv_signal __sysv_signal sigset sigignore siginterrupt
    longjmp _longjmp siglongjmp __longjmp_chk _Unwind_RaiseException __cxa_begin_catch
    malloc calloc realloc free posix_memalign aligned_alloc memalign valloc pvalloc"""
# From the toolchain or the program, or in a build that checks contracts.
OTHERS = """
    _ITM_deregisterTMCloneTable _ITM_registerTMCloneTable __stack_chk_fail __stack_chk_guard
    __getauxval __start_xray_instr_map __stop_xray_instr_map __xray_default_options
    abort dprintf"""
# Weak references to C++'s library and to ThreadSanitizer.
NOT_OF_LIBC = re.compile("_Z|__tsan_|Annotate")

WITH_LARGE_FILES = """
    open openat creat fcntl stat lstat fstat fstatat fstatfs pread pwrite pwritev fallocate
    ftruncate lseek mmap getrlimit mkostemp fopen""".split()
REPLACED = [*WITH_LARGE_FILES, *(name + "64" for name in WITH_LARGE_FILES), *"""
    read write close flock access readlink realpath rename link unlink getcwd poll
    mremap munmap mprotect madvise munlock socket bind listen accept4 connect getsockopt sendmsg
    recvmsg shutdown clock_gettime gettimeofday time nanosleep clock_nanosleep usleep sched_yield
    getenv secure_getenv setenv getpid getppid geteuid gethostname uname getentropy getrandom
    kill sigpending sigwait sigaltstack pthread_sigmask sigprocmask syscall prctl
    memcpy memmove memset memcmp bcmp memchr strlen strnlen strcmp strncmp strcpy stpcpy strchr
    strrchr strstr strspn strcspn strpbrk""".split()]

# As with a shim whose constructor has yet to look up the real functions, any call is fatal.
FATAL = "int dprintf(int, const char *, ...); void _exit(int);\n" + "".join(
    f'void fatal_{name}(void) __asm__("{name}");\n'
    f'void fatal_{name}(void) {{ dprintf(2, "{name} was called\\n"); _exit(99); }}\n'
    for name in REPLACED)
PRODUCTION = "ring=16M when=last>1ns budget=50% only=in_* only=last control"


def test_runtime_takes_nothing_else_from_libc():
    """For a new call, add a version of it to runtime/port/linux/direct.h."""
    needed = run("llvm-nm-22", "-D", "--undefined-only", "-j", SHARED_RUNTIME).stdout.split()
    names = {name.split("@")[0] for name in needed}
    assert "pthread_create" in names
    known = f"{FROM_LIBC} {PURE} {HOOKED} {OTHERS}".split()
    assert {name for name in names if name not in known and not NOT_OF_LIBC.match(name)} == set()


@pytest.fixture(params=["preloaded ahead", "preloaded behind", "the program's own"])
def with_fatal_functions(request):
    """A command, and what its environment needs."""
    source = cached("fatal.c", FATAL, lambda path: path.write_text(FATAL))
    plugin = build_library(SOURCES / "plugin.c", runtime=False)
    if request.param == "the program's own":
        return [program("replaced_libc.c", source, "-fno-builtin"), plugin], {}
    libraries = [build_library(source, "-fno-builtin", runtime=False), SHARED_RUNTIME]
    if request.param == "preloaded behind":
        libraries.reverse()
    return ([program("replaced_libc.c", runtime=False), plugin],
            {"LD_PRELOAD": ":".join(map(str, libraries))})


def test_replaced_functions_are_fatal():
    caller = build_text("int getpid(void); int main(void) { return !getpid(); }", runtime=False)
    shim = build_text(FATAL, "-shared", "-fPIC", "-fno-builtin", runtime=False)
    assert run(caller, env={"LD_PRELOAD": shim}, status=99).stderr == "getpid was called\n"


@pytest.mark.parametrize("options", ["", "alloc", "profile", "resolution=1ms"])
def test_recording_calls_no_replaced_function(with_fatal_functions, options):
    command, env = with_fatal_functions
    done = run(*command, env={**env, "LUGE_OPTIONS": f"output=luge.trace {options}"})
    assert_complete(Trace(done=done))


@pytest.mark.native("qemu's own threads and sockets stand in between")
def test_flight_recorder_calls_no_replaced_function(with_fatal_functions):
    command, env = with_fatal_functions
    with start(*command, env={**env, "LUGE_OPTIONS": f"output=luge.trace {PRODUCTION}"}) as child:
        assert "waiting\n" in child.stdout
        luge("snap", "-o", "asked", child.pid)
        luge("record", "-o", "live", "--for", "10ms", "-p", child.pid)
        assert not finish(child, input="\n").stderr
    assert Trace("asked").calls("in_plugin") == 5 and Trace().calls("last") == 1


def test_warning_calls_no_replaced_function(with_fatal_functions):
    command, env = with_fatal_functions
    done = run(*command, env={**env, "LUGE_OPTIONS": "output=missing/%h.trace"})
    assert "the program runs untraced" in done.stderr


def test_xray_log_calls_no_replaced_function(with_fatal_functions):
    command, env = with_fatal_functions
    run(*command, env={**env, "XRAY_OPTIONS": "patch_premain=true xray_mode=xray-basic",
                       "XRAY_BASIC_OPTIONS": "func_duration_threshold_us=0"})
    log = max(Path().glob("xray-log.*"), key=lambda path: path.stat().st_size)
    rows = json.loads(luge("report", "--json", "--binary", command[0], log).stdout)["functions"]
    assert [row["calls"] for row in rows if row["name"] == "last"] == [1]


@pytest.mark.native("Debian's are for this machine's CPU")
@pytest.mark.parametrize("wrapper", [["fakeroot"], ["faketime", "-f", "2001-01-01 00:00:00"]],
                         ids=["fakeroot", "faketime"])
def test_recording_under_a_real_shim(wrapper):
    done = run(*record_line(*wrapper, program("replaced_libc.c", runtime=False),
                            build_library(SOURCES / "plugin.c", runtime=False),
                            options=["-o", "luge.trace"]))
    assert_complete(Trace(done=done))

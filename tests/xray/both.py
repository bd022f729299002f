"""Links one object file with LLVM's runtime and with luge's, runs both, and reads their logs."""
import collections
import functools
import os
import re
import struct
import tempfile
from pathlib import Path

from harness import EMULATOR, PROGRAMS, TARGET_FLAGS, cached, luge_line, run

CLANG = ["clang++-22", *TARGET_FLAGS]
MODES = ["xray-basic", "xray-fdr", "xray-profiling"]
KEEP_ALL = "func_duration_threshold_us=0"
# Half of what slow() takes.
KEEP_SLOW = "func_duration_threshold_us=300000"
BASIC = "patch_premain=true xray_mode=xray-basic"
SIGNS = {"function-enter": ">", "function-enter-arg": ">>", "function-exit": "<",
         "function-tail-exit": "<<", "custom-event": "custom", "typed-event": "typed"}


def llvm_runtime(*parts):
    """LLVM's archives by path, since the driver knows only this machine's."""
    folder = Path(run("clang-22", "-print-resource-dir").stdout.strip())
    if EMULATOR:
        folder = Path(os.environ["LUGE_TEST_ARM64_ROOT"]) / folder.relative_to("/")
    cpu = "aarch64" if EMULATOR else os.uname().machine
    return ["-Wl,--whole-archive", *(folder / f"lib/linux/libclang_rt.{part}-{cpu}.a"
                                     for part in parts), "-Wl,--no-whole-archive"]


def make(name, *words):
    return cached(name, words, lambda output: run(*words, "-o", output,
                                                  env={"LUGE_CC": "clang-22"}))


def compiled(source, *flags):
    sleds = [] if "-DNO_SLEDS" in flags else [
        "-fxray-instrument", "-fxray-instruction-threshold=100000", "-fxray-ignore-loops"]
    return make("object.o", *CLANG, "-c", "-fPIC", "-fno-exceptions", "-ffunction-sections", *sleds,
                *flags, PROGRAMS / "xray" / source)


def library(name, *flags, callee=None, shared_runtime=True):
    """With `shared_runtime`, as -fxray-shared links it."""
    defines = [f"-DNAME={name}", *([f"-DCALLEE={callee}"] if callee else [])]
    return make(f"lib{name}.so", *CLANG, "-shared", compiled("library.cpp", *defines), *flags,
                *(llvm_runtime("xray-dso") if shared_runtime else []))


Record = collections.namedtuple("Record", "pid tid text ticks")


def with_numbered_buffers(log):
    """llvm-xray puts one FDR buffer before another only if both its seconds and its microseconds
    are less, and shuffles the rest. In this copy of the log, both rise with each buffer."""
    data = bytearray(log.read_bytes())
    is_fdr = struct.unpack_from("<2xH", data) == (1,)
    at, number = 32, 0
    while is_fdr and at < len(data):
        # A buffer opens with three records of 16 bytes: its size, its thread and its time.
        [size] = struct.unpack_from("<xQ", data, at)
        struct.pack_into("<QI", data, at + 33, number, number)
        at, number = at + 16 + size, number + 1
    copy = Path("numbered.xray")
    copy.write_bytes(data)
    return copy


class Run:
    """What a program printed, and the files that it left in a folder of its own."""

    def __init__(self, program, *words, **env):
        self.program = program
        # By this status a program says that the machine held it up, so its log proves nothing.
        for _ in range(20):
            self.folder = Path(tempfile.mkdtemp(dir=".")).resolve()
            done = run(program, *words, env=env, cwd=self.folder, status=None)
            if done.returncode != os.EX_TEMPFAIL:
                break
        assert done.returncode == 0, f"{done.args}\n{done.stderr}"
        self.stdout, self.stderr = done.stdout, done.stderr
        self.logs = sorted(path for path in self.folder.iterdir() if path.name != "joined")

    @property
    def log(self):
        [log] = self.logs
        return log

    def shown(self, call):
        return [int(value) for value in
                re.findall(rf"^{re.escape(call)} = (\S+)$", self.stdout, re.MULTILINE)]

    def records(self, log=None):
        """As llvm-xray reads them, each thread's in the order of the file."""
        text = run("llvm-xray-22", "convert", "-f=yaml", "--sort=false",
                   with_numbered_buffers(log or self.log)).stdout
        records = []
        for line in re.findall(r"^  - \{(.*)\}$", text, re.MULTILINE):
            field = dict(re.findall(r"([\w-]+): (\[.*?\]|[^,]*?)(?:,| $)", line))
            sign = SIGNS[field["kind"]]
            number = int(field.get("func-id", 0))
            what = field["data"] if sign.isalpha() else names(self.program).get(number, number)
            argument = field.get("args", "").replace(" ", "")
            records.append(Record(field.get("process"), field.get("thread"),
                                  f"{sign} {what}{argument}", int(field["tsc"])))
        return records

    def threads(self, log=None):
        """Each thread's records as one string, sorted."""
        texts = collections.defaultdict(list)
        for record in self.records(log):
            texts[record.pid, record.tid].append(record.text)
        return sorted(" ".join(text) for text in texts.values())

    def profile(self, log=None):
        """For each thread, the calls and ticks of each path that has ended."""
        data = (log or self.log).read_bytes()
        assert struct.unpack_from("<2Q", data) == (0x7872617970726f66, 0x20180424)
        threads = []
        at = 32
        while at < len(data):
            size, number, _ = struct.unpack_from("<IIQ", data, at)
            assert number == len(threads)
            end, at = at + size, at + 16
            calls, ticks = collections.Counter(), collections.Counter()
            while at < end:
                path = []
                while function := struct.unpack_from("<i", data, at + 4 * len(path))[0]:
                    path.insert(0, names(self.program)[function])
                count, time = struct.unpack_from("<2Q", data, at + 4 * len(path) + 4)
                assert len(path) == 1 or "/".join(path[:-1]) in calls
                calls["/".join(path)] += count
                ticks["/".join(path)] += time
                at += 4 * len(path) + 20
            assert at == end
            threads.append((dict(+calls), ticks))
        return threads

    def paths(self, log=None):
        return sorted((calls for calls, _ in self.profile(log)), key=lambda c: sorted(c.items()))


@functools.cache
def names(program):
    return {int(number): name for number, name in map(str.split, Run(program).stdout.splitlines())}


class Pair:
    """Links with the C driver."""

    def __init__(self, source, *flags, link=(), modes=MODES):
        words = [*TARGET_FLAGS, compiled(source, *flags), "-rdynamic", "-pthread", *link]
        self.llvm = make("program", "clang-22", *llvm_runtime("xray", *modes), *words, "-lm")
        self.luge = make("program", *luge_line("cc"), *words)

    def ours(self, *words, **env):
        return Run(self.luge, *words, **env)

    def both(self, *words, **env):
        """Runs of luge's and LLVM's, which have printed the same and left as many files."""
        ours, theirs = self.ours(*words, **env), Run(self.llvm, *words, **env)
        assert ours.stdout == theirs.stdout
        assert len(ours.logs) == len(theirs.logs)
        return ours, theirs

    def same(self, view, *words, **env):
        """What `view` makes of both runs, which must agree."""
        ours, theirs = map(view, self.both(*words, **env))
        assert ours == theirs
        return ours


def output(done):
    return done.stdout


def messages(done):
    """The lines that scripts parse, without what differs from run to run."""
    lines = re.findall(r"^==\d+==((?:XRay|Invalid function id).*)", done.stderr, re.MULTILINE)
    return [re.sub(r"\.\w{6}'", ".XXXXXX'", line) for line in lines]

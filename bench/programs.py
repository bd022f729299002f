"""The measured programs. Each workload is compiled once, and that object is linked every way."""
import os
import platform
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
LUGE = ROOT / "build/cli/luge"
FOLDER = ROOT / "build/bench"
CPU = "arm64" if platform.machine() == "aarch64" else "x86_64"
SLEDS = ["-fxray-instrument", "-fxray-instruction-threshold=1"]
DUKTAPE = Path("/usr/share/duktape")


def make(name: str, *command: str | Path, also_from: tuple[Path, ...] = ()) -> Path:
    """Runs a compiler, unless its output is newer than every Path among its words."""
    output = FOLDER / name
    inputs = [*(word for word in command if isinstance(word, Path)), *also_from, Path(__file__)]
    if not output.exists() or output.stat().st_mtime < max(p.stat().st_mtime for p in inputs):
        print(f"Building {name}", file=sys.stderr)
        FOLDER.mkdir(exist_ok=True)
        subprocess.run([*command, "-o", output], check=True)
    return output


def compiled(source: Path, *flags: str) -> Path:
    return make(f"{source.stem}.o", "clang-22", "-O2", *flags, "-c", source)


def many_functions() -> Path:
    source = FOLDER / "many.c"
    if not source.exists():
        FOLDER.mkdir(exist_ok=True)
        source.write_text("".join(f"int f{i}(int x) {{ return x * {i} + 1; }}\n"
                                  for i in range(100000)))
    return compiled(source, *SLEDS, "-O0")


def objects(workload: str) -> list[Path]:
    if workload == "duktape":
        return [compiled(source, *SLEDS, f"-I{DUKTAPE}")
                for source in (DUKTAPE / "duktape.c", HERE / "duktape_main.c")]
    if workload == "sqlite":
        return [compiled(Path(os.environ["LUGE_BENCH_SQLITE"], name), *SLEDS, "-w")
                for name in ("sqlite3.c", "speedtest1.c")]
    if workload == "patch":
        return [compiled(HERE / "patch.c"), many_functions()]
    [source] = HERE.glob(f"{workload}.c*")
    return [compiled(source, *SLEDS)]


def program(workload: str, runtime: str) -> Path:
    """`runtime` is none, floor, luge, luge-xray or llvm-xray; the last two obey BENCH_MODE."""
    name = f"{workload}-{runtime}"
    words: list[str | Path] = [HERE / "page_start.S", *objects(workload), "-pthread", "-lm"]
    if workload == "json":
        words.append("-lstdc++")
    if runtime == "floor":
        words += ["-O2", f"-I{ROOT}", f"-I{ROOT}/patcher/encode/{CPU}", HERE / "floor.c",
                  HERE / CPU / "floor.S"]
    if runtime.endswith("-xray"):
        words.append(compiled(HERE / "xray_mode.cpp"))
    if runtime.startswith("luge"):
        return make(name, "env", "LUGE_CC=clang-22", LUGE, "cc", *words,
                    also_from=(ROOT / "build/runtime/libluge.a",))
    if runtime == "llvm-xray":
        words += ["-fxray-instrument", "-fxray-modes=xray-basic,xray-fdr,xray-profiling"]
    return make(name, "clang-22", *words, also_from=(ROOT / f"patcher/encode/{CPU}/encoder.h",))


def calls_for_uftrace() -> Path:
    """With the hooks that uftrace is at home with."""
    return make("calls-pg", "clang-22", "-O2", "-pg", "-pthread", HERE / "calls.c")

"""Builds Mach-O programs and runs them under the test loader. `scripts/test macos` makes the cross
builds, and names in the environment the SDK, the emulator, Apple's linker and a rustc for macOS."""
import os
from pathlib import Path

from building import LINK, SLEDS
from harness import PROGRAMS, ROOT, Trace, cached, run

HERE = Path(__file__).resolve().parent
SOURCES = PROGRAMS / "darwin"


class Mac:
    def __init__(self, cpu):
        self.cpu = cpu
        self.family = cpu.replace("arm64", "aarch64")
        self.sdk = os.environ["LUGE_TEST_MACOS_SDK"]
        self.emulator = os.environ["LUGE_TEST_MACOS_EMULATOR"] if cpu == "arm64" else None
        self.luge = ROOT / f"build/macos-{cpu}/cli/luge"
        self.archive = ROOT / f"build/macos-{cpu}/runtime/libluge.a"
        self.dylib = self.archive.with_suffix(".dylib")

    def loader(self):
        sources = [*HERE.glob("loader/*.c"), *HERE.glob(f"loader/{self.cpu}/*")]
        return cached("loader", self.cpu, lambda output: run(
            "clang-22", f"--target={self.family}-linux-gnu", "-O1", "-g", "-D_GNU_SOURCE", "-Wall",
            "-Wextra", "-Werror", "-pthread", *sources, "-o", output))

    def link_flags(self, runtime):
        """For a runtime that is "static", "shared" or None."""
        return {"static": ["-force_load", self.archive],
                "shared": [self.dylib, "-rpath", self.dylib.parent], None: []}[runtime]

    def compiler(self, clang=22, linker="lld"):
        """The linker is "lld", or "ld64" for Apple's. The loader knows no chained fix-ups."""
        choice = ["-fuse-ld=lld", "--ld-path=/usr/bin/ld64.lld-22"] if linker == "lld" else [
            f"--ld-path={os.environ['LUGE_TEST_MACOS_LD64']}", "-mlinker-version=956",
            "-Wl,-no_fixup_chains"]
        return [f"clang-{clang}", f"--target={self.cpu}-apple-macos12", "-isysroot", self.sdk,
                *choice, "-Wl,-fatal_warnings", "-O2", "-D_FORTIFY_SOURCE=0", f"-I{PROGRAMS}"]

    def build(self, source, *flags, runtime="static", name=None, **tools):
        for_linker = [word for flag in self.link_flags(runtime) for word in ("-Xlinker", flag)]
        words = [*self.compiler(**tools), *SLEDS, *LINK, f"-I{ROOT / 'include'}", *for_linker,
                 SOURCES / source, *flags]
        return cached(name or Path(source).stem, words, lambda output: run(*words, "-o", output))

    def build_rust(self, source, runtime):
        words = [os.environ["LUGE_TEST_MACOS_RUSTC"], "--edition=2021", "-O", "-Dwarnings",
                 f"--target={self.family}-apple-darwin", "-Zinstrument-xray=always",
                 "-Clinker=ld64.lld-22", "-Clinker-flavor=ld64.lld", SOURCES / source,
                 *(f"-Clink-arg={flag}" for flag in self.link_flags(runtime))]
        settings = {"RUSTC_BOOTSTRAP": 1, "SDKROOT": self.sdk, "MACOSX_DEPLOYMENT_TARGET": "12.0"}
        return cached(Path(source).stem, words,
                      lambda output: run(*words, "-o", output, env=settings))

    def line(self, *words):
        return [*filter(None, [self.emulator]), self.loader(), *words]

    def environment(self, refuses="copy", **more):
        """By default the second way of patching is shut, so that the first is what is tested."""
        return {"LOADER_REFUSES": refuses, "LOADER_EMULATOR": self.emulator, **more}

    def run(self, *words, status=0, **environment):
        return run(*self.line(*words), status=status, env=self.environment(**environment))

    def trace(self, *words, options="", **settings):
        """Started by LUGE_OPTIONS."""
        return Trace(done=self.run(*words, LUGE_OPTIONS=f"output=luge.trace {options}", **settings))

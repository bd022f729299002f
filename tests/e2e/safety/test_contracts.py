"""What the runtime's object code may call. The suite `contracts` checks the rest as it runs."""
import json
import re

from harness import BUILD, ROOT, SHARED_RUNTIME, STATIC_RUNTIME, run

CALL = re.compile(r"R_(?:X86_64_PLT32|AARCH64_CALL26|AARCH64_JUMP26)\s+([\w.]+)|"
                  r"(?:call|jmp)q?\s+\*.*\n.*R_X86_64_GOTPCRELX?\s+(\w+)")
# The compiler's own atomics for arm64, which use only general registers.
HARMLESS = re.compile(r"\.text.*|__aarch64_(cas|ldadd|ldset|swp)\d_\w+")


def code_by_file():
    text = run("llvm-objdump-22", "-dr", "--no-show-raw-insn", STATIC_RUNTIME).stdout
    parts = re.split(r"^.*\((\S+)\.o\):\s+file format .*$", text, flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


def test_sled_code_calls_only_sled_code_and_the_routines_that_save_registers():
    """Which also finds a memcpy or a helper that the compiler brought in by itself."""
    code = code_by_file()
    callers = [name for name in code if name.endswith(("_sled.c", "trampolines.S"))]
    safe = {function for name in code if name in callers or name.endswith("preserve.S")
            for function in re.findall(r"^\w+ <(\w+)>:$", code[name], re.M)}
    safe.add("luge_cpu_call_at_boundary")  # a second name for one of them on arm64
    safe.add("luge_contract_broken")  # which never returns
    calls = {(name, direct or by_table) for name in callers
             for direct, by_table in CALL.findall(code[name])}
    assert ("record_append_sled.c", "luge_on_side_stack") in calls
    assert {(name, callee) for name, callee in calls
            if callee not in safe and not HARMLESS.fullmatch(callee)} == set()


def test_every_file_of_sled_code_is_built_for_general_registers_only():
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    restricted = {(BUILD / each["file"]).resolve() for each in commands
                  if "-mgeneral-regs-only" in each["command"]}
    assert restricted == set((ROOT / "runtime").rglob("*_sled.c"))


def test_runtime_can_abort_its_host_only_if_built_to_check_contracts():
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    checks_contracts = next(each["value"] for each in options if each["name"] == "contracts")
    needed = run("llvm-nm-22", "-D", "--undefined-only", "-j", SHARED_RUNTIME).stdout.split()
    endings = {"abort", "exit", "raise", "__assert_fail", "err", "errx", "error"}
    assert endings & {name.split("@")[0] for name in needed} == (
        {"abort"} if checks_contracts else set())

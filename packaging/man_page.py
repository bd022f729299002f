"""usage: man_page.py TEMPLATE LUGE. Prints the man page, with each command as --help has it."""
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def ask(*words: str) -> str:
    return subprocess.run([sys.argv[2], *words], capture_output=True, text=True,
                          check=True).stdout


def escape(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")


def describe(command: str) -> Iterator[str]:
    usage, summary, *paragraphs = ask("help", command).strip().split("\n\n")
    yield f".SS luge {command}\n.nf"
    for form in usage.splitlines():
        yield f"\\fB{escape(form.removeprefix('usage:').strip())}\\fR"
    yield f".fi\n.PP\n{escape(summary)}."
    for paragraph in paragraphs:
        flags = re.findall(r"^ +((?:-., )?--\S+(?: [A-Z']\S*)?) +(.*)", paragraph, re.MULTILINE)
        if flags:
            yield from (f".TP\n\\fB{escape(flag)}\\fR\n{escape(text)}" for flag, text in flags)
            continue
        lines = "\n".join(map(escape, paragraph.splitlines()))
        is_laid_out = re.search("^ ", paragraph, re.MULTILINE)
        yield f".PP\n.nf\n{lines}\n.fi" if is_laid_out else f".PP\n{lines}"


def main() -> None:
    commands = re.findall(r"^  ([a-z+]+)  +\S", ask("--help"), re.MULTILINE)
    text = "\n".join(line for command in commands for line in describe(command))
    page = Path(sys.argv[1]).read_text().replace("@VERSION@", ask("--version").strip())
    sys.stdout.write(page.replace("@COMMANDS@", text))


if __name__ == "__main__":
    main()

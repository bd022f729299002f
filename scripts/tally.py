"""Adds up the cases in the results folder of scripts/test, and fails unless all is well."""
import json
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def pytest_cases(junit: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for case in ElementTree.fromstring(junit).iter("testcase"):
        tags = {child.tag for child in case}
        failed = tags & {"failure", "error"}
        counts["failed" if failed else "skipped" if "skipped" in tags else "passed"] += 1
    return counts


def check_cases(meson_log: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for program in map(json.loads, meson_log.splitlines()):
        totals = re.findall(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", program["stdout"])
        failed = sum(int(failures) + int(errors) for _, failures, errors in totals)
        counts["passed"] += sum(int(checks) for checks, _, _ in totals) - failed
        # A program can also crash before its summary, or leak after it.
        counts["failed"] += max(failed, program["result"] != "OK" or not totals)
    return counts


def suite_cases(status: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for pattern, count in (("xml", pytest_cases), ("json", check_cases)):
        for path in status.parent.glob(f"{status.stem}.*.{pattern}"):
            if text := path.read_text():
                counts += count(text)
    if int(status.read_text()) != 0 and not counts["failed"]:
        counts["failed"] = 1
    return counts


def main() -> int:
    total: Counter[str] = Counter()
    for status in sorted(Path(sys.argv[1]).glob("*.status")):
        counts = suite_cases(status)
        if counts["failed"]:
            print(f"The suite {status.stem} failed.")
        total += counts
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())

# shellcheck shell=bash
# the same tests, cross-built for arm64 and run under qemu-user
if [[ $(uname -m) == aarch64 ]]; then
	say "This machine is arm64: the native suite covers it."
	return
fi
build_native
build_arm64
run_unit_tests build/arm64
run_pytest tests/e2e

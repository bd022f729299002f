# shellcheck shell=bash
# saving the CPU's state on older and newer models of both CPUs, under qemu-user
build_native
need_arm64
# shellcheck disable=SC2154 # scripts/lib.sh sets it
LUGE_TEST_OWN_EMULATOR=$cache/qemu/usr/bin/qemu-$(uname -m)-static run_pytest tests/cpus
if [[ $(uname -m) != aarch64 ]]; then
	build_arm64
	run_pytest tests/cpus
fi

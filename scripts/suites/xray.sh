# shellcheck shell=bash
# the same programs on LLVM's XRay runtime and on ours, here and on arm64 under qemu-user
build_native
run_pytest tests/xray
if [[ $(uname -m) != aarch64 ]]; then
	build_arm64
	run_pytest tests/xray
fi

# shellcheck shell=bash
# cross-builds for macOS on both CPUs, and runs Mach-O programs under a test loader
if [[ $(uname -m) != x86_64 ]]; then
	say "The test loader needs an x86_64 machine."
	return
fi
build_native
need_arm64
need_conda rust-macos rust=1.94.0 rust-std-{aarch64,x86_64}-apple-darwin=1.94.0
need_conda ld64 ld64_osx-arm64=956.6
build_macos arm64
build_macos x86_64
# shellcheck disable=SC2154 # scripts/lib.sh sets these
export LUGE_TEST_MACOS_SDK=$cache/macos-sdk LUGE_TEST_MACOS_EMULATOR=$qemu \
	LUGE_TEST_MACOS_RUSTC=$cache/rust-macos/bin/rustc \
	LUGE_TEST_MACOS_LD64=$cache/ld64/bin/arm64-apple-darwin20.0.0-ld
run_pytest tests/macos

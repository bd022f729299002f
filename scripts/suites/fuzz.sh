# shellcheck shell=bash
# a short seeded run of each tests/fuzz/NAME_fuzz.c
build_native
CC=clang-22 configure build/fuzz -Dtests=enabled -Db_sanitize=address,undefined -Db_lundef=false \
	-Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
# The list of fuzzers is read when the build is configured.
quietly meson setup --reconfigure build/fuzz
quietly ninja -C build/fuzz fuzzers
run_pytest tests/fuzz

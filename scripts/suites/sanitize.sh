# shellcheck shell=bash
# unit tests and the command's end-to-end tests under ASan and UBSan, the reader's under TSan
build_native
CC=clang-22 build build/sanitize -Dtests=enabled -Db_sanitize=address,undefined -Db_lundef=false \
	-Dc_args=-fno-sanitize-recover=all
# A status that no test expects. The command leaves it to exit to free what lives until then.
export ASAN_OPTIONS=exitcode=99:detect_leaks=0 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
run_unit_tests build/sanitize

CC=clang-22 configure build/tsan -Dtests=enabled -Db_sanitize=thread -Db_lundef=false
quietly ninja -C build/tsan tests/unit/reader_sharing_test
TSAN_OPTIONS=halt_on_error=1 run_unit_tests build/tsan reader_sharing

# The command finds the runtime beside itself, and traced programs need the ordinary one.
mkdir -p build/sanitize-mixed/cli
cp build/sanitize/cli/{luge,luge-decoder.so,luge-http.so,luge-httpd.so} build/sanitize-mixed/cli/
ln -sfn ../../cli/preload build/sanitize-mixed/cli/preload
ln -sfn ../../sanitize/cli/assemble build/sanitize-mixed/cli/assemble
for folder in runtime reader include meson-private meson-uninstalled; do
	ln -sfn "../$folder" "build/sanitize-mixed/$folder"
done
LUGE_TEST_BUILD=$PWD/build/sanitize-mixed run_pytest tests/e2e --ignore=tests/e2e/safety

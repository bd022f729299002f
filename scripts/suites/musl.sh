# shellcheck shell=bash
# the runtime on musl, shared and static; for arm64 under qemu-user
build_native
if [[ $(uname -m) != aarch64 ]]; then
	(
		build_musl aarch64
		run_pytest tests/musl
	)
fi
build_musl "$(uname -m)"

# Some of the end-to-end tests that need no C++ library, less those that run a program on glibc or
# expect its system calls.
safety=tests/e2e/safety
shared=(
	tests/e2e/recording/test_ring.py
	"$safety"/test_{contracts,processes,replaced_libc,system_calls}.py
	"$safety"/test_threads_and_signals.py::test_signal_mask_is_kept_and_no_signal_is_stolen
	"$safety"/test_libraries.py::test_threads_load_and_unload_at_once
)
left_out=(
	'test_processes.py::test_new_image_joins_the_run_and_inherits_no_descriptor[shell'
	test_replaced_libc.py::test_recording_under_a_real_shim
	test_system_calls.py::test_runtime_knows_of_each_documented_call_and_does_without_it\[{clone3,rseq,set_robust_list}
)
run_pytest tests/musl "${shared[@]}" "${left_out[@]/#/--deselect=$safety/}"

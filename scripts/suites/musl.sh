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
	tests/e2e/recording/test_{ring,waits}.py
	tests/e2e/recording/test_libc.py::test_{in_every_mode,descriptor_result_errno_and_caller}
	tests/e2e/recording/test_libc.py::test_{an_uncontended_lock_makes_no_event,children}
	tests/e2e/recording/test_libc.py::test_locks_return_what_they_do_untraced
	tests/e2e/recording/test_libc.py::test_the_holder_of_a_mutex_is_named_with_what_it_was_in
	tests/e2e/recording/test_libc.py::test_a_function_that_only_has_the_name_of_one_is_left_alone
	tests/e2e/recording/test_capture.py::test_values_by_number_need_no_debug_information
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

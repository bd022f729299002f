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
# Those end-to-end tests that need no C++ library and no program of glibc's.
safety=tests/e2e/safety
run_pytest tests/musl tests/e2e/recording/test_ring.py \
	"$safety"/test_{contracts,processes,replaced_libc,system_calls}.py \
	"$safety"/test_threads_and_signals.py::test_{names_set_late_appear,signal_mask_is_kept_and_no_signal_is_stolen} \
	"$safety"/test_libraries.py::test_{threads_load_and_unload_at_once,parent_and_child_load_different_libraries} \
	--deselect "$safety/test_processes.py::test_new_image_joins_the_run_and_inherits_no_descriptor[shell" \
	--deselect "$safety/test_replaced_libc.py::test_recording_under_a_real_shim"

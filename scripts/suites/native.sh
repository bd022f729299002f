# shellcheck shell=bash
# unit and end-to-end tests on this machine
build_native
run_unit_tests build
run_pytest tests/e2e

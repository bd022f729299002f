# shellcheck shell=bash
# unit and end-to-end tests on this machine; root runs all that it can as nobody
build_native
if ((EUID != 0)); then
	run_unit_tests build
	run_pytest tests/e2e
	return
fi

# The checkout may lie where only root can enter, so the user nobody gets a read-only copy. The
# object files of the other builds stay behind.
copy=$(mktemp -d -p /tmp)
trap 'rm -rf "$copy"' EXIT
tar -c --exclude=./.git --exclude='./build/*/*/*.p' . | tar -x --no-same-owner -C "$copy"
chmod -R a+rX,go-w "$copy"
install -d -o nobody "$copy/work"
as_nobody=("$PWD/scripts/as_nobody" "$(pwd -P)" "$copy")

run_unit_tests build --wrapper "$(printf '%q ' "${as_nobody[@]}")"

# Each test runs once. pytest ends with 5 if it selects none, which -k can bring about.
status=0
run_pytest tests/e2e -m root || (($? == 5)) || status=1
# shellcheck disable=SC2034 # run_pytest reads it
pytest_launcher=("${as_nobody[@]}")
pytest_folder=$copy/work run_pytest tests/e2e -m 'not root' || (($? == 5)) || status=1
return "$status"

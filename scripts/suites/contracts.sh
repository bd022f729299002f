# shellcheck shell=bash
# the end-to-end and XRay tests on a debug build, whose runtime aborts on a broken contract
need_test_tools
build build/contracts -Dbuildtype=debug -Dcontracts=true
export LUGE_TEST_BUILD=$PWD/build/contracts
run_pytest tests/e2e/{attaching,recording,safety,test_xray.py}
run_pytest tests/xray

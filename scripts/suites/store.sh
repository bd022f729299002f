# shellcheck shell=bash
# luge push and --store, on Debian's ClickHouse, on two shards and on a current engine
build_native
need openssl golang-1.19-go
need_clickhouse
need_chdb
LUGE_TEST_PPROF=$(/usr/lib/go-1.19/bin/go env GOTOOLDIR)/pprof
export LUGE_TEST_PPROF
run_pytest tests/store

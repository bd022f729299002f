# shellcheck shell=bash
# luge cargo, the Rust crate and Rust's names
build_native
need_rust
need libiberty-dev
run_pytest tests/rust

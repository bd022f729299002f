# shellcheck shell=bash
# luge cargo, the Rust crate and Rust's names
build_native
need_rust
run_pytest tests/rust

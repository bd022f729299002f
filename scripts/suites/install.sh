# shellcheck shell=bash
# every way to install and use luge, from the last commit and outside the checkout
build_native
need clang-14 git cmake debhelper dpkg-dev man-db zsh
run_pytest tests/install

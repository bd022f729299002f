# shellcheck shell=bash
# What the scripts share: installing what is missing, and building. Moves to the top of the tree.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Downloads that outlive a build folder.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/luge

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "$0: $*"
	exit 1
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Runs a command, showing its output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) || {
		say "$output"
		return 1
	}
}

# need PACKAGE...: installs the Debian packages that are missing.
need() {
	local package missing=()
	if ! command -v dpkg-query >/dev/null; then
		say "Not a Debian system; taking it that these are installed: $*"
		return
	fi
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	say "Installing: ${missing[*]}"
	quietly as_root apt-get update
	quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y \
		-o DPkg::Lock::Timeout=600 --no-install-recommends "${missing[@]}"
}

need_build_tools() {
	need build-essential meson ninja-build pkgconf clang-22 \
		libcapstone-dev libdw-dev libmicrohttpd-dev zlib1g-dev libcurl4-openssl-dev
}

need_test_tools() {
	need_build_tools
	need check python3-pytest python3-pytest-xdist python3-dev clang-14 clang-16 clang-19 \
		lld-22 llvm-22 libclang-rt-22-dev duktape-dev strace libseccomp2 btrfs-progs \
		libjemalloc-dev libtcmalloc-minimal4 gdb dwz xz-utils valgrind musl-tools fakeroot faketime \
		ccache cmake git sqlite3 libpython3.11-testsuite
}

# A toolchain on PATH will do if it is recent; else Debian's backport of one.
need_rust() {
	local version
	version=$(rustc --version 2>/dev/null | cut -d. -f2) || true
	((${version:-0} >= 85)) && cargo clippy --version &>/dev/null &&
		cargo fmt --version &>/dev/null && return
	need rustc-web cargo-web rust-web-clippy rustfmt-web
	PATH=/usr/bin:$PATH
}

need_node() {
	command -v npm >/dev/null || need nodejs npm
}

# once FOLDER COMMAND...: has COMMAND fill $cache/FOLDER, unless the same command already did.
once() {
	local folder=$cache/$1
	shift
	mkdir -p "$cache"
	(
		flock 9
		[[ $(cat "$folder.made" 2>/dev/null) == "$*" && -d $folder ]] && exit
		rm -rf "$folder" "$folder.made"
		"$@"
		printf '%s\n' "$*" >"$folder.made"
	) 9>"$folder.lock"
}

conda_create() {
	local client
	client=$(command -v micromamba mamba conda | head -n 1) || true
	[[ $client ]] || die "micromamba, mamba or conda must be on PATH to install: ${*:2}"
	say "Installing from conda-forge into $1: ${*:2}"
	quietly "$client" create -y -p "$1" --override-channels -c conda-forge "${@:2}"
}

# need_conda FOLDER PACKAGE...: an environment of conda-forge packages in $cache/FOLDER.
need_conda() {
	once "$1" conda_create "$cache/$1" "${@:2}"
}

unpack_debs() {
	local root=$1 deb
	local apt=(apt-get -o "Dir::State::Lists=$root/apt/lists" -o "Dir::Cache=$root/apt"
		-o "Dir::State::status=$root/apt/status" -o "APT::Architecture=$2"
		-o "APT::Architectures=$2")
	say "Unpacking into $root: ${*:3}"
	mkdir -p "$root/apt/lists/partial"
	: >"$root/apt/status"
	quietly "${apt[@]}" update
	(cd "$root/apt" && quietly "${apt[@]}" download "${@:3}")
	for deb in "$root"/apt/*.deb; do
		dpkg -x "$deb" "$root"
	done
	rm -r "${root:?}/apt"
}

# need_unpacked FOLDER ARCHITECTURE PACKAGE...: the files of Debian packages in $cache/FOLDER,
# with nothing installed or run.
need_unpacked() {
	once "$1" unpack_debs "$cache/$1" "${@:2}"
}

make_sqlite_source() {
	local root=$cache/sqlite
	local apt=(apt-get -o "Dir::State::Lists=$root/apt/lists" -o "Dir::Cache=$root/apt"
		-o "Dir::Etc::SourceList=$root/apt/sources.list" -o "Dir::Etc::SourceParts=-")
	say "Unpacking into $root: Debian's source of sqlite3"
	need dpkg-dev tcl
	mkdir -p "$root/apt/lists/partial"
	# shellcheck disable=SC2016 # apt fills these in
	apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' \
		'Identifier: Packages' 'Component: main' | sort -u >"$root/apt/sources.list"
	quietly "${apt[@]}" update
	(
		cd "$root/apt"
		quietly "${apt[@]}" source sqlite3
		cd sqlite3-*/
		quietly ./configure --disable-tcl
		quietly make sqlite3.c
		cp sqlite3.c sqlite3.h test/speedtest1.c "$root"
	)
	rm -r "${root:?}/apt"
}

# Exports LUGE_BENCH_SQLITE, which holds SQLite as one file, and its own benchmark. No binary package
# has those.
need_sqlite_source() {
	once sqlite make_sqlite_source
	export LUGE_BENCH_SQLITE=$cache/sqlite
}

# Exports LUGE_TEST_ARM64_ROOT, which holds arm64 libraries, and sets `qemu`.
need_arm64() {
	need gcc-aarch64-linux-gnu g++-aarch64-linux-gnu
	need_unpacked arm64 arm64 check libsubunit-dev libcapstone-dev zlib1g-dev \
		libclang-rt-22-dev
	# A static qemu passes LD_PRELOAD on to its guest without acting on it. Installing the
	# package would register it with the kernel, so it is only unpacked.
	need_unpacked qemu "$(dpkg --print-architecture)" qemu-user-static
	# shellcheck disable=SC2034 # for the caller
	qemu=$cache/qemu/usr/bin/qemu-aarch64-static
	export LUGE_TEST_ARM64_ROOT=$cache/arm64 QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
	# Otherwise qemu's own allocator, from glib, can be left locked in the child of a fork.
	export G_SLICE=always-malloc
}

# configure FOLDER [MESON OPTION...]
configure() {
	if [[ ! -f $1/build.ninja ]]; then
		quietly meson setup "$@"
	elif (($# > 1)); then
		local word options=()
		for word in "${@:2}"; do
			[[ $word == -D* ]] && options+=("$word")
		done
		quietly meson configure "$1" "${options[@]}"
	fi
}

# build FOLDER [MESON OPTION...]
build() {
	say "Building in $1"
	configure "$@"
	quietly ninja -C "$1"
}

# Cross-builds in build/arm64, and exports what makes tests/harness.py use that build.
build_arm64() {
	need_arm64
	mkdir -p build
	cat >build/arm64.new <<-END
		[binaries]
		c = 'aarch64-linux-gnu-gcc'
		ar = 'aarch64-linux-gnu-ar'
		strip = 'aarch64-linux-gnu-strip'
		pkgconfig = 'pkg-config'
		exe_wrapper = '$qemu'
		[built-in options]
		prefer_static = true
		c_args = ['-idirafter', '$cache/arm64/usr/include']
		c_link_args = ['-L$cache/arm64/usr/lib/aarch64-linux-gnu']
		[properties]
		sys_root = '$cache/arm64'
		pkg_config_libdir = '$cache/arm64/usr/lib/aarch64-linux-gnu/pkgconfig'
		[host_machine]
		system = 'linux'
		cpu_family = 'aarch64'
		cpu = 'aarch64'
		endian = 'little'
	END
	cmp -s build/arm64.new build/arm64.ini || cp build/arm64.new build/arm64.ini
	build build/arm64 --cross-file=build/arm64.ini -Dtests=enabled -Dlibdw=disabled
	export LUGE_TEST_EMULATOR=$qemu LUGE_TEST_CROSS_BUILD=$PWD/build/arm64
}

# make_musl_root FAMILY ARCHITECTURE: Debian's musl, laid out as clang expects a system to be.
make_musl_root() {
	local root=$cache/musl-$1 part
	unpack_debs "$root/debian" "$2" musl musl-dev linux-libc-dev
	mkdir -p "$root"/{bin,lib,usr/include}
	cp -rL "$root/debian/usr/include"/{linux,asm-generic,"$1"-linux-{gnu,musl}/*} "$root/usr/include"
	cp "$root/debian/usr/lib/$1-linux-musl"/*.[ao] "$root/debian/lib/$1-linux-musl/libc.so" "$root/lib"
	ln -s libc.so "$root/lib/ld-musl-$1.so.1"
	for part in crt{begin{,S,T},end{,S}}.o libgcc.a; do
		cp "$("$1-linux-gnu-gcc" -print-file-name="$part")" "$root/lib"
	done
	rm -r "${root:?}/debian"
	# The last --target wins over one that a test gives.
	cat >"$root/bin/clang-22" <<-END
		#!/bin/sh
		exec /usr/bin/clang-22 "\$@" --target=$1-linux-musl '--sysroot=$root' \\
		--start-no-unused-arguments --unwindlib=none -fuse-ld=lld \\
		\${LUGE_TEST_HEADER:+-include "\$LUGE_TEST_HEADER"} --end-no-unused-arguments
	END
	chmod +x "$root/bin/clang-22"
}

# build_musl FAMILY: builds for musl in build/musl-FAMILY, for x86_64 or aarch64, and exports what
# makes tests/harness.py use that build and compile for musl.
build_musl() {
	local folder=build/musl-$1 root=$cache/musl-$1 architecture=${1/x86_64/amd64}
	local options=(-Dauto_features=disabled -Dcommand=enabled)
	need musl-tools
	[[ $1 == "$(uname -m)" ]] || need_arm64
	once "musl-$1" make_musl_root "$1" "${architecture/aarch64/arm64}"
	if [[ $1 == "$(uname -m)" ]]; then
		# As docs/platforms.md has it.
		CC=musl-gcc CFLAGS="-idirafter /usr/include -idirafter /usr/include/$1-linux-gnu" \
			build "$folder" "${options[@]}" -Dwerror=true
	else
		mkdir -p build
		cat >"$folder.ini" <<-END
			[binaries]
			c = '$root/bin/clang-22'
			ar = 'llvm-ar-22'
			strip = 'llvm-strip-22'
			[host_machine]
			system = 'linux'
			cpu_family = '$1'
			cpu = '$1'
			endian = 'little'
		END
		build "$folder" --cross-file="$folder.ini" "${options[@]}"
		export LUGE_TEST_EMULATOR=$qemu QEMU_LD_PREFIX=$root
	fi
	export LUGE_TEST_CROSS_BUILD=$PWD/$folder PATH=$root/bin:$PATH
	export LUGE_TEST_HEADER=$PWD/tests/musl/glibc_names.h
}

make_macos_sdk() {
	local sdk=$cache/macos-sdk library
	need_conda zig zig=0.15.2
	mkdir -p "$sdk/usr/lib"
	cp -r "$cache/zig/lib/zig/libc/include/any-macos-any" "$sdk/usr/include"
	cp "$cache/zig/lib/zig/libc/darwin/libSystem.tbd" "$sdk/usr/lib"
	for library in c m pthread; do
		ln -s libSystem.tbd "$sdk/usr/lib/lib$library.tbd"
	done
}

# A stand-in for Apple's SDK in $cache/macos-sdk, from the headers that zig ships.
need_macos_sdk() {
	once macos-sdk make_macos_sdk
}

# build_macos CPU: cross-builds in build/macos-CPU, for arm64 or x86_64.
build_macos() {
	local folder=build/macos-$1 family=${1/arm64/aarch64}
	need_build_tools
	need lld-22 llvm-22
	need_macos_sdk
	mkdir -p build
	cat >"$folder.ini" <<-END
		[binaries]
		c = ['clang-22', '--target=$1-apple-macos12', '-isysroot', '$cache/macos-sdk']
		c_ld = 'lld'
		ar = 'llvm-ar-22'
		strip = 'llvm-strip-22'
		[host_machine]
		system = 'darwin'
		cpu_family = '$family'
		cpu = '$family'
		endian = 'little'
	END
	build "$folder" --cross-file="$folder.ini" -Dwerror=true -Dc_link_args=-Wl,-fatal_warnings
}

npm_install() {
	say "Installing from npm into $cache/npm: what tests/viewers/package.json lists"
	mkdir -p "$cache/npm"
	cp tests/viewers/package.json tests/viewers/package-lock.json "$cache/npm"
	quietly npm ci --ignore-scripts --prefix "$cache/npm"
}

need_node_20() {
	need_node
	if (($(node -p 'parseInt(process.versions.node)') < 20)); then
		need_conda node nodejs=22
		PATH=$cache/node/bin:$PATH
	fi
}

# Exports NODE_PATH, which holds the packages of tests/viewers/package.json.
need_npm_packages() {
	need_node_20
	once npm npm_install "$(cksum <tests/viewers/package-lock.json)"
	export NODE_PATH=$cache/npm/node_modules
}

# Exports LUGE_TEST_CLICKHOUSE, Debian's server. Installing its package would start a service, so
# that is only unpacked.
need_clickhouse() {
	need clickhouse-common
	need_unpacked clickhouse "$(dpkg --print-architecture)" clickhouse-server
	export LUGE_TEST_CLICKHOUSE=$cache/clickhouse/usr/sbin/clickhouse-server
}

# The lock file has the engine for x86_64 alone, and `npm ci` would insist on every platform's.
chdb_install() {
	say "Installing from npm into $cache/chdb: what tests/store/package.json lists"
	mkdir -p "$cache/chdb"
	cp tests/store/package.json tests/store/package-lock.json "$cache/chdb"
	quietly npm install --ignore-scripts --no-audit --prefix "$cache/chdb"
}

# Exports NODE_PATH, which holds chdb: a current ClickHouse, as a library.
need_chdb() {
	need_node_20
	once chdb chdb_install "$(cksum <tests/store/package-lock.json)"
	export NODE_PATH=$cache/chdb/node_modules
}

//! Finds libluge.a: in the folder `LUGE_LIB_DIR`, or else through pkg-config.
use std::env;
use std::path::PathBuf;
use std::process::{exit, Command};

fn ask_pkg_config() -> Option<PathBuf> {
    let program = env::var_os("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into());
    let answer = Command::new(program)
        .args(["--variable=libdir", "luge"])
        .output()
        .ok()?;
    let folder = String::from_utf8(answer.stdout).ok()?;
    answer.status.success().then(|| folder.trim_end().into())
}

fn main() {
    for variable in ["LUGE_LIB_DIR", "PKG_CONFIG", "PKG_CONFIG_PATH"] {
        println!("cargo:rerun-if-env-changed={variable}");
    }
    let found = env::var_os("LUGE_LIB_DIR")
        .map(PathBuf::from)
        .or_else(ask_pkg_config)
        .filter(|folder| folder.join("libluge.a").is_file());
    let Some(folder) = found else {
        eprintln!("cannot find libluge.a: install luge, or name its folder in LUGE_LIB_DIR");
        exit(1);
    };
    let folder = folder.display();
    println!("cargo:rerun-if-changed={folder}/libluge.a");
    println!("cargo:rustc-link-search=native={folder}");
    // Whole, because nothing refers to the constructor that reads LUGE_OPTIONS.
    println!("cargo:rustc-link-lib=static:+whole-archive=luge");
}

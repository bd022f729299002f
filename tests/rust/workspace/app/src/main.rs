//! Prints its arguments, and ends with their number as its status.
use std::hint::black_box;
use std::{env, panic, process, thread};

#[inline(never)]
fn work() -> u64 {
    (0..250).map(engine::step).sum()
}

#[inline(never)]
fn parse(depth: u32) -> u32 {
    assert!(depth > 0, "too deep");
    black_box(parse(depth - 1))
}

#[inline(never)]
fn recover() {
    black_box("recovered");
}

#[inline(never)]
fn survive() {
    assert!(panic::catch_unwind(|| parse(black_box(2))).is_err());
    recover();
    black_box("survived");
}

fn main() -> process::ExitCode {
    let workers: Vec<_> = (0..4).map(|_| thread::spawn(work)).collect();
    for worker in workers {
        worker.join().unwrap();
    }
    engine::larger(black_box(1u8), 2);
    engine::larger(black_box(1.0f64), 2.0);
    engine::larger(black_box(3.0f64), 2.0);
    survive();
    assert_eq!(helper::shared(), macros::seven!());

    let words: Vec<_> = env::args().skip(1).collect();
    println!("{words:?} checked={}", cfg!(debug_assertions));
    process::ExitCode::from(words.len() as u8)
}

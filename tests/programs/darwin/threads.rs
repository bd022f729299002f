//! Three named threads with a generic function, a heap and a thread-local destructor.
use std::hint::black_box;
use std::thread;

struct Farewell;

impl Drop for Farewell {
    fn drop(&mut self) {
        at_thread_end();
    }
}

thread_local!(static FAREWELL: Farewell = const { Farewell });

#[inline(never)]
fn at_thread_end() {
    black_box(());
}

#[inline(never)]
fn fib(n: u32) -> u64 {
    if n < 2 {
        return n.into();
    }
    black_box(fib(n - 1)) + black_box(fib(n - 2))
}

#[inline(never)]
fn total<T: Into<u64>>(values: Vec<T>) -> u64 {
    values.into_iter().map(Into::into).sum()
}

fn work() -> u64 {
    FAREWELL.with(|_| ());
    fib(black_box(15))
}

fn main() {
    let workers: Vec<_> = (0..3)
        .map(|i| {
            thread::Builder::new()
                .name(format!("worker {i}"))
                .spawn(work)
        })
        .collect();
    let results = workers.into_iter().map(|w| w.unwrap().join().unwrap());
    println!("{}", total(results.collect()));
}

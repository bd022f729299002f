//! A thread waits for a lock, while another holds it and sleeps.
use std::fs::File;
use std::hint::black_box;
use std::sync::{Barrier, Mutex};
use std::{thread, time::Duration};

#[derive(Clone, Copy)]
enum Verb {
    Get,
    Put,
}

struct Request {
    verb: Verb,
    path: String,
    size: u32,
}

static LOCK: Mutex<u32> = Mutex::new(0);

#[inline(never)]
fn hold(locked: &Barrier) {
    let mut count = LOCK.lock().unwrap();
    locked.wait();
    thread::sleep(Duration::from_millis(300));
    *count += 1;
}

#[inline(never)]
fn want(key: &str, request: &Request) -> usize {
    *LOCK.lock().unwrap() += request.size + request.verb as u32;
    File::create(&request.path).unwrap().sync_data().unwrap();
    black_box(key).len()
}

fn main() {
    let locked = Barrier::new(2);
    let request = Request {
        verb: black_box([Verb::Get, Verb::Put])[1],
        path: "saved".into(),
        size: 7,
    };
    thread::scope(|scope| {
        scope.spawn(|| hold(&locked));
        locked.wait();
        black_box(want(black_box("user:42"), black_box(&request)));
    });
}

//! Uses all of the luge crate. Given an argument, it only marks, for a recording from outside.
use std::hint::black_box;
use std::io::{ErrorKind, Result};
use std::thread::sleep;
use std::time::{Duration, Instant};

#[inline(never)]
fn tick(number: u32) {
    black_box(number);
}

fn ticks(count: u32) {
    (0..count).for_each(tick);
}

fn main() -> Result<()> {
    if std::env::args().len() > 1 {
        assert!(luge::Guard::start("").is_err());
        luge::mark("from outside");
        ticks(2);
        return Ok(());
    }
    let error = luge::Guard::start("rign=1M").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    println!("{error}");
    assert!(luge::snapshot("early.trace", None).is_err());
    luge::mark("unheard");
    {
        let _recording = luge::Guard::start("output=guard.trace")?;
        ticks(3);
        luge::mark("hello\0ignored");
        luge::mark(&"€".repeat(2000));
    }
    ticks(100);

    let recording = luge::Guard::start("output=ring.trace ring=1M")?;
    ticks(5);
    sleep(Duration::from_millis(20));
    let outside = Instant::now();
    let since = luge::now();
    let inside = Instant::now();
    sleep(Duration::from_millis(20));
    ticks(7);
    let (least, elapsed, most) = (inside.elapsed(), since.elapsed(), outside.elapsed());
    assert!(least <= elapsed && elapsed <= most);
    luge::snapshot("all.trace", None)?;
    luge::snapshot("late.trace", Some(since))?;
    recording.stop()
}

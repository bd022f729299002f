use std::hint::black_box;

#[inline(never)]
pub fn step(number: u64) -> u64 {
    black_box(number) + 1
}

#[inline(never)]
pub fn larger<T: PartialOrd>(a: T, b: T) -> T {
    black_box(if a > b { a } else { b })
}

#[test]
fn steps() {
    assert_eq!(step(step(0)), 2);
}

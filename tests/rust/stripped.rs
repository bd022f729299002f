#[inline(never)]
fn work(x: usize) -> usize {
    std::hint::black_box(x) + 1
}

fn main() {
    println!("{}", work(1));
}

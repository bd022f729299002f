fn main() {
    for number in 0..500 {
        engine::step(number);
    }
}

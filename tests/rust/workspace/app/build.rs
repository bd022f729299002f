fn main() {
    assert_eq!(helper::shared(), 7);
}

#[test]
fn steps() {
    assert_eq!((0..30).map(engine::step).max(), Some(30));
}

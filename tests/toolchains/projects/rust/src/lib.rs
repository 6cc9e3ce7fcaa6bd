pub fn total(price: u32, count: u32) -> String {
    money::dollars(price * count)
}

#[test]
fn multiplies() {
    assert_eq!(total(4, 5), "$20");
}

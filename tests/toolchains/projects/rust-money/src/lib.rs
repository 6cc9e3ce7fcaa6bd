pub fn dollars(amount: u32) -> String {
    format!("${amount}")
}

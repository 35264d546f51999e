//! Tests of the reader's parts.

use crate::grade::plain::Plain;
use crate::grade::read::number::at_start;
use crate::grade::read::split_thinking;

fn split(reply: &str) -> (Option<&str>, &str) {
    let (thinking, rest) = split_thinking(reply);
    (thinking.map(|thinking| &reply[thinking]), &reply[rest])
}

#[test]
fn thinking_is_split_off_however_it_is_tagged() {
    assert_eq!(split("<think>a</think>b"), (Some("a"), "b"));
    assert_eq!(split("<think>a"), (Some("a"), ""));
    assert_eq!(split("a</think>b"), (Some("a"), "b"));
    assert_eq!(split("b<think>a</think>"), (Some("a"), "b"));
    assert_eq!(split("a</think>b<think>c"), (Some("a"), "b"));
    assert_eq!(split("b"), (None, "b"));
}

#[test]
fn separators_and_powers_are_read() {
    for (text, value) in [
        ("1,202.6", 1202.6),
        ("1,32", 1.32),
        ("0,125", 0.125),
        (".5", 0.5),
        ("4.6 × 10^3", 4600.0),
        ("3.2x10^(-3)", 0.0032),
        ("1e-3", 0.001),
        ("10^-2", 0.01),
    ] {
        assert_eq!(at_start(text), Some((value, text.len())), "{text}");
    }
    assert_eq!(at_start("3eV"), Some((3.0, 1)));
    assert_eq!(at_start("4, 5"), Some((4.0, 1)));
    assert_eq!(at_start("12 3456"), Some((12.0, 2)));
    assert_eq!(at_start("1,000mg"), Some((1000.0, 5)));
    assert_eq!(at_start("3^2"), Some((3.0, 1)));
}

#[test]
fn a_number_too_large_or_too_small_to_hold_has_no_value() {
    for text in ["2e999", "2e-999", "2e-99999999999", "10^-400", "2 × 10^-320"] {
        let (value, length) = at_start(text).unwrap();
        assert!(value.is_nan() && length == text.len(), "{text}");
    }
    assert_eq!(at_start("0e-999"), Some((0.0, 6)));
}

#[test]
fn wrappers_go_and_the_map_leads_back() {
    let reply = r"**ρ** \approx $1.2\,\text{g cm⁻³}$ of H₂O";
    let plain = Plain::of(reply, 0..reply.len());
    assert_eq!(plain.text, "ρ ≈ 1.2 g cm^-3 of H2O");
    assert!(plain.bold[0] && !plain.bold[3]);
    let start = plain.text.find("H2O").unwrap();
    assert_eq!(&reply[plain.origin(start..start + 3)], "H₂O");
}

//! Arithmetic. `fasteval2` works it out, and gets only what it reads as a chemist would: it takes
//! `298K` for 298,000, `-2^2` for 4 and `log` for base 10, and its `print` writes to the terminal.

use std::f64::consts::{E, PI};
use std::sync::LazyLock;

use fasteval2::Error;
use regex::Regex;

use crate::chem::guarded;
use crate::text::fit;

/// Every name that an expression may hold.
pub const NAMES: &str = "sqrt, exp, ln, log10, log2, abs, floor, ceil, min, max, sin, cos, tan, asin, acos, atan, pi, e";
const OPERATORS: [&str; 5] = ["+", "-", "*", "/", "^"];
const LONGEST: usize = 2000;

/// A number, a name, or any other character but a space.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[A-Za-z_][A-Za-z0-9_]*|\S")
        .expect("a valid pattern")
});

/// The value of an expression, or what is wrong with it.
pub fn calculate(expression: &str) -> Result<f64, String> {
    if expression.len() > LONGEST {
        return Err(format!("the expression is longer than {LONGEST} characters"));
    }
    let plain = expression.replace("**", "^").replace(['×', '·'], "*");
    let plain = plain.replace('÷', "/").replace('−', "-");
    let tokens: Vec<&str> = TOKEN.find_iter(&plain).map(|token| token.as_str()).collect();
    tokens.iter().try_for_each(|token| check_token(token))?;
    check_signs(&tokens)?;

    // With spaces between the tokens, no letter is read as a number's suffix.
    let value = guarded(|| fasteval2::ez_eval(&tokens.join(" "), &mut look_up));
    match value.unwrap_or(Err(Error::InvalidValue)) {
        Ok(value) if value.is_finite() => Ok(value),
        Ok(_) => Err("the result is not a finite number".into()),
        Err(error) => Err(explain(error)),
    }
}

fn check_token(token: &str) -> Result<(), String> {
    let is_number = token.contains(|c: char| c.is_ascii_digit()) && token.parse::<f64>().is_ok();
    let is_sign = OPERATORS.contains(&token) || ["(", ")", ","].contains(&token);
    if is_number || is_sign || NAMES.split(", ").any(|name| name == token) {
        return Ok(());
    }
    Err(format!(
        "{:?} is not known. Use numbers without units, + - * / ^, round brackets, and {NAMES}",
        fit(token, 30)
    ))
}

/// Refuses a minus sign before a power, which programs read in two ways.
fn check_signs(tokens: &[&str]) -> Result<(), String> {
    let mut expects_value = true;
    for (at, token) in tokens.iter().enumerate() {
        if expects_value && *token == "-" && operator_after_value(&tokens[at + 1..]) == Some("^") {
            return Err("a minus sign before a power needs brackets: -(2^2) or (-2)^2".into());
        }
        expects_value = OPERATORS.contains(token) || ["(", ","].contains(token);
    }
    Ok(())
}

/// What follows the first number, function or bracket.
fn operator_after_value<'a>(tokens: &[&'a str]) -> Option<&'a str> {
    let mut depth = 0;
    for token in tokens.iter().copied().skip_while(|token| ["+", "-"].contains(token)) {
        match token {
            "(" => depth += 1,
            ")" | "," if depth == 0 => return None,
            ")" => depth -= 1,
            _ if depth == 0 && OPERATORS.contains(&token) => return Some(token),
            _ => {}
        }
    }
    None
}

/// The names that the crate lacks.
fn look_up(name: &str, arguments: Vec<f64>) -> Option<f64> {
    match (name, &arguments[..]) {
        ("pi", []) => Some(PI),
        ("e", []) => Some(E),
        ("sqrt", [value]) => Some(value.sqrt()),
        ("exp", [value]) => Some(value.exp()),
        ("ln", [value]) => Some(value.ln()),
        ("log10", [value]) => Some(value.log10()),
        ("log2", [value]) => Some(value.log2()),
        _ => None,
    }
}

fn explain(error: Error) -> String {
    match error {
        Error::SlabOverflow | Error::TooLong | Error::TooDeep => {
            "the expression is too long; work it out in parts".into()
        }
        Error::Undefined(name) => format!("{name} has the wrong number of arguments"),
        Error::WrongArgs(why) => why,
        Error::UnparsedTokensRemaining(rest) => {
            format!("an operator is missing before {:?}", fit(&rest, 30))
        }
        _ => "the expression is not whole; check its brackets and operators".into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn it_reads_as_a_chemist_does() {
        for (expression, expected) in [
            ("9*12.011 + 8*1.008 + 4*15.999", 180.159),
            ("10 - 4 - 3 + 2", 5.0),
            ("12 / 3 / 2 * 5", 10.0),
            ("2^3^2", 512.0),
            ("2 ** -1 + 10^-2", 0.51),
            ("1 - 2^2", -3.0),
            ("-(2^2) + (-2)^2 * -1", -8.0),
            ("6.0e23 × 2E-23 − .5 ÷ 2", 11.75),
            ("-log10(1e-3) + ln(e) + sqrt(16) + exp(0) + log2(8)", 12.0),
            ("cos(60 * pi / 180) + max(1, -2, abs(-3))", 3.5),
        ] {
            let value = calculate(expression).expect(expression);
            assert!((value - expected).abs() < 1e-9, "{expression} gave {value}");
        }
    }

    #[test]
    fn what_could_be_misread_or_is_no_arithmetic_is_refused() {
        for (expression, saying) in [
            ("8.314 * 298K", "\"K\" is not known"),
            ("log(100)", "\"log\" is not known"),
            ("print(\"hello\")", "\"print\" is not known"),
            ("__import__('os')", "is not known"),
            ("2 * 5 % 3", "\"%\" is not known"),
            ("-2^2", "needs brackets"),
            ("2^-(1+2)^2", "needs brackets"),
            ("exp(-sqrt(4)^2)", "needs brackets"),
            ("2 pi", "operator is missing"),
            ("1,000", "operator is missing"),
            ("sqrt(1, 2)", "wrong number"),
            ("1 / 0", "not a finite"),
            ("9^9^9", "not a finite"),
            ("(1 +", "not whole"),
            ("", "not whole"),
            (&"(".repeat(500), "too long"),
            (&"1+".repeat(5000), "longer than"),
        ] {
            let error = calculate(expression).unwrap_err();
            assert!(error.contains(saying), "{expression}: {error}");
        }
    }

    proptest! {
        #[test]
        fn sums_and_products_keep_their_order(
            first in 1..50i32,
            rest in prop::collection::vec((0..4usize, -9..9i32), 1..8),
        ) {
            let mut expression = first.to_string();
            let mut terms = vec![f64::from(first)];
            for (operator, number) in rest {
                let number = f64::from(number) + 0.5;
                expression += &format!("{}{number}", OPERATORS[operator]);
                let last = terms.len() - 1;
                match OPERATORS[operator] {
                    "+" => terms.push(number),
                    "-" => terms.push(-number),
                    "*" => terms[last] *= number,
                    _ => terms[last] /= number,
                }
            }
            let expected: f64 = terms.iter().sum();
            prop_assert!((calculate(&expression).unwrap() - expected).abs() < 1e-6, "{expression}");
        }
    }
}

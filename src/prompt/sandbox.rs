//! The template language, cut down so that no prompt reads anything or runs without bound.

use std::io::{self, Write};
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value};
use minijinja::{filters, functions, tests};

use super::PromptError;

/// The most bytes in a prompt file, and in one rendered section.
pub const MOST_BYTES: usize = 1 << 20;
const FUEL: u64 = 100_000;
/// Fuel counts steps, not bytes, so how far expressions can multiply a value is bounded apart.
const MOST_GROWTH: f64 = 1000.0;
const STATEMENTS: [&str; 9] =
    ["if", "elif", "else", "endif", "for", "endfor", "set", "raw", "endraw"];

/// An environment with no loader, no macros, and only filters whose results are bounded.
pub fn environment() -> Environment<'static> {
    // SMILES and LaTeX hold `{#`, so comments get delimiters that no text has.
    static SYNTAX: LazyLock<SyntaxConfig> = LazyLock::new(|| {
        SyntaxConfig::builder().comment_delimiters("{\0", "\0}").build().unwrap_or_default()
    });

    let mut env = Environment::empty();
    env.set_syntax(SYNTAX.clone());
    env.set_undefined_behavior(UndefinedBehavior::Strict);
    env.set_auto_escape_callback(|_| AutoEscape::None);
    env.set_fuel(Some(FUEL));
    env.set_debug(true);

    env.add_filter("lower", filters::lower);
    env.add_filter("upper", filters::upper);
    env.add_filter("capitalize", filters::capitalize);
    env.add_filter("title", filters::title);
    env.add_filter("trim", filters::trim);
    env.add_filter("default", filters::default);
    env.add_filter("length", filters::length);
    env.add_filter("first", filters::first);
    env.add_filter("last", filters::last);
    env.add_filter("split", filters::split);
    env.add_filter("int", filters::int);
    env.add_filter("float", filters::float);
    env.add_filter("round", filters::round);
    env.add_filter("abs", filters::abs);
    env.add_filter("replace", replace);
    env.add_filter("join", join);

    env.add_test("defined", tests::is_defined);
    env.add_test("undefined", tests::is_undefined);
    env.add_test("startingwith", tests::is_startingwith);
    env.add_test("endingwith", tests::is_endingwith);
    env.add_function("range", functions::range);
    env
}

fn too_large() -> Error {
    Error::new(ErrorKind::InvalidOperation, "the result is larger than 1 MB")
}

fn replace(text: &str, from: &str, to: &str) -> Result<String, Error> {
    let added = text.matches(from).count().saturating_mul(to.len());
    if added + text.len() > MOST_BYTES { Err(too_large()) } else { Ok(text.replace(from, to)) }
}

fn join(items: &Value, between: Option<&str>) -> Result<String, Error> {
    let mut joined = Bounded::default();
    for (index, item) in items.try_iter()?.enumerate() {
        let between = between.filter(|_| index > 0).unwrap_or_default();
        write!(joined, "{between}{item}").map_err(|_| too_large())?;
    }
    Ok(joined.into_text())
}

/// Collects output, and fails past [`MOST_BYTES`].
#[derive(Default)]
pub struct Bounded(Vec<u8>);

impl Bounded {
    pub fn into_text(self) -> String {
        String::from_utf8_lossy(&self.0).into_owned()
    }
}

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MOST_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The body as minijinja takes it, or why it is refused. The error's line counts within the body.
pub fn checked_source(body: &str) -> Result<String, PromptError> {
    // In `\boxed{{{ x }}}` the first brace is LaTeX's.
    let body = body.replace("{{{", "{{ '{' }}{{");

    let mut bound_growth = 1.0;
    let mut at = 0;
    let mut raw = false;
    while let Some(start) = body[at..].find('{').map(|offset| at + offset) {
        at = start + 1;
        let end = match body.as_bytes().get(at) {
            Some(b'{') if !raw => "}}",
            Some(b'%') => "%}",
            _ => continue,
        };

        let (code, length) = code_of(&body[at + 1..], end);
        let refuse = |cause: &str| PromptError::new(body[..start].matches('\n').count() + 1, cause);
        let statement = words(&code).next().filter(|_| end == "%}");
        if raw && statement != Some("endraw") {
            continue;
        }
        at += 1 + length;
        raw = statement == Some("raw");

        check_statement(statement, &code).map_err(refuse)?;
        let growth = bound_growth * growth(&code).map_err(refuse)?;
        if growth > MOST_GROWTH {
            return Err(refuse("this could grow past what a prompt can hold; simplify it"));
        }
        if matches!(statement, Some("set" | "for")) {
            bound_growth = growth;
        }
    }
    Ok(body)
}

/// The code up to the tag's end with its strings emptied, and how many bytes that spans.
fn code_of(text: &str, end: &str) -> (String, usize) {
    let mut code = String::new();
    let mut quote = None;
    let mut braces = 0usize;
    let mut characters = text.char_indices();
    while let Some((at, c)) = characters.next() {
        match (quote, c) {
            (Some(_), '\\') => drop(characters.next()),
            (Some(open), _) if c == open => quote = None,
            (Some(_), _) => {}
            (None, _) if braces == 0 && text[at..].starts_with(end) => return (code, at),
            (None, _) => {
                quote = Some(c).filter(|c| matches!(c, '"' | '\''));
                braces = (braces + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
                code.push(c);
            }
        }
    }
    (code, text.len())
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn check_statement(statement: Option<&str>, code: &str) -> Result<(), &'static str> {
    match statement {
        Some(word) if !STATEMENTS.contains(&word) => {
            Err("a prompt can use the statements if, for, set and raw, and no other")
        }
        Some("set") if !code.contains('=') => Err("write this as {% set name = value %}"),
        Some("for") if words(code).any(|word| word == "recursive") => Err("a loop cannot recurse"),
        _ => Ok(()),
    }
}

/// How many times larger than its largest variable the expression's value can be.
fn growth(code: &str) -> Result<f64, &'static str> {
    let is_name = |word: &&str| !word.starts_with(|c: char| c.is_ascii_digit());
    let names = words(code).filter(is_name).count();
    let joins = code.matches(['~', '+', ',']).count();
    let factor = |after: &str| {
        let mut tokens =
            after.trim_start().split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
        let number = tokens.next().and_then(|digits| digits.parse::<f64>().ok());
        number.map(|n| n.max(1.0)).ok_or("multiply by a plain number, as in {{ z|int * 2 }}")
    };
    let repeats: Result<f64, _> = code.split('*').skip(1).map(factor).product();
    Ok(names.clamp(1, joins + 1) as f64 * repeats?)
}

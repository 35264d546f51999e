//! Hides formulas and chemistry from the Markdown parser.
//!
//! To Markdown, `[C@H](N)` is a link, `*CC*` is emphasis and `C\[N+]` is an escape. So the parser
//! reads a copy in which each such byte is a letter, and the text is taken from the original, at
//! the same offsets.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::symbols::{Script, is_command};

const MASK: u8 = b'x';
/// The end of a formula is sought within this many bytes.
const LONGEST_FORMULA: usize = 4000;

/// A run of the characters that SMILES and condensed formulas are made of.
static STRUCTURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:Cl|Br|[BCHNOPSFIbcnops*]|\[[^\[\]\s]+\]|[-=#$/\\().%>@+0-9])+")
        .expect("a valid pattern")
});

pub struct Masked {
    /// As long as the source.
    pub text: String,
    /// In order.
    pub formulas: Vec<Formula>,
}

/// A piece of LaTeX, or of HTML's `<sub>` and `<sup>`.
pub struct Formula {
    /// With its delimiters.
    pub whole: Range<usize>,
    pub inner: Range<usize>,
    pub script: Option<Script>,
}

pub fn mask(source: &str) -> Masked {
    let mut masked = source.as_bytes().to_vec();
    for (at, character) in source.char_indices() {
        if is_literal(&source[..at], character, &source[at + character.len_utf8()..]) {
            masked[at] = MASK;
        }
    }
    for at in wildcards(source) {
        masked[at] = MASK;
    }

    let formulas = formulas(source);
    for formula in &formulas {
        masked[formula.whole.clone()].fill(MASK);
    }
    Masked { text: String::from_utf8_lossy(&masked).into_owned(), formulas }
}

/// Whether a character that Markdown gives a meaning stands for itself here.
fn is_literal(before: &str, character: char, after: &str) -> bool {
    let starts_line = || before.trim_end_matches(' ').chars().next_back().is_none_or(|c| c == '\n');
    let next_word = || after.trim_start_matches(' ');
    match character {
        // Links and HTML are shown as written.
        '[' | '<' => true,
        '\\' => {
            let escapes_star = before.ends_with(' ') && after.starts_with('*');
            !escapes_star && !after.starts_with(['_', '%', '$', '&', '|'])
        }

        // `(CH2)_n`
        '_' => before.ends_with([')', ']']) && after.starts_with(char::is_alphanumeric),
        // `12*6`, `x**2` and `Cp*Rh`
        '*' => {
            let before = before.strip_suffix('*').unwrap_or(before);
            let after = after.strip_prefix('*').unwrap_or(after);
            before.ends_with(|c: char| c.is_alphanumeric() || ")]".contains(c))
                && after.starts_with(|c: char| c.is_alphanumeric() || "([".contains(c))
        }

        // `# of donors`
        '#' => starts_line() && next_word().starts_with(char::is_lowercase),
        // `> 300 °C`
        '>' => {
            starts_line() && next_word().starts_with(|c: char| c.is_numeric() || "-−=>".contains(c))
        }
        _ => false,
    }
}

/// The places of the stars that are atoms, as in `*CC(*)C`. Two at either end still mean bold.
fn wildcards(source: &str) -> Vec<usize> {
    let mut places = Vec::new();
    for run in STRUCTURE.find_iter(source).filter(|run| run.as_str().contains('*')) {
        let is_in_word = source[..run.start()].ends_with(char::is_alphabetic)
            || source[run.end()..].starts_with(char::is_alphabetic);
        let has_atom = run.as_str().contains(|c: char| c.is_ascii_uppercase() || c == '[')
            || run.as_str().contains("c1");
        if is_in_word || !has_atom {
            continue;
        }

        let text = run.as_str();
        let opening = text.len() - text.trim_start_matches('(').len();
        let start = if text[opening..].starts_with("**") { opening + 2 } else { 0 };
        let closed = text.trim_end_matches(['.', ')']).strip_suffix("**");
        let end = closed.map_or(text.len(), str::len);
        let stars = (start..end).filter(|at| text.as_bytes()[*at] == b'*');
        places.extend(stars.map(|at| run.start() + at));
    }
    places
}

fn formulas(source: &str) -> Vec<Formula> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(skipped) = source[at..].find(['`', '\\', '$', '^', '_', '<']) {
        at += skipped;
        if source[at..].starts_with('`') {
            at += code_length(&source[at..]);
        } else if let Some(formula) = formula_at(source, at) {
            at = formula.whole.end;
            found.push(formula);
        } else {
            at += if source[at..].starts_with("\\$") { 2 } else { 1 };
        }
    }
    found
}

/// The bytes of the code that the text starts with, or of its backticks if they open none.
fn code_length(text: &str) -> usize {
    let (ticks, rest) = text.split_at(text.len() - text.trim_start_matches('`').len());
    let is_fence = ticks.len() >= 3;
    let scope = if is_fence { rest } else { first_line(rest) };
    match scope.find(ticks) {
        Some(length) => length + 2 * ticks.len(),
        None if is_fence => text.len(),
        None => ticks.len(),
    }
}

fn formula_at(source: &str, at: usize) -> Option<Formula> {
    let before = &source[..at];
    let rest = &source[at..source.floor_char_boundary(at + LONGEST_FORMULA)];
    // In a SMILES, `\[` and `\(` follow an atom or open a branch.
    let is_apart = !before.ends_with(|c: char| c.is_alphanumeric() || "()]".contains(c));

    let between = |open: &str, close: &str, may_be_open: bool| {
        let inside = rest.strip_prefix(open)?;
        let paragraph = inside.split("\n\n").next()?;
        // A reply that is still streaming may end within a formula.
        let is_last = at + open.len() + paragraph.len() == source.len();
        let (length, closer) = match paragraph.find(close) {
            Some(length) => (length, close.len()),
            None if may_be_open && is_last => (paragraph.len(), 0),
            None => return None,
        };
        let start = at + open.len();
        let inner = start..start + length;
        Some(Formula { whole: at..inner.end + closer, inner, script: None })
    };
    let tag = |open, close, script| {
        between(open, close, false).map(|formula| Formula { script: Some(script), ..formula })
    };
    let bare =
        |length: usize| Formula { whole: at..at + length, inner: at..at + length, script: None };

    match rest.as_bytes() {
        [b'\\', b'[', ..] if is_apart => between("\\[", "\\]", true),
        [b'\\', b'(', ..] => between("\\(", "\\)", is_apart)
            .filter(|formula| !source[formula.inner.clone()].contains("\\(")),
        [b'\\', ..] => command_length(rest).map(bare),
        [b'$', b'$', ..] => between("$$", "$$", is_apart),
        [b'$', ..] => between("$", "$", false).filter(|formula| !is_money(source, formula)),
        [b'<', ..] => tag("<sub>", "</sub>", Script::Sub).or(tag("<sup>", "</sup>", Script::Super)),
        [_, b'{', ..] => Some(bare(1 + groups_length(&rest[1..]))),
        [b'^', ..] if !is_apart => power_length(rest).map(bare),
        _ => None,
    }
}

/// Whether two dollar signs are those of prices, as in `$5 or $10`.
fn is_money(source: &str, formula: &Formula) -> bool {
    let inner = &source[formula.inner.clone()];
    let is_lopsided = inner.starts_with(' ') != inner.ends_with(' ');
    let precedes_digit = source[formula.whole.end..].starts_with(|c: char| c.is_ascii_digit());
    let is_quadruple_bond = inner.starts_with('[') && source[..formula.whole.start].ends_with(']');
    let is_plain = !inner.contains(['\\', '^', '_']);
    inner.contains('\n') || is_quadruple_bond || (is_plain && (is_lopsided || precedes_digit))
}

/// The bytes of a known command outside any delimiters, with its arguments.
fn command_length(text: &str) -> Option<usize> {
    let letters = text[1..].bytes().take_while(u8::is_ascii_alphabetic).count();
    let name = &text[1..=letters];
    let end = match name {
        "begin" => text.find("\\end{")? + "\\end".len(),
        _ if is_command(name) => 1 + letters,
        _ => return None,
    };
    Some(end + groups_length(&text[end..]))
}

/// The bytes of the groups in braces that the text starts with. An open one ends with its line.
fn groups_length(text: &str) -> usize {
    let line = first_line(text);
    let mut depth = 0;
    for (at, byte) in line.bytes().enumerate() {
        match byte {
            b'{' => depth += 1,
            _ if depth == 0 => return at,
            b'}' => depth -= 1,
            _ => {}
        }
    }
    line.len()
}

/// The bytes of a whole power in prose, such as the `^-3` of `cm^-3`.
fn power_length(text: &str) -> Option<usize> {
    let unsigned = text[1..].strip_prefix(['-', '−']).unwrap_or(&text[1..]);
    let after = unsigned.trim_start_matches(|c: char| c.is_ascii_digit());
    let goes_on = match after.as_bytes() {
        [b'.' | b',' | b'/', next, ..] => next.is_ascii_digit(),
        [b'+' | b'-', ..] => true,
        _ => false,
    };
    (after.len() < unsigned.len() && !goes_on).then_some(text.len() - after.len())
}

fn first_line(text: &str) -> &str {
    text.split('\n').next().unwrap_or_default()
}

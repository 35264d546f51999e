//! A reply without its Markdown, LaTeX, HTML and typography, with a map back to the original bytes.

use std::ops::Range;

use super::items::is_among;

/// Spellings and what they stand for. The first that fits is taken.
#[rustfmt::skip]
const SPELLINGS: &[(&[&str], &str)] = &[
    (&["can't", "can’t", "cannot", "Can't", "Can’t", "Cannot"], "can not"), (&["n't", "n’t"], " not"),
    (&["<sub>", "</sub>", "</sup>", "</li>", "<i>", "</i>", "<|end_of_box|>", "}{ }", "{ }", "\\!"], ""),
    (&["<br>", "<br/>", "<p>", "</p>", "</answer>", "</final_answer>", "[/ANSWER]"], "\n"),
    (&["<answer>", "<final_answer>", "[ANSWER]"], "\nanswer: "), (&["<sup>"], "^"), (&["<li>"], "\n- "),
    (&["&nbsp;", "{~", "\\,", "\\;", "\\:", "\\ ", ", \"unit\": \"", ",\n  \"unit\": \""], " "),
    (&["<=>", "->", "=>"], "→"), (&["<="], "≤"), (&[">="], "≥"), (&["+/-"], "±"), (&["&lt;"], "<"),
    (&["&gt;"], ">"), (&["&minus;"], "-"), (&["&deg;", "^{\\circ}", "^\\circ"], "°"), (&["{,}"], ","),
    (&["}{"], "/"), (&["答案", "答え", "回答", "解答", "정답"], " answer "),
    (&["<|begin_of_box|>", "답:", "答："], " answer: "), (&["选项"], " option "),
    (&["不是", "いいえ"], " no "), (&["はい", "是的"], " yes "),
];

/// LaTeX commands and what they show.
#[rustfmt::skip]
const COMMANDS: &[(&str, &str)] = &[
    ("boxed fbox", " answer: "), ("times", "×"), ("cdot", "·"), ("approx simeq sim", "≈"),
    ("circ degree textdegree", "°"), ("celsius", "°C"), ("AA angstrom", "Å"), ("mu", "µ"),
    ("alpha", "α"), ("beta", "β"), ("gamma", "γ"), ("rho", "ρ"), ("Delta", "Δ"), ("pm", "±"),
    ("le leq", "≤"), ("ge geq", "≥"), ("lt", "<"), ("gt", ">"), ("ne neq", "≠"), ("div", "/"),
    ("to rightarrow Rightarrow implies rightleftharpoons", "→"), ("quad qquad", " "),
    ("log", "log"), ("sqrt", "√"), ("pi", "π"), ("therefore", "therefore"),
    ("text textbf textit textrm mathrm mathbf mathit mathsf boldsymbol operatorname ce pu rm bf \
      left right displaystyle frac dfrac tfrac bar overline mathring", ""),
];

const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻";

#[derive(Default)]
pub struct Plain {
    pub text: String,
    /// For each byte of `text`, the bytes of the reply that it came from.
    origins: Vec<Range<usize>>,
    /// For each byte of `text`, whether it was set in bold.
    pub bold: Vec<bool>,
}

impl Plain {
    pub fn of(reply: &str, part: Range<usize>) -> Self {
        let mut plain = Self::default();
        let mut at = part.start;
        let mut bold = false;
        let mut buffer = [0; 4];
        while let Some(c) = reply[at..part.end].chars().next() {
            let rest = &reply[at..part.end];
            let last = reply[..at].chars().next_back();
            let (length, shown) = if is_ordinary(rest) {
                (1, &rest[..1])
            } else if let Some(length) = bold_marker(rest) {
                bold = !bold;
                (length, "")
            } else if let Some(length) = fence(rest) {
                (length, "")
            } else if let Some(length) = spaced_minus(&plain.text, last, rest) {
                (length, "-")
            } else if let Some(found) = spelling(rest).or_else(|| latex(rest, last)) {
                found
            } else if let Some(index) = SUPERSCRIPTS.chars().position(|raised| raised == c) {
                let first = !last.is_some_and(|last| SUPERSCRIPTS.contains(last));
                plain.push(if first { "^" } else { "" }, at..at + c.len_utf8(), bold);
                (c.len_utf8(), &"0123456789+-"[index..=index])
            } else {
                let next = rest[c.len_utf8()..].chars().next();
                let shown = character(last, c, next).map_or("", |c| &*c.encode_utf8(&mut buffer));
                (c.len_utf8(), shown)
            };

            bold &= c != '\n';
            plain.push(shown, at..at + length, bold);
            at += length;
        }
        plain
    }

    fn push(&mut self, shown: &str, origin: Range<usize>, bold: bool) {
        self.text.push_str(shown);
        self.origins.resize(self.text.len(), origin);
        self.bold.resize(self.text.len(), bold);
    }

    /// The bytes of the reply behind some bytes, at least one, of the text.
    pub fn origin(&self, bytes: Range<usize>) -> Range<usize> {
        self.origins[bytes.start].start..self.origins[bytes.end - 1].end
    }
}

/// The text as the reader sees it, without Markdown, LaTeX and typography.
pub fn plain_text(text: &str) -> String {
    Plain::of(text, 0..text.len()).text
}

/// Most characters start no spelling and stand for themselves.
fn is_ordinary(rest: &str) -> bool {
    rest.starts_with(|c: char| c == ' ' || c.is_ascii_alphanumeric())
        && !["can", "Can", "n'", "n’"].iter().any(|start| rest.starts_with(start))
}

fn bold_marker(rest: &str) -> Option<usize> {
    let markers = ["**", "__", "<b>", "</b>", "<strong>", "</strong>"];
    markers.into_iter().find(|marker| rest.starts_with(marker)).map(str::len)
}

/// The opening of a block of code, with the name of its language.
fn fence(rest: &str) -> Option<usize> {
    let language = rest.strip_prefix("```")?;
    let length = language.bytes().take_while(u8::is_ascii_lowercase).count();
    language[length..].starts_with(['\n', '\r']).then_some(3 + length)
}

/// A minus sign that stands apart from its number, unlike a dash, a bullet or a difference.
fn spaced_minus(before: &str, last: Option<char>, rest: &str) -> Option<usize> {
    let number = rest.strip_prefix(['-', '−', '–'])?;
    let number = number.strip_prefix(' ').or(number.strip_prefix("\\,"))?;
    let before = before.trim_end_matches(' ');
    let leads = [":", "=", "≈", "(", " is", " at", " of", " to", "about", "around", "ly"];
    let is_led_to = leads.iter().any(|lead| before.ends_with(lead));
    let is_all = before.is_empty() && !number.trim_end().contains('\n');
    let is_set_as_sign = (rest.starts_with('−') || last == Some('$'))
        && !before.ends_with(|c: char| c.is_ascii_digit() || c == ')');
    (number.starts_with(|c: char| c.is_ascii_digit()) && (is_led_to || is_all || is_set_as_sign))
        .then_some(rest.len() - number.len())
}

fn spelling(rest: &str) -> Option<(usize, &'static str)> {
    // The first byte rules out nearly all, more cheaply than a whole comparison.
    let first = rest.as_bytes()[0];
    let fits = |spelled: &&&str| spelled.as_bytes()[0] == first && rest.starts_with(**spelled);
    SPELLINGS.iter().find_map(|(all, shown)| Some((all.iter().find(fits)?.len(), *shown)))
}

/// An unknown command stays, because a backslash is also a bond in SMILES.
fn latex(rest: &str, last: Option<char>) -> Option<(usize, &'static str)> {
    let after = rest.strip_prefix('\\')?;
    let in_smiles = last.is_some_and(|c| c.is_alphanumeric() || c == ')');
    if after.starts_with(['(', ')', ']']) || (after.starts_with('[') && !in_smiles) {
        return Some((2, ""));
    }
    let name = &after[..after.bytes().take_while(u8::is_ascii_alphabetic).count()];
    // One digit needs no braces: `\frac34`.
    if name.ends_with("frac")
        && let Some(&digit @ b'0'..=b'9') = after.as_bytes().get(name.len())
    {
        let numerator = "0/1/2/3/4/5/6/7/8/9/".split_inclusive('/').nth((digit - b'0').into());
        return Some((2 + name.len(), numerator?));
    }

    let known = COMMANDS.iter().find(|(names, _)| is_among(names, name));
    let is_bond = name == "n" && in_smiles && after.get(2..3) == Some("c");
    match known {
        Some((_, shown)) => Some((1 + name.len(), shown)),
        None if name.starts_with('n') && !is_bond => Some((2, "\n")),
        None if after.starts_with(['\\', '%', '"', '_', '#']) => Some((1, "")),
        None => None,
    }
}

fn character(last: Option<char>, c: char, next: Option<char>) -> Option<char> {
    let both = |test: fn(char) -> bool| last.is_some_and(test) && next.is_some_and(test);
    let shifted = |from: char, to: char| char::from_u32(c as u32 - from as u32 + to as u32);

    match c {
        '$' | '`' | '{' | '}' | '\r' | '\u{200b}' | '\u{feff}' | '\u{fe0f}' => None,
        '*' if both(|c| c.is_ascii_digit()) || both(|c| c == ' ') => Some('×'),
        '*' if next == Some(' ') && last.is_none_or(|c| c == '\n') => Some('-'),
        // In SMILES it stands for any atom.
        '*' if matches!(last, Some('"' | '[' | '(')) => Some(c),
        '*' => None,
        '~' if next.is_some_and(|c| "\\^°℃".contains(c) || c.is_alphabetic()) => Some(' '),
        '_' if next.is_some_and(|c| c == '{' || c == '\\' || c.is_ascii_digit()) => None,
        '−' | '–' | '‐' | '‑' | '‒' | '•' => Some('-'),
        '—' if both(|c| c.is_ascii_digit()) => Some('-'),
        '’' | '‘' => Some('\''),
        '“' | '”' | '«' | '»' | '「' | '」' => Some('"'),
        '⇌' | '⟶' | '↔' | '⇒' => Some('→'),
        'μ' => Some('µ'),
        'º' | '˚' => Some('°'),
        '。' => Some('\n'),
        '、' => Some(','),
        '₀'..='₉' => shifted('₀', '0'),
        '！'..='～' => shifted('！', '!'),
        c if c != '\n' && c.is_whitespace() => Some(' '),
        c => Some(c),
    }
}

//! Common LaTeX as Unicode text. A command that is not known stays as written.

use super::mask::Formula;
use super::symbols::{self, BAR, Command, Script};

/// Groups within more groups than this stay as written, which bounds the stack.
const DEEPEST: usize = 24;

/// A character to show.
#[derive(Clone, Copy)]
pub struct Glyph {
    pub character: char,
    /// The byte of the source that it comes from.
    pub at: usize,
    pub is_bold: bool,
}

pub fn typeset(source: &str, formula: &Formula) -> Vec<Glyph> {
    let mut reader = Reader {
        source: &source[..formula.inner.end],
        at: formula.inner.start,
        depth: 0,
        environments: 0,
    };
    let mut text = Text::default();
    while !reader.rest().is_empty() {
        reader.item(&mut text);
    }

    let text = text.trimmed();
    match formula.script {
        Some(script) => text.scripted(script, formula.whole.start).glyphs,
        None => text.glyphs,
    }
}

#[derive(Default)]
struct Text {
    glyphs: Vec<Glyph>,
}

impl Text {
    fn push(&mut self, text: &str, at: usize) {
        self.extend(text.chars().map(|character| Glyph { character, at, is_bold: false }));
    }

    /// Spaces do not pile up.
    fn extend(&mut self, glyphs: impl IntoIterator<Item = Glyph>) {
        for glyph in glyphs {
            if glyph.character != ' ' || !self.ends_with(char::is_whitespace) {
                self.glyphs.push(glyph);
            }
        }
    }

    fn ends_with(&self, test: impl Fn(char) -> bool) -> bool {
        self.glyphs.last().is_some_and(|glyph| test(glyph.character))
    }

    fn string(&self) -> String {
        self.glyphs.iter().map(|glyph| glyph.character).collect()
    }

    fn trimmed(mut self) -> Self {
        while self.ends_with(char::is_whitespace) {
            self.glyphs.pop();
        }
        let glyphs = self.glyphs.into_iter().skip_while(|glyph| glyph.character.is_whitespace());
        Self { glyphs: glyphs.collect() }
    }

    fn bracketed_if(self, is_needed: bool) -> Self {
        if !is_needed || self.glyphs.is_empty() {
            return self;
        }
        let open = Glyph { character: '(', ..self.glyphs[0] };
        let close = Glyph { character: ')', ..self.glyphs[self.glyphs.len() - 1] };
        Self { glyphs: [vec![open], self.glyphs, vec![close]].concat() }
    }

    /// Whether it is one number or one symbol, with any scripts, and so needs no brackets.
    fn is_single(&self) -> bool {
        let text = self.string();
        let base = text.trim_end_matches(|c: char| !c.is_ascii() && !c.is_alphabetic());
        let is_number = base.chars().all(|c| c.is_ascii_digit() || c == '.');
        let is_unit = matches!(base, "mol" | "cm" | "mL" | "kg");
        is_number || is_unit || base.chars().count() == 1
    }

    /// `x²` where there are such characters, and otherwise `k_B` or `e^(-x)`.
    fn scripted(self, script: Script, at: usize) -> Self {
        let moved =
            |glyph: &Glyph| Some(Glyph { character: script.of(glyph.character)?, ..*glyph });
        if let Some(glyphs) = self.glyphs.iter().map(moved).collect() {
            return Self { glyphs };
        }

        let is_name = script == Script::Sub && self.string().chars().all(char::is_alphabetic);
        let needs_brackets = self.glyphs.len() > 1 && !is_name;
        let mut text = Self::default();
        text.push(&script.sign().to_string(), at);
        text.extend(self.bracketed_if(needs_brackets).glyphs);
        text
    }

    /// mhchem's counts and arrows. A word with a lone 1 is a SMILES, whose digits close rings.
    fn chemical(mut self) -> Self {
        for word in self.glyphs.split_mut(|glyph| glyph.character == ' ') {
            let text: String = word.iter().map(|glyph| glyph.character).collect();
            let has_ring = text.split(|c: char| !c.is_ascii_digit()).any(|number| number == "1");
            // The 3 of `Fe3+` and of `NO3-` cannot be told apart.
            if has_ring || text.contains(['+', '-', '.', '@']) {
                continue;
            }
            let mut is_count = false;
            for glyph in word {
                match Script::Sub.of(glyph.character) {
                    Some(lowered) if is_count && glyph.character.is_ascii_digit() => {
                        glyph.character = lowered;
                    }
                    _ => {
                        is_count = glyph.character.is_alphabetic() || ")]".contains(glyph.character)
                    }
                }
            }
        }
        self
    }
}

struct Reader<'a> {
    /// Up to the formula's end.
    source: &'a str,
    at: usize,
    depth: usize,
    /// How many `\begin`s are open. Within one, `&` only aligns.
    environments: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        if is_next {
            self.at += text.len();
        }
        is_next
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.len() - rest.trim_start_matches(test).len()];
        self.at += taken.len();
        taken
    }

    /// Reads one character, group or command.
    fn item(&mut self, text: &mut Text) {
        let at = self.at;
        for (written, arrow) in [(" -> ", " → "), (" <=> ", " ⇌ ")] {
            if self.eat(written) {
                return text.push(arrow, at);
            }
        }
        let Some(character) = self.rest().chars().next() else { return };
        self.at += character.len_utf8();

        self.depth += 1;
        match character {
            _ if self.depth > DEEPEST => text.push(&self.source[at..self.at], at),
            '\\' => self.command(text, at),
            '{' => text.extend(self.until("}").glyphs),
            '^' => self.script(Script::Super, text, at),
            '_' => self.script(Script::Sub, text, at),
            '&' if self.environments > 0 => text.push(" ", at),
            '~' if text.ends_with(|c| !c.is_whitespace()) => text.push(" ", at),
            _ if character.is_whitespace() => text.push(" ", at),
            _ => text.push(&self.source[at..self.at], at),
        }
        self.depth -= 1;
    }

    fn until(&mut self, closer: &str) -> Text {
        let mut text = Text::default();
        while !self.rest().is_empty() && !self.eat(closer) {
            self.item(&mut text);
        }
        text
    }

    fn argument(&mut self) -> Text {
        self.take_while(char::is_whitespace);
        let mut text = Text::default();
        self.item(&mut text);
        text
    }

    /// Without braces LaTeX takes one character, but who writes `10^-19` means the whole number.
    fn script(&mut self, script: Script, text: &mut Text, at: usize) {
        let start = self.at;
        let is_signed = self.eat("-");
        let digits = self.take_while(|c| c.is_ascii_digit());
        let has_decimals = matches!(self.rest().as_bytes(), [b'.', b'0'..=b'9', ..]);
        if has_decimals {
            self.eat(".");
            self.take_while(|c| c.is_ascii_digit());
        }
        let is_charge = script == Script::Super
            && matches!(self.rest().as_bytes(), [b'+' | b'-'] | [b'+' | b'-', b' ' | b'}', ..]);
        if is_charge && !digits.is_empty() {
            self.at += 1;
        }

        let mut argument = Text::default();
        if is_signed || self.at > start {
            argument.push(&self.source[start..self.at], start);
        } else {
            argument = self.argument().trimmed();
        }
        text.extend(argument.scripted(script, at).glyphs);
    }

    fn command(&mut self, text: &mut Text, at: usize) {
        let name = self.take_while(|c| c.is_ascii_alphabetic());
        if name.is_empty() {
            return self.escape(text, at);
        }
        let Some(command) = symbols::command(name) else { return self.unknown(text, at) };

        match command {
            Command::Symbol(symbol) => self.symbol(symbol, text, at),
            Command::Operator(operator) => text.push(&format!(" {operator} "), at),
            Command::Function => {
                text.push(if text.ends_with(char::is_alphanumeric) { " " } else { "" }, at);
                text.push(name, at);
                text.push(if self.rest().starts_with(['\\', '{']) { " " } else { "" }, at);
            }
            Command::Font => text.extend(self.argument().glyphs),
            Command::Bold => {
                let glyphs = self.argument().glyphs.into_iter();
                text.extend(glyphs.map(|glyph| Glyph { is_bold: true, ..glyph }));
            }
            Command::Size => {
                self.eat(".");
            }
            Command::Space => text.push(" ", at),
            Command::Fraction => self.fraction(text, at),
            Command::Root => self.root(text, at),
            Command::Accent(accent) => self.accent(accent, text, at),
            Command::Script(script) => text.extend(self.argument().scripted(script, at).glyphs),
            Command::Chemical => text.extend(self.argument().chemical().glyphs),
            Command::Begin => {
                // An array's second argument aligns its columns.
                if self.argument().string() == "array" {
                    self.argument();
                }
                self.environments += 1;
            }
            Command::End => {
                self.argument();
                self.environments = self.environments.saturating_sub(1);
            }
        }
    }

    /// A backslash before anything but a letter. Where it escapes nothing it is a SMILES bond.
    fn escape(&mut self, text: &mut Text, at: usize) {
        let is_line_break = self.environments > 0 || self.rest().starts_with("\\ ");
        let shown = match self.rest().as_bytes() {
            [b'\\', ..] if is_line_break => "\n",
            [b'\\', b'\n', ..] => "\n",
            [b',' | b';' | b':' | b' ' | b'\n', ..] => " ",
            [b'!', ..] => "",
            [b'{' | b'}' | b'%' | b'#' | b'$' | b'&' | b'_' | b'|', ..] => &self.rest()[..1],
            _ => return text.push("\\", at),
        };
        self.at += 1;
        text.push(shown, at);
    }

    fn unknown(&mut self, text: &mut Text, at: usize) {
        text.push(&self.source[at..self.at], at);
        while self.eat("{") {
            text.push("{", self.at - 1);
            text.extend(self.until("}").glyphs);
            text.push("}", self.at - 1);
        }
    }

    /// The space that ends a command's name is dropped from `\Delta H` and `\mu m`.
    fn symbol(&mut self, symbol: &str, text: &mut Text, at: usize) {
        let is_prefix = "Δδμ∂∇°".contains(symbol);
        let is_tight_dot = symbol == "·" && !text.ends_with(char::is_whitespace);
        text.push(symbol, at);

        let next = self.rest().trim_start_matches(' ');
        let is_letter_next = next.starts_with(char::is_alphabetic)
            || next.starts_with("\\text")
            || next.starts_with("\\math");
        if is_tight_dot || (is_prefix && is_letter_next) {
            self.take_while(|c| c == ' ');
        }
    }

    /// `a/b`, with the brackets and spaces that keep its value.
    fn fraction(&mut self, text: &mut Text, at: usize) {
        let above = self.argument().trimmed();
        let below = self.argument().trimmed();
        let is_sum = above.string().chars().skip(1).any(|c| " +-−/".contains(c));
        let is_product = !below.is_single();

        let mut fraction = above.bracketed_if(is_sum);
        fraction.push("/", fraction.glyphs.last().map_or(at, |glyph| glyph.at));
        fraction.extend(below.bracketed_if(is_product).glyphs);

        let is_divisor = text.string().trim_end().ends_with(['/', '÷']);
        let is_operand = is_divisor || self.rest().starts_with('^');
        if text.ends_with(char::is_alphanumeric) {
            text.push(" ", at);
        }
        text.extend(fraction.bracketed_if(is_operand).glyphs);
        let is_factor_next =
            self.rest().starts_with(|c: char| c.is_alphanumeric() || "(\\".contains(c));
        if is_factor_next && !self.rest().starts_with("\\right") {
            text.push(" ", at);
        }
    }

    fn root(&mut self, text: &mut Text, at: usize) {
        if self.eat("[") {
            text.push(" ", at);
            text.extend(self.until("]").scripted(Script::Super, at).glyphs);
        }
        let radicand = self.argument().trimmed();
        let is_followed = self.rest().starts_with(char::is_alphanumeric);
        let needs_brackets = is_followed || !radicand.is_single();
        text.push("√", at);
        text.extend(radicand.bracketed_if(needs_brackets).glyphs);
    }

    /// A bar over a space group's digit is written as in `Fm-3m`.
    fn accent(&mut self, accent: char, text: &mut Text, at: usize) {
        let argument = self.argument();
        let is_axis = argument.glyphs.len() == 1 && argument.ends_with(|c| c.is_ascii_digit());
        if accent == BAR && is_axis && !text.ends_with(|c| c == '.') {
            text.push("-", at);
            return text.extend(argument.glyphs);
        }
        for glyph in argument.glyphs {
            text.extend([glyph]);
            if glyph.character.is_alphanumeric() {
                text.extend([Glyph { character: accent, ..glyph }]);
            }
        }
    }
}

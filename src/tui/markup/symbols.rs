//! What LaTeX's commands stand for.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Each name, then its character.
const SYMBOLS: &str = "\
    alpha α beta β gamma γ delta δ epsilon ε varepsilon ε zeta ζ eta η theta θ vartheta θ \
    iota ι kappa κ lambda λ mu μ nu ν xi ξ pi π rho ρ sigma σ tau τ upsilon υ phi φ varphi φ \
    chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Phi Φ Psi Ψ Omega Ω \
    AA Å angstrom Å circ ° degree ° textdegree ° ominus ⊖ dagger † ddagger ‡ prime ′ hbar ħ \
    ell ℓ infty ∞ partial ∂ nabla ∇ sum Σ prod Π int ∫ cdot · bullet • ast * ldots … cdots … \
    dots … angle ∠ perp ⊥ parallel ∥ langle ⟨ rangle ⟩ lvert | rvert | vert | uparrow ↑ \
    downarrow ↓ checkmark ✓ sim ~ pm ± mp ∓";
/// The same, for those with a space on either side.
const OPERATORS: &str = "\
    times × div ÷ approx ≈ simeq ≈ cong ≅ equiv ≡ propto ∝ ne ≠ neq ≠ le ≤ leq ≤ ge ≥ geq ≥ \
    lt < gt > ll ≪ gg ≫ lesssim ≲ gtrsim ≳ in ∈ mid | to → rightarrow → longrightarrow → \
    leftarrow ← leftrightarrow ↔ rightleftharpoons ⇌ Rightarrow ⇒ Longrightarrow ⇒ implies ⇒ \
    Leftrightarrow ⇔ iff ⇔ therefore ∴";
const FUNCTIONS: &str = "log ln lg exp sin cos tan sinh cosh tanh arcsin arccos arctan min max lim";
const FONTS: &str = "text textrm textit texttt textsf textnormal mathrm mathit mathsf mathtt mathcal mathbb \
    operatorname mbox emph underline pu";
const BOLD_FONTS: &str = "boxed fbox textbf mathbf boldsymbol bm";
const SIZES: &str = "left right big Big bigl bigr Bigl Bigr displaystyle textstyle limits rm bf it";

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Symbol(&'static str),
    Operator(&'static str),
    /// Its name is its text.
    Function,
    /// Only its argument shows.
    Font,
    Bold,
    /// Nothing shows.
    Size,
    Space,
    Fraction,
    Root,
    /// A combining character over its argument.
    Accent(char),
    Script(Script),
    /// mhchem's `\ce`.
    Chemical,
    Begin,
    End,
}

static COMMANDS: LazyLock<HashMap<&str, Command>> = LazyLock::new(|| {
    let mut commands = HashMap::new();
    for (names, command) in [
        (FUNCTIONS, Command::Function),
        (FONTS, Command::Font),
        (BOLD_FONTS, Command::Bold),
        (SIZES, Command::Size),
        ("quad qquad", Command::Space),
        ("frac dfrac tfrac", Command::Fraction),
        ("sqrt", Command::Root),
        ("bar overline", Command::Accent(BAR)),
        ("hat", Command::Accent('\u{302}')),
        ("tilde", Command::Accent('\u{303}')),
        ("dot", Command::Accent('\u{307}')),
        ("textsubscript", Command::Script(Script::Sub)),
        ("textsuperscript", Command::Script(Script::Super)),
        ("ce", Command::Chemical),
        ("begin", Command::Begin),
        ("end", Command::End),
    ] {
        commands.extend(names.split(' ').map(|name| (name, command)));
    }
    commands.extend(pairs(SYMBOLS).map(|(name, text)| (name, Command::Symbol(text))));
    commands.extend(pairs(OPERATORS).map(|(name, text)| (name, Command::Operator(text))));
    commands
});

pub const BAR: char = '\u{304}';

fn pairs(table: &str) -> impl Iterator<Item = (&str, &str)> {
    let words = table.split(' ');
    words.clone().step_by(2).zip(words.skip(1).step_by(2))
}

pub fn command(name: &str) -> Option<Command> {
    COMMANDS.get(name).copied()
}

pub fn is_command(name: &str) -> bool {
    COMMANDS.contains_key(name)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Script {
    Sub,
    Super,
}

impl Script {
    /// The character lowered or raised. Most letters are left out, since many fonts lack them.
    pub fn of(self, character: char) -> Option<char> {
        let (plain, moved) = match self {
            Self::Sub => ("0123456789+-−()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₍₎"),
            Self::Super => ("0123456789+-−()n°⊖†‡′*•", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾ⁿ°⊖†‡′*•"),
        };
        moved.chars().nth(plain.chars().position(|known| known == character)?)
    }

    /// What stands before a script that cannot be lowered or raised.
    pub fn sign(self) -> char {
        match self {
            Self::Sub => '_',
            Self::Super => '^',
        }
    }
}

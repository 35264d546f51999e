use proptest::prelude::*;
use ratatui::style::Modifier;
use ratatui::text::Line;
use unicode_normalization::UnicodeNormalization;

use super::{lay_out, render};
use crate::tui::widgets::PLAIN;

fn shown_at(source: &str, width: u16) -> String {
    let rows = lay_out(render(source, PLAIN, None), width);
    rows.iter().map(|row| row.to_string().trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

fn shown(source: &str) -> String {
    shown_at(source, 2000)
}

/// The text that has this look, when these words of the source were read.
fn styled(source: &str, read: &str, look: Modifier) -> String {
    let read = source.rfind(read).map(|at| at..at + read.len());
    let spans = lay_out(render(source, PLAIN, read), 200).into_iter().flat_map(|row| row.spans);
    spans.filter(|span| span.style.add_modifier.contains(look)).map(|span| span.content).collect()
}

#[test]
fn markdown_loses_its_signs_and_keeps_its_lines() {
    let source =
        "## Steps\n\n3. **Count** the *cis* `OH`\n3. Add\n   - more\n\n> so\n\nA\nB &deg;C";
    assert_eq!(shown(source), "Steps\n\n3. Count the cis OH\n3. Add\n   • more\n\n▏ so\n\nA\nB °C");
    assert_eq!(styled(source, "", Modifier::BOLD), "StepsCount");
    assert_eq!(styled(source, "", Modifier::ITALIC), "cis");
    assert_eq!(shown("```\n$a_1$ **b**\n\nc\n```\nd"), "$a_1$ **b**\n\nc\nd");
}

#[test]
fn latex_becomes_text_of_the_same_value() {
    for (source, expected) in [
        (r"$\boxed{-278.6}$ kJ mol$^{-1}$", "-278.6 kJ mol⁻¹"),
        (r"\boxed{4.2\times10^4} \text{ atm}", "4.2 × 10⁴ atm"),
        (r"\( \Delta G^\circ = 7\,\mu_B \)", "ΔG° = 7 μ_B"),
        ("So\n\\[\n\\rho = \\frac{m}{V}\n\\]\nthen", "So\nρ = m/V\nthen"),
        (r"$\frac{a+b}{RT}$, $2\frac{1}{2}mv^2$", "(a+b)/(RT), 2 1/2 mv²"),
        (r"$1/\frac{a}{b}$ and $\sqrt{2x}$", "1/(a/b) and √(2x)"),
        (r"$10^{-4.75}$, $10^-19$, $e^{-x}$", "10^(-4.75), 10⁻¹⁹, e^(-x)"),
        (r"$\mathrm{C_{13}H_{18}O_2}$ and CO\(_2\)", "C₁₃H₁₈O₂ and CO₂"),
        (r"$\ce{2H2 + O2 -> 2H2O}$, $\ce{SO4^2-}$", "2H₂ + O₂ → 2H₂O, SO₄²⁻"),
        (r"$Fm\bar{3}m$ at $25^\circ C$", "Fm-3m at 25°C"),
        (r"$$\begin{aligned} M &= 1 \\ &= 2 \end{aligned}$$", "M = 1\n= 2"),
        (r"$\unheard{x}{y}$, $ R $", r"\unheard{x}{y}, R"),
        ("H<sub>2</sub>O, 4 g cm^-3", "H₂O, 4 g cm⁻³"),
        (r"still \( \alpha = \text{stream", "still α = stream"),
    ] {
        assert_eq!(shown(source), expected);
    }
}

const STRUCTURES: [&str; 13] = [
    "C[C@H](N)C(=O)O",
    "[Na+].[O-][N+](=O)[O-]",
    r"C/C=C\C",
    r"C/C=C\[N+](=O)[O-]",
    r"F/C=C(\[2H])/C=C\1CCC\1",
    r"C/C=C\c1ccccc1",
    "*CC*",
    "*CC(*)c1ccccc1",
    "[*:1]CC([*:2])C",
    "*c1ccc(*)cc1",
    "N#CC#N",
    "[Rh]$[Rh].[Mo]$[Mo]",
    "CC(C)=O>>CC(C)O",
];

#[test]
fn structures_are_never_mangled() {
    let settings = [
        "@",
        "It is @.",
        "**@**",
        "**Answer: @**",
        "- @ or @",
        "`@`",
        r"\boxed{@}",
        r"\(\text{@}\)",
    ];
    for smiles in STRUCTURES {
        for setting in settings {
            let shown = shown(&setting.replace('@', smiles));
            assert_eq!(shown.matches(smiles).count(), setting.matches('@').count(), "{shown}");
            assert!(!shown.contains("**"), "{shown}");
        }
    }
    assert_eq!(shown(r"$\ce{C1CCCCC1}$"), "C1CCCCC1");
}

#[test]
fn what_only_looks_like_markup_stays() {
    for text in [
        "10*12 + 14*1 + 2*(3 + 4)*5 = x**2 + y**2",
        "n→π* and π→π*, *OH and OOH*, (2R*,3S*), Cp*Rh and Cp*Ir",
        "E_hull of P6_3/mmc, #194, MBOA5_HUMAN, (CH2)_n and (CF2)_m",
        "[Fe(CN)6](3-) and [Cu(NH3)4](OH)2",
        "[1]: a source",
        "<answer>4</answer>",
        "from $5 to $10, or ~5 to ~10",
        "# of donors: 3",
        "> 300 °C",
        "- 0.77",
        "+ 16.00",
        "4.",
        "10^-4.75 and Fe^3+",
        "| a | b |\n|---|---|\n| 1 | 2 | 3 |",
    ] {
        assert_eq!(shown(text), text);
    }
}

#[test]
fn no_digit_of_the_graders_replies_is_lost_or_moved() {
    let digits = |text: &str| text.nfkc().filter(char::is_ascii_digit).collect::<String>();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/replies");
    let mut checked = 0;
    for file in std::fs::read_dir(folder).unwrap() {
        for line in std::fs::read_to_string(file.unwrap().path()).unwrap().lines() {
            let case: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
            let Some(reply) = case["reply"].as_str() else { continue };
            assert_eq!(digits(&shown(reply)), digits(reply), "{reply}");
            checked += 1;
        }
    }
    assert!(checked > 1000, "{checked}");
}

#[test]
fn a_table_fits_its_width() {
    let table = "| Atom | Mass | Note |\n|---|--:|---|\n| C | 12.01 | in the ring and in both chains |\n| H | $1.0$ | |";
    let wrapped = "Atom   Mass  Note\n────  ─────  ─────────────────\n\
                   C     12.01  in the ring and\n             in both chains\nH       1.0";
    assert_eq!(shown_at(table, 30), wrapped);
    assert!(shown_at(table, 20).starts_with("• Atom: C\n  Mass: 12.01\n  Note: in the ring\n"));
}

#[test]
fn what_the_grader_read_is_marked_through_the_markup() {
    let marked = |source, read| styled(source, read, Modifier::UNDERLINED);
    assert_eq!(marked("Not 4.\n\n**Answer: 4** donors", "4"), "4");
    assert_eq!(marked(r"$x = \boxed{-2 \times 10^{3}}$ K", r"-2 \times 10^{3}"), "-2 × 10³");
    assert_eq!(marked("| a |\n|---|\n| é 5 |", "5"), "5");
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    for opener in ["{", "^", r"\frac", r"\sqrt[", r"\x{"] {
        assert!(shown(&format!("$${}z$$", opener.repeat(600))).contains('z'));
    }
}

fn markup() -> impl Strategy<Value = String> {
    let pieces = r"* ** _ ` ``` $ $$ \( \) \[ \] \ \\ { } ^ \frac \ce \bar \begin \end{ \text # > - 1. | |---| [ ] ( ) <sub> </sub> &amp; é 水 C 2 mol";
    let pieces: Vec<_> =
        pieces.split(' ').chain([" ", "  ", "\n", "\n\n", "\t", "\u{1b}", "\r", "\0"]).collect();
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_safe_rows_that_fit(source in markup(), width in 8..60u16, read in 0..40usize) {
        for row in lay_out(render(&source, PLAIN, Some(read..read + 3)), width) {
            prop_assert!(Line::width(&row) <= width.into(), "{row}");
            prop_assert!(!row.to_string().contains(char::is_control), "{row:?}");
        }
    }
}

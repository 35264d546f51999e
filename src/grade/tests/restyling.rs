//! Restyling a reply does not change what is read in it.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::values::own;
use super::{FIFTHS, rubric};
use crate::grade::grade;

/// `@` stands for the answer.
const SENTENCES: [&str; 7] = [
    "@",
    "Answer: @",
    "**Final answer:** @.",
    "It has 2 rings, and water boils at 100 °C.\n\n### Answer\n\n@",
    "I would say @.",
    "<think>Perhaps 7, or D.</think>\nThe answer is @",
    "Answer: @\n\nHmm, interesting.",
];

const WRAPPERS: [&str; 11] = [
    "@",
    "**@**",
    "*@*",
    "__@__",
    "`@`",
    "$@$",
    "\\(@\\)",
    "\\[ \\boxed{@} \\]",
    "$\\mathbf{@}$",
    "<b>@</b>",
    "<answer>@</answer>",
];

/// A sentence with its answer in some markup, and with its lines ended and spaced in some way.
fn styles() -> impl Strategy<Value = String> {
    let line_ends = select(&["\n", "\r\n", "  \n"][..]);
    let spaces = select(&[" ", "  ", "\u{a0}"][..]);
    (select(&SENTENCES[..]), select(&WRAPPERS[..]), line_ends, spaces).prop_map(
        |(sentence, wrapper, line_end, space)| {
            sentence.replace(' ', space).replace('\n', line_end).replace('@', wrapper)
        },
    )
}

fn read(task: &str, options: &str, reply: &str) -> Option<String> {
    grade(&rubric(task, "1", options), reply, false).extracted
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_temperature_is_read_whatever_its_markup_sign_and_unit(
        style in styles(),
        celsius in -250i32..400,
        minus in select(&["-", "−", "–", "‑", "− "][..]),
        gap in select(&["", " ", "\u{202f}", "\\,", "~"][..]),
        unit in select(&["°C", "℃", "^\\circ\\text{C}", "degrees Celsius", "K", "\\mathrm{K}"][..]),
    ) {
        let number = match unit.contains('K') {
            true => format!("{:.2}", f64::from(celsius) + 273.15),
            false => celsius.to_string().replace('-', minus),
        };
        let reply = style.replace('@', &format!("{number}{gap}{unit}"));
        prop_assert_eq!(read("melting_point", "null", &reply), Some(celsius.to_string()), "{}", reply);
    }

    #[test]
    fn a_density_is_read_in_any_equal_unit(
        style in styles(),
        kilograms in 100u32..9999,
        unit in select(&["g/cm3", "g/cm³", "g cm^{-3}", "g·cm⁻³", "g/mL", "kg/L", "\\text{g}/\\text{cm}^3", "kg/m³", "g/L"][..]),
    ) {
        let grams = (f64::from(kilograms) / 1000.0).to_string();
        let number = if matches!(unit, "kg/m³" | "g/L") { kilograms.to_string() } else { grams.clone() };
        let reply = style.replace('@', &format!("{number} {unit}"));
        prop_assert_eq!(read("density", "null", &reply), Some(grams), "{}", reply);
    }

    #[test]
    fn a_list_is_read_whatever_its_markup_and_separator(
        style in styles(),
        separator in select(&[", ", "; ", " and ", " / ", " + "][..]),
    ) {
        let reply = style.replace('@', &format!("pyruvate{separator}ATP"));
        prop_assert_eq!(read("product", "null", &reply), Some("pyruvate / ATP".into()), "{}", reply);
    }

    #[test]
    fn a_smiles_is_read_whatever_its_markup(
        style in styles(),
        smiles in select(&["CC(=O)O", "c1ccncc1", "C[C@H](N)C#N", "C/C=C\\C", "[Na+].[Cl-]"][..]),
    ) {
        let task = own("name = 'product'\nanswer = { kind = 'smiles' }", smiles);
        let reply = style.replace('@', smiles);
        prop_assert_eq!(grade(&task, &reply, false).score, Some(1.0), "{}", reply);
    }

    #[test]
    fn a_letter_class_or_formula_is_read_whatever_its_markup(
        style in styles(),
        (task, options, answer) in select(&[
            ("band_gap", FIFTHS, "A"),
            ("band_gap", FIFTHS, "C"),
            ("metallic", "null", "No"),
            ("ordering", "null", "Ferromagnetic"),
            ("molecular_formula", "null", "C9H8O4"),
        ][..]),
    ) {
        let reply = style.replace('@', answer);
        prop_assert_eq!(read(task, options, &reply), Some(answer.to_owned()), "{}", reply);
    }
}

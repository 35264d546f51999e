//! Spellings and conversions.

use proptest::prelude::*;

use super::Unit;
use crate::chem::tests::seeded;

fn convert(value: f64, from: &str, to: &str) -> Option<f64> {
    let unit = |text| Unit::parse(text).unwrap_or_else(|| panic!("{text:?} is no unit"));
    unit(from).convert(value, unit(to))
}

#[test]
fn every_spelling_is_the_same_unit() {
    let families = [
        "g/cm³|g/cm3|g /cm3|g / cm^3|g·cm^-3|g cm−3|g cm⁻³|g.cm-3|gcm-3|g/cm^{3}|g cm^{-3}|g/mL|\
         g/ml|g/cc|kg/L|kg/dm3|Mg/m3|g/cm-3|grams per cubic centimetre|g cm^(-3)|g*cm^-3",
        "°C|℃|º C|deg C|degC|degrees Celsius|Celsius|^°C|oC|C|degrees C|°c",
        "K|kelvin|Kelvins|°K|degrees Kelvin",
        "Å|\u{212b}|A\u{30a}|angstroms|Ångström|A",
        "Å³|Å^3|A3|cubic angstroms|angstroms cubed",
        "mg/L|mg/l|mg L-1|ppm|µg/mL|μg/ml|ug/mL|milligrams per liter|g/m3",
        "g/100 mL|g/100mL|g per 100 ml|g/dL|g/(100 mL)",
        "g/mol|g mol⁻¹|gmol-1|Da|daltons|amu|u|grams per mole|kg/kmol|g/mole",
        "µB/f.u.|μB/f.u|μ_B/f.u.|µ_{B}/fu|muB/f.u.|Bohr magnetons per formula unit|µB|uB",
        "eV/atom|eV per atom|eV atom-1|eV|electron volts",
        "°|degrees|deg",
        "mAh/g|mA h g-1|mA·h/g|Ah/kg",
        "J/(mol·K)|J/mol/K|J mol-1 K-1|J/mol·K|J/(mol K)",
    ];
    for family in families {
        let first = family.split('|').next().unwrap();
        for spelling in family.split('|') {
            assert_eq!(convert(7.0, spelling, first), Some(7.0), "{spelling}");
            let length = Unit::at_start(&format!("{spelling}, so")).map(|(_, length)| length);
            assert_eq!(length, Some(spelling.len()), "{spelling}");
        }
    }
}

#[test]
fn conversions_land_exactly_on_edges() {
    for (value, from, to, expected) in [
        (293.15, "K", "°C", 20.0),
        (273.15, "K", "°C", 0.0),
        (32.0, "°F", "°C", 0.0),
        (-40.0, "°F", "°C", -40.0),
        (100.0, "°C", "°F", 212.0),
        (1100.0, "kg/m³", "g/cm³", 1.1),
        (1300.0, "g/L", "g/cm³", 1.3),
        (0.1, "g/100 mL", "mg/L", 1000.0),
        (0.7, "nm", "Å", 7.0),
        (300.0, "pm", "Å", 3.0),
        (150.0, "meV/atom", "eV/atom", 0.15),
        (1.2, "kDa", "g/mol", 1200.0),
        (std::f64::consts::FRAC_PI_2, "radians", "°", 90.0),
        (1.0, "kcal/mol", "kJ/mol", 4.184),
        (760.0, "mmHg", "atm", 1.0),
        (90.0, "min", "h", 1.5),
        (250.0, "µM", "mmol/L", 0.25),
        (5.0, "MG/L", "mg/L", 5.0),
        (60.0, "1/min", "s-1", 1.0),
    ] {
        assert_eq!(convert(value, from, to), Some(expected), "{value} {from}");
    }
}

#[test]
fn different_quantities_do_not_convert() {
    for (from, to) in [
        ("g/mol", "g/cm3"),
        ("mM", "mm"),
        ("Å", "Å³"),
        ("kJ/mol", "eV/atom"),
        ("µB/cell", "µB/f.u."),
        ("mol/L", "mg/L"),
    ] {
        assert_eq!(convert(1.0, from, to), None, "{from}");
    }
}

#[test]
fn words_are_not_units() {
    for text in [
        "a good guess",
        "A good guess",
        "A) 5",
        "C) 7",
        "and",
        "in water",
        "as",
        "atoms",
        "Kind",
        "get",
        "Mg2+",
        "C2",
        "molar mass",
        "N and",
        "m's",
        "",
        "H",
        "donors",
        "at",
        "hydrogens",
    ] {
        assert_eq!(Unit::at_start(text), None, "{text}");
    }
}

#[test]
fn a_unit_ends_where_prose_goes_on() {
    for (text, unit) in [
        (" g/cm3 at 20 °C", " g/cm3"),
        ("°C-137 °C", "°C"),
        ("eV-2 eV", "eV"),
        ("mg/L-2 mg/L", "mg/L"),
        ("g of salt", "g"),
        ("K. Then", "K"),
        ("degrees for both", "degrees"),
        ("° Cubic", "°"),
        ("g/mol**", "g/mol"),
        ("eV per the table", "eV"),
    ] {
        assert_eq!(Unit::at_start(text).map(|(_, length)| &text[..length]), Some(unit));
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_unit_ends_on_a_character(text in "[gmcolLAKs123 /^·°³⁻µÅ℃(){}.\u{30a}-]{0,80}") {
        if let Some((unit, length)) = Unit::at_start(&text) {
            prop_assert!(length > 0 && text.is_char_boundary(length));
            prop_assert_eq!(unit.convert(2.5, unit), Some(2.5));
        }
    }
}

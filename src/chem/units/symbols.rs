//! The symbols and names that units are made of.

use std::collections::HashMap;
use std::f64::consts::PI;
use std::sync::LazyLock;

use super::{Basis, Dimension, Unit};
use crate::chem::tidy;

pub const NUMBER: Dimension = [0; 8];
pub const LENGTH: Dimension = [0, 1, 0, 0, 0, 0, 0, 0];
pub const AMOUNT: Dimension = [0, 0, 0, 1, 0, 0, 0, 0];
pub const TIME: Dimension = [0, 0, 1, 0, 0, 0, 0, 0];
const MASS: Dimension = [1, 0, 0, 0, 0, 0, 0, 0];
const CURRENT: Dimension = [0, 0, 0, 0, 1, 0, 0, 0];
const TEMPERATURE: Dimension = [0, 0, 0, 0, 0, 1, 0, 0];
const ANGLE: Dimension = [0, 0, 0, 0, 0, 0, 1, 0];
const MOMENT: Dimension = [0, 0, 0, 0, 0, 0, 0, 1];
const VOLUME: Dimension = [0, 3, 0, 0, 0, 0, 0, 0];
const DENSITY: Dimension = [1, -3, 0, 0, 0, 0, 0, 0];
const MOLAR_MASS: Dimension = [1, 0, 0, -1, 0, 0, 0, 0];
const MOLARITY: Dimension = [0, -3, 0, 1, 0, 0, 0, 0];
const ENERGY: Dimension = [1, 2, -2, 0, 0, 0, 0, 0];
const MOLAR_ENERGY: Dimension = [1, 2, -2, -1, 0, 0, 0, 0];
const PRESSURE: Dimension = [1, -1, -2, 0, 0, 0, 0, 0];
const VISCOSITY: Dimension = [1, -1, -1, 0, 0, 0, 0, 0];
const FREQUENCY: Dimension = [0, 0, -1, 0, 0, 0, 0, 0];
const FORCE: Dimension = [1, 1, -2, 0, 0, 0, 0, 0];
const POWER: Dimension = [1, 2, -3, 0, 0, 0, 0, 0];
const CHARGE: Dimension = [0, 0, 1, 0, 1, 0, 0, 0];
const VOLTAGE: Dimension = [1, 2, -3, 0, -1, 0, 0, 0];
const CONDUCTANCE: Dimension = [-1, -2, 3, 0, 2, 0, 0, 0];
const DIPOLE: Dimension = [0, 1, 1, 0, 1, 0, 0, 0];

/// An electronvolt for each particle, in J/mol.
const FARADAY: f64 = 96_485.332_123_31;

const PREFIXES: [(char, &str, f64); 10] = [
    ('G', "giga", 1e9),
    ('M', "mega", 1e6),
    ('k', "kilo", 1e3),
    ('h', "hecto", 1e2),
    ('d', "deci", 1e-1),
    ('c', "centi", 1e-2),
    ('m', "milli", 1e-3),
    ('µ', "micro", 1e-6),
    ('n', "nano", 1e-9),
    ('p', "pico", 1e-12),
];

/// Symbols, names in the singular, the prefixes that both take, size in SI units, and dimension.
/// Spellings are divided by `|`, and a space in one is optional.
const TABLE: &[(&str, &str, &str, f64, Dimension)] = &[
    ("g", "gram|gramme|gm", "kmµnp", 1e-3, MASS),
    // The crystallographer's unit. Any other `Mg` is a capitalised `mg`, or magnesium.
    ("Mg/m3|Mg/m^3|Mg m-3|Mg m^-3", "", "", 1e3, DENSITY),
    ("mcg", "", "", 1e-9, MASS),
    ("lb|lbs", "pound", "", 0.453_592_37, MASS),
    ("m", "meter|metre", "kdcmµnp", 1.0, LENGTH),
    ("", "micron", "", 1e-6, LENGTH),
    ("Å|A|AA|Ang", "angstrom|ångström|ångstrom|angström|angstroem", "", 1e-10, LENGTH),
    ("", "bohr", "", 5.291_772_109e-11, LENGTH),
    ("L|l", "liter|litre", "dcmµn", 1e-3, VOLUME),
    ("cc|ccm", "", "", 1e-6, VOLUME),
    ("s", "second|sec", "mµnp", 1.0, TIME),
    ("", "minute|min", "", 60.0, TIME),
    ("h", "hour|hr", "", 3600.0, TIME),
    ("d", "day", "", 86_400.0, TIME),
    ("", "week", "", 604_800.0, TIME),
    ("", "year|yr", "", 31_557_600.0, TIME),
    ("mol", "mole", "kmµnp", 1.0, AMOUNT),
    ("M", "molar", "mµnp", 1e3, MOLARITY),
    // As mass in a volume of water, the way that solubilities are quoted.
    ("ppm", "parts per million", "", 1e-3, DENSITY),
    ("ppb", "parts per billion", "", 1e-6, DENSITY),
    ("Da", "dalton", "Mk", 1e-3, MOLAR_MASS),
    ("amu|u|a.m.u.", "atomic mass unit", "", 1e-3, MOLAR_MASS),
    ("K|°K", "kelvin|degrees kelvin|degree kelvin|degrees k|deg k", "", 1.0, TEMPERATURE),
    ("°", "degree|deg", "", PI / 180.0, ANGLE),
    ("rad", "radian", "m", 1.0, ANGLE),
    ("eV|ev", "electron volt|electron-volt", "Mkm", FARADAY, MOLAR_ENERGY),
    ("Ha|Eh", "hartree", "", 27.211_386_245_988 * FARADAY, MOLAR_ENERGY),
    ("Ry", "rydberg", "", 13.605_693_122_994 * FARADAY, MOLAR_ENERGY),
    ("J", "joule", "Mkm", 1.0, ENERGY),
    ("cal", "calorie", "k", 4.184, ENERGY),
    ("W h", "watt hour|watt-hour", "km", 3600.0, ENERGY),
    ("W", "watt", "km", 1.0, POWER),
    ("N", "newton", "km", 1.0, FORCE),
    ("dyn", "dyne", "", 1e-5, FORCE),
    ("Pa", "pascal", "GMkhm", 1.0, PRESSURE),
    ("bar", "bar", "km", 1e5, PRESSURE),
    ("atm", "atmosphere", "", 101_325.0, PRESSURE),
    ("Torr", "torr", "m", 101_325.0 / 760.0, PRESSURE),
    ("mm Hg", "", "", 101_325.0 / 760.0, PRESSURE),
    ("psi", "", "", 6_894.757_293_168, PRESSURE),
    ("cP", "centipoise", "", 1e-3, VISCOSITY),
    ("Pa s", "", "m", 1.0, VISCOSITY),
    ("Hz", "hertz", "GMk", 1.0, FREQUENCY),
    ("mA", "milliampere", "", 1e-3, CURRENT),
    ("Ah|A h", "ampere hour|ampere-hour|amp hour|amp-hour", "m", 3600.0, CHARGE),
    ("V", "volt", "km", 1.0, VOLTAGE),
    ("S", "siemens", "mµ", 1.0, CONDUCTANCE),
    ("D", "debye", "", 3.335_640_952e-30, DIPOLE),
    ("µ B|uB|mu B|µb|BM|B.M.", "bohr magneton|bohr-magneton", "", 1.0, MOMENT),
    ("%", "per cent", "", 1e-2, NUMBER),
];

/// Letter, names, kelvins for a degree, and the degrees from absolute zero to the scale's zero.
const TEMPERATURE_SCALES: [(&str, &str, f64, f64); 2] =
    [("C", "celsius|centigrade", 1.0, 273.15), ("F", "fahrenheit", 5.0 / 9.0, 459.67)];

const BASES: [(&str, Basis); 3] = [
    ("atom|at.", Basis::Atom),
    ("f.u.|f.u|fu|formula unit|formula-unit|formula", Basis::FormulaUnit),
    ("unit cell|cell|u.c.", Basis::Cell),
];

/// One way to write a unit.
pub struct Spelling {
    pub text: Vec<char>,
    /// A name may have any letter case and a plural; a symbol may not.
    pub is_name: bool,
    pub unit: Unit,
}

/// The spellings that start with this character, in either case.
pub fn starting_with(first: char) -> &'static [Spelling] {
    static INDEX: LazyLock<HashMap<char, Vec<Spelling>>> = LazyLock::new(|| {
        let mut index = HashMap::<_, Vec<_>>::new();
        for spelling in spellings() {
            index.entry(lower(spelling.text[0])).or_default().push(spelling);
        }
        index
    });
    INDEX.get(&lower(first)).map_or(&[], Vec::as_slice)
}

pub fn lower(c: char) -> char {
    if c.is_ascii() { c.to_ascii_lowercase() } else { c.to_lowercase().next().unwrap_or(c) }
}

fn spellings() -> Vec<Spelling> {
    let mut all = Vec::new();
    let mut add = |prefix: &str, texts: &str, is_name: bool, unit: Unit| {
        for text in texts.split('|').filter(|text| !text.is_empty()) {
            all.push(Spelling {
                text: prefix.chars().chain(text.chars()).collect(),
                is_name,
                unit,
            });
        }
    };
    let unit = |scale, dimension| Unit { dimension, scale, offset: 0.0, basis: Basis::Unsaid };

    for &(symbols, names, prefixes, scale, dimension) in TABLE {
        add("", symbols, false, unit(scale, dimension));
        add("", names, true, unit(scale, dimension));
        for (letter, word, times) in
            PREFIXES.iter().filter(|(letter, ..)| prefixes.contains(*letter))
        {
            let scaled = unit(tidy(scale * times), dimension);
            add(&letter.to_string(), symbols, false, scaled);
            add(word, names, true, scaled);
            if *letter == 'µ' {
                add("u", symbols, false, scaled);
                add("µ ", symbols, false, scaled);
            }
        }
    }

    for (letter, names, scale, offset) in TEMPERATURE_SCALES {
        let scale = Unit { offset, ..unit(scale, TEMPERATURE) };
        add("", letter, false, scale);
        add("o", letter, false, scale);
        add("", names, true, scale);
        for degrees in ["° ", "deg ", "deg. ", "degree ", "degrees "] {
            add(degrees, &format!("{letter}|{names}"), true, scale);
        }
    }

    for (names, basis) in BASES {
        add("", names, true, Unit { basis, ..unit(1.0, NUMBER) });
    }
    all
}

//! Pictures at every size, and what they must show.

use unicode_width::UnicodeWidthStr;

use super::skeleton::Style;
use super::{Charset, Drawing, Ink, Subject};
use crate::chem::tests::{columns, lithium_cobalt_oxide, references};
use crate::chem::{Molecule, Smarts};

fn molecule(name: &str) -> Drawing {
    let reference = references().into_iter().find(|reference| reference.name == name).unwrap();
    Drawing::of(&columns(&[("smiles", &reference.smiles)])).unwrap()
}

fn enzyme(substrate: &str) -> Drawing {
    let values = [
        ("ec", "1.1.1.44"),
        ("substrate", substrate),
        ("product", "D-ribulose 5-phosphate/CO2/NADPH"),
        ("active_site", "S-129/K-184/His187/N-188/E-191"),
        ("amino_acids", "483"),
    ];
    Drawing::of(&columns(&values)).unwrap()
}

fn shown(drawing: &Drawing, width: u16, height: u16, charset: Charset) -> String {
    let rows = drawing.text(width, height, charset).into_iter();
    rows.map(|row| row.into_iter().map(|run| run.text).collect::<String>() + "\n").collect()
}

#[test]
fn every_picture_keeps_to_its_box_and_charset() {
    let crystal = Drawing::of(&lithium_cobalt_oxide()).unwrap();
    let hostile = enzyme("水水水\u{1b}[31m e\u{301}\n/α-D-glucose");
    for drawing in [molecule("paclitaxel"), molecule("sodium chloride"), crystal, hostile] {
        for width in [0, 1, 5, 12, 28, 61, u16::MAX] {
            for height in [0, 1, 3, 6, 10, 14] {
                let [braille, ascii] = [Charset::Braille, Charset::Ascii]
                    .map(|charset| shown(&drawing, width, height, charset));
                assert!(ascii.is_ascii(), "{ascii}");
                for text in [braille, ascii] {
                    assert!(text.lines().count() <= height.into(), "{text}");
                    assert!(text.lines().all(|line| line.width() <= width.into()), "{text}");
                    assert!(!text.chars().any(crate::text::is_unsafe));
                }
            }
        }
    }
}

#[test]
fn every_heteroatom_and_its_hydrogens_are_written() {
    for name in ["paclitaxel", "glucose", "caffeine", "sulfamethoxazole", "ATP", "water"] {
        let drawing = molecule(name);
        let Subject::Molecule(skeleton) = &drawing.0 else { panic!("{name} is no molecule") };
        let labels = skeleton.atoms.iter().filter_map(|atom| atom.label.as_ref());
        let wanted: String = labels.map(|l| format!("{}{}", l.symbol, l.hydrogens)).collect();
        for (width, height) in [(78, 21), (158, 42)] {
            let text = shown(&drawing, width, height, Charset::Braille);
            for letter in ['O', 'N', 'S', 'P', 'H'] {
                assert_eq!(text.matches(letter).count(), wanted.matches(letter).count(), "{text}");
            }
        }
    }
}

#[test]
fn every_reference_molecule_is_laid_out() {
    for reference in references() {
        assert!(
            Drawing::of(&columns(&[("smiles", &reference.smiles)])).is_some(),
            "{}",
            reference.name
        );
    }
}

#[test]
fn each_stereocentre_has_a_wedge() {
    let Subject::Molecule(skeleton) = molecule("paclitaxel").0 else { panic!("no molecule") };
    let wedges = skeleton.bonds.iter().filter(|b| matches!(b.style, Style::Wedge | Style::Hash));
    assert_eq!(wedges.count(), 11);
}

#[test]
fn multiple_bonds_show_in_ascii() {
    assert_eq!(shown(&molecule("aspirin"), 60, 20, Charset::Ascii).matches('=').count(), 5);
    assert!(shown(&molecule("acetonitrile"), 28, 10, Charset::Ascii).contains('#'));
}

#[test]
fn a_cell_states_its_lengths_and_angles() {
    let drawing = Drawing::of(&lithium_cobalt_oxide()).unwrap();
    let small = shown(&drawing, 28, 10, Charset::Braille);
    for text in [small, shown(&drawing, 78, 21, Charset::Braille), drawing.svg()] {
        assert!(
            ["2.8", "14.05", "Å", "γ", "120°"].iter().all(|part| text.contains(part)),
            "{text}"
        );
    }
    assert!(Drawing::of(&columns(&[("formula", "LiCoO2")])).is_none());
}

#[test]
fn an_enzyme_shows_its_reaction_and_site() {
    let drawing = enzyme("6-phospho-D-gluconate/NADP+");
    let small = shown(&drawing, 28, 10, Charset::Braille);
    for part in ["gluconate", "+ NADP+", "↓", "NADPH", "S129", "K184", "H187", "N188", "E191"] {
        assert!(small.contains(part), "{part}\n{small}");
    }
    let large = shown(&drawing, 78, 21, Charset::Braille);
    assert!(large.contains("His187") && large.contains("483 residues"), "{large}");
}

#[test]
fn names_stay_text_in_svg() {
    let svg = enzyme("<script>&\u{0}").svg();
    assert!(svg.contains("&lt;script&gt;&amp;"));
    assert!(resvg::usvg::roxmltree::Document::parse(&svg).is_ok());
}

#[test]
fn the_environment_chooses_the_charset() {
    for (variables, expected) in [
        (&[("LANG", "en_GB.UTF-8")][..], Charset::Braille),
        (&[], Charset::Braille),
        (&[("LANG", "en_GB.UTF-8"), ("LC_ALL", "C")], Charset::Ascii),
        (&[("LANG", "C.utf8"), ("TERM", "linux")], Charset::Ascii),
        (&[("CHEMPROMPT_ASCII", "1")], Charset::Ascii),
        (&[("CHEMPROMPT_ASCII", "0"), ("LANG", "C")], Charset::Braille),
    ] {
        let variables = columns(variables);
        assert_eq!(Charset::given(|name| variables.get(name).cloned()), expected, "{variables:?}");
    }
}

#[test]
fn a_pattern_marks_its_own_atoms_however_the_smiles_was_written() {
    let pattern = Smarts::parse("[Cl;$(Clc)]").unwrap();
    for smiles in ["OCCc1ccc(Cl)cc1CBr", "Clc1ccc(CCO)c(CBr)c1", "[H]OCCc1ccc(Cl)cc1CCl"] {
        let drawing = Drawing::of_molecule(&Molecule::parse(smiles).unwrap()).marked(&pattern);
        let runs = drawing.text(60, 20, Charset::Braille).into_iter().flatten();
        let marked: String =
            runs.filter(|run| run.ink == Ink::Marked).map(|run| run.text).collect();
        assert_eq!(marked.trim(), "Cl", "{smiles}");
    }
}

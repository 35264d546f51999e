//! Pictures at every size, and what they must show.

use unicode_width::UnicodeWidthStr;

use super::skeleton::{Skeleton, Style};
use super::{Charset, Drawing, Ink, Paper, Subject, difference, layout};
use crate::chem::tests::{columns, lithium_cobalt_oxide, references};
use crate::chem::{Molecule, Reaction, Site, Smarts, smiles_of_mol_block};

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

fn reaction(smiles: &str) -> Drawing {
    Drawing::of_reaction(&Reaction::parse(smiles).unwrap())
}

fn caesium_chloride() -> Drawing {
    let mut values = lithium_cobalt_oxide();
    values.extend(columns(&[
        ("lattice_c", "2.816"),
        ("angle_gamma", "90"),
        (Site::COLUMN, "Cs 0 1 -1; Cl 0.5 0.5 0.5"),
    ]));
    Drawing::of(&values).unwrap()
}

fn skeleton(smiles: &str) -> Skeleton {
    layout::of(&Molecule::parse(smiles).unwrap()).unwrap()
}

fn shown(drawing: &Drawing, width: u16, height: u16, charset: Charset) -> String {
    let rows = drawing.text(width, height, charset).into_iter();
    rows.map(|row| row.into_iter().map(|run| run.text).collect::<String>() + "\n").collect()
}

#[test]
fn every_picture_keeps_to_its_box_and_charset() {
    let crystal = Drawing::of(&lithium_cobalt_oxide()).unwrap();
    let hostile = enzyme("水水水\u{1b}[31m e\u{301}\n/α-D-glucose");
    for drawing in [
        molecule("paclitaxel"),
        molecule("sodium chloride"),
        crystal,
        hostile,
        caesium_chloride(),
        reaction("C=C.O>[Pd]>CCO"),
    ] {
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
        let Subject::Molecule(skeleton) = &drawing.subject else { panic!("{name} is no molecule") };
        let labels = skeleton.atoms.iter().filter_map(|atom| atom.label.as_ref());
        let wanted: String = labels.map(|l| format!("{}{}", l.symbol, l.hydrogens)).collect();
        for (width, height) in [(78, 21), (158, 42)] {
            let text = shown(&drawing, width, height, Charset::Braille).replace("(S)", "");
            for letter in ['O', 'N', 'S', 'P', 'H'] {
                assert_eq!(text.matches(letter).count(), wanted.matches(letter).count(), "{text}");
            }
        }
    }
}

#[test]
fn every_reference_molecule_is_laid_out() {
    for reference in references() {
        let molecule = Molecule::parse(&reference.smiles).unwrap();
        assert!(layout::of(&molecule).is_some(), "{}", reference.name);
    }
}

#[test]
fn each_stereocentre_has_a_wedge() {
    let Subject::Molecule(skeleton) = molecule("paclitaxel").subject else { panic!("no molecule") };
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
        assert_eq!(marked, "Cl", "{smiles}");
    }
}

/// The structure that a chemist would read from the places of the atoms and the wedges.
fn read_back(skeleton: &Skeleton) -> String {
    let (atoms, bonds) = (skeleton.atoms.len(), skeleton.bonds.len());
    let mut block = format!("\n\n\n{atoms:3}{bonds:3}  0  0  0  0  0  0  0  0999 V2000\n");
    for atom in &skeleton.atoms {
        let symbol = atom.label.as_ref().map_or("C", |label| &label.symbol);
        block += &format!("{:10.4}{:10.4}    0.0000 {symbol:3} 0  0\n", atom.at.x, -atom.at.y);
    }
    for bond in &skeleton.bonds {
        let (order, stereo) = match bond.style {
            Style::Double(_) => (2, 0),
            Style::Wedge => (1, 1),
            Style::Hash => (1, 6),
            _ => (1, 0),
        };
        block += &format!("{:3}{:3}{order:3}{stereo:3}\n", bond.atoms[0] + 1, bond.atoms[1] + 1);
    }
    smiles_of_mol_block(&(block + "M  END\n")).unwrap()
}

#[test]
fn wedges_and_letters_mean_the_stereoisomer_from_either_side() {
    let sorted = |letters: &mut dyn Iterator<Item = char>| {
        let mut letters: Vec<char> = letters.collect();
        letters.sort_unstable();
        letters
    };
    for reference in references().into_iter().filter(|one| one.smiles.contains('@')) {
        let drawn = skeleton(&reference.smiles);
        let letters = sorted(&mut drawn.atoms.iter().filter_map(|atom| atom.configuration));
        assert_eq!(letters, sorted(&mut reference.configurations.chars()), "{}", reference.name);

        let canonical = Molecule::parse(&reference.smiles).unwrap().canonical();
        assert_eq!(read_back(&drawn), canonical, "{}", reference.name);
        assert_eq!(read_back(&drawn.turned_over()), canonical, "{}", reference.name);
    }
}

#[test]
fn enantiomers_look_different_in_every_medium() {
    for (smiles, letter) in [("N[C@@H](C)C(=O)O", "(S)"), ("N[C@H](C)C(=O)O", "(R)")] {
        let drawing = Drawing::of_molecule(&Molecule::parse(smiles).unwrap());
        let [braille, ascii] =
            [Charset::Braille, Charset::Ascii].map(|charset| shown(&drawing, 60, 16, charset));
        for picture in [braille, ascii, drawing.svg()] {
            assert!(picture.contains(letter), "{picture}");
        }
    }
}

#[test]
fn a_molecule_without_room_gives_its_formula_and_groups() {
    let taxane = molecule("paclitaxel");
    let summary = taxane.summary_for(24, 7, Charset::Braille).unwrap();
    assert_eq!(summary[0], "C47H51NO14, 11 stereocentres");
    assert!(summary[1].contains("ester (4)"), "{summary:?}");

    assert_eq!(taxane.summary_for(42, 15, Charset::Braille), Some(summary));
    assert_eq!(taxane.summary_for(76, 20, Charset::Braille), None);
    assert_eq!(molecule("aspirin").summary_for(24, 7, Charset::Braille), None);
}

#[test]
fn a_reaction_has_its_arrow_between_its_sides() {
    let columns_apart =
        columns(&[("reactants", "CCBr.N"), ("reagent", "[Pd]"), ("product", "CCI")]);
    for values in [columns(&[("rxn", "CCBr.N>[Pd]>CCI")]), columns_apart] {
        let text = shown(&Drawing::of(&values).unwrap(), 120, 20, Charset::Ascii);
        let column = |part| text.lines().find_map(|line| line.find(part)).expect(part);
        let order = ["Br", "+", "N", "Pd", "->", "I"].map(column);
        assert!(order.is_sorted(), "{text}");
    }
}

#[test]
fn a_cell_shows_its_atoms_on_every_corner() {
    let text = shown(&caesium_chloride(), 78, 21, Charset::Braille);
    assert_eq!((text.matches("Cs").count(), text.matches("Cl").count()), (8, 1), "{text}");
    // Nine atoms, and a key of two elements.
    assert_eq!(caesium_chloride().svg().matches("<circle").count(), 9 + 2);

    assert_eq!(Site::of(&columns(&[(Site::COLUMN, "Cs 0 0 0; Cl 0.5 NaN 0.5")])), []);
}

#[test]
fn only_the_difference_from_the_truth_is_marked() {
    let marked = |skeleton: &Skeleton| {
        let atoms = skeleton.atoms.iter().filter(|atom| atom.is_marked);
        let mut symbols: Vec<_> =
            atoms.map(|atom| atom.label.as_ref().map_or("C", |label| &label.symbol)).collect();
        symbols.sort_unstable();
        symbols.concat()
    };
    for (answer, truth, expected) in [
        ("OCCc1ccc(Cl)cc1", "Brc1ccc(CCO)cc1", ["CCl", "BrC"]),
        ("CCCC(=O)OCc1ccccc1", "CCCC(=O)NCc1ccccc1", ["CCO", "CCN"]),
        ("N[C@@H](C)C(=O)O", "N[C@H](C)C(=O)O", ["C", "C"]),
        ("OC/C=C/CCN", "OC/C=C\\CCN", ["CC", "CC"]),
        ("OCCC=CCN", "OCCCCCN", ["CC", "CC"]),
        ("CC(CC=O)c1c[nH]c2ccccc12", "CC(CC=O)c1cn(C)c2ccccc12", ["N", "CN"]),
        ("CC(=O)[O-]", "CC(=O)O", ["O", "O"]),
    ] {
        let (mut said, mut true_one) = (skeleton(answer), skeleton(truth));
        difference::compare(&mut said, &mut true_one);
        assert_eq!([marked(&said), marked(&true_one)], expected, "{answer}");
    }

    let (mut ortho, mut para) = (skeleton("Cc1ccccc1O"), skeleton("Cc1ccc(O)cc1"));
    difference::compare(&mut ortho, &mut para);
    assert!((1..=5).contains(&marked(&ortho).len()), "{}", marked(&ortho));
}

#[test]
fn pixels_fill_the_paper_in_an_ink_that_shows_on_it() {
    // Naphthalene has no letters, so this needs no font.
    let drawing = Drawing::of_molecule(&Molecule::parse("c1ccc2ccccc2c1").unwrap());
    for shade in [0, 255] {
        let paper = Paper { width: 200, height: 120, row_height: 18, colour: [shade; 3] };
        let pixels = drawing.pixels(paper).unwrap();
        let inked = pixels.chunks(4).filter(|pixel| pixel[0].abs_diff(shade) > 128).count();

        assert_eq!((pixels.len(), pixels[0]), (200 * 120 * 4, shade));
        assert!((300..5000).contains(&inked), "{inked}");
    }
}

//! The `facts` command: what can be computed about a substance, and its picture.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use crossterm::style::{Color, Stylize};
use serde_json::{Map, Value};

use super::{Exit, Shared, out};
use crate::chem::picture::{Charset, Drawing, Ink, Run};
use crate::chem::{self, Cell, Molecule, Notation, Reaction};
use crate::dataset::{Dataset, Material};
use crate::error::{BadInput, bad_input};
use crate::file::{self, Mode};
use crate::text;

/// The name, label and unit of each fact, in the order that they are shown.
const FACTS: [(&str, &str, &str); 23] = [
    ("read_as", "Read as", ""),
    ("material", "Material", ""),
    ("smiles", "SMILES", ""),
    ("equation", "Equation", ""),
    ("formula", "Formula", ""),
    ("molecular_weight", "Molecular weight", " g/mol"),
    ("atom_counts", "Atoms", ""),
    ("hbond_donors", "H-bond donors", ""),
    ("hbond_acceptors", "H-bond acceptors", ""),
    ("logp", "logP (estimated)", ""),
    ("stereocentres", "Stereocentres", ""),
    ("rule_of_five_violations", "Rule-of-five violations", ""),
    ("functional_groups", "Functional groups", ""),
    ("rings", "Rings", ""),
    ("aromatic_rings", "Aromatic rings", ""),
    ("rotatable_bonds", "Rotatable bonds", ""),
    ("tpsa", "Polar surface (TPSA)", " Å²"),
    ("scaffold", "Scaffold", ""),
    ("electronegativities", "Electronegativities", ""),
    ("oxidation_states", "Likely oxidation states", ""),
    ("cell_volume", "Cell volume", " Å³"),
    ("density", "Density", " g/cm³"),
    ("ec_class", "EC class", ""),
];

#[derive(clap::Args)]
pub struct Args {
    /// A SMILES, a reaction SMILES, a formula, or the name of a material in the dataset
    text: String,
    /// How to read a text such as CO [default: as SMILES if it is one]
    #[arg(long = "as", value_name = "NOTATION")]
    notation: Option<ReadAs>,
    /// The unit cell in Å and degrees; without angles they are 90°
    #[arg(long, value_name = "A,B,C[,ALPHA,BETA,GAMMA]", allow_hyphen_values = true)]
    cell: Option<Cell>,
    /// Formula units in the cell, for the density
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    z: Option<u32>,
    /// Save the picture as SVG
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Save the picture as PNG
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// Draw with ASCII instead of braille
    #[arg(long)]
    ascii: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum ReadAs {
    Smiles,
    Formula,
    Material,
    Reaction,
}

impl ReadAs {
    fn notation(self) -> Option<&'static str> {
        match self {
            Self::Smiles => Some("SMILES"),
            Self::Formula => Some("formula"),
            Self::Reaction => Some("reaction SMILES"),
            Self::Material => None,
        }
    }
}

type Columns = BTreeMap<String, String>;

pub fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let (read_as, mut columns) = identify(&args, shared)?;
    add_cell(&args, &mut columns)?;

    let mut facts = chem::facts(&columns);
    if let Some(name) = columns.remove("material") {
        facts.insert("material".into(), name);
    }
    if read_as == ReadAs::Reaction {
        facts.extend(columns.remove_entry("equation"));
    }
    if let Some(Ok(molecule)) = columns.get("smiles").map(|smiles| Molecule::parse(smiles)) {
        facts.insert("smiles".into(), molecule.canonical());
    }

    let needs_drawing = !shared.json || args.svg.is_some() || args.png.is_some();
    let drawing = if needs_drawing { Drawing::of(&columns) } else { None };
    save(&args, drawing.as_ref())?;
    if shared.json {
        out::json(&as_json(&facts, read_as))?;
        return Ok(Exit::Done);
    }

    let charset = if args.ascii { Charset::Ascii } else { Charset::detect() };
    if let Some(noun) = read_as.notation() {
        facts.insert("read_as".into(), noun.into());
    }
    print_facts(&facts, charset)?;
    if let Some(drawing) = &drawing {
        print_picture(drawing, charset)?;
    }
    Ok(Exit::Done)
}

/// Adds the columns that `--cell` and `--z` give.
fn add_cell(args: &Args, columns: &mut Columns) -> Result<(), BadInput> {
    if let Some(cell) = args.cell {
        let values = cell.lengths.into_iter().chain(cell.angles);
        for (column, value) in Cell::COLUMNS.into_iter().zip(values) {
            columns.insert(column.into(), value.to_string());
        }
    }
    if let Some(z) = args.z {
        if Cell::of(columns).is_none() {
            return Err(bad_input!("--z needs a cell. Add --cell A,B,C."));
        }
        columns.insert("z".into(), z.to_string());
    }
    Ok(())
}

/// How the text was read, and the columns of what it stands for.
fn identify(args: &Args, shared: &Shared) -> Result<(ReadAs, Columns)> {
    let text = args.text.trim();
    let ambiguous = args.notation.is_none() && Notation::is_ambiguous(text);
    let notation = match args.notation {
        Some(ReadAs::Material) => return named(&*shared.dataset()?, text),
        Some(ReadAs::Reaction) => return reaction(text),
        None if Reaction::is_meant(text) => return reaction(text),
        Some(ReadAs::Smiles) => Notation::Smiles,
        Some(ReadAs::Formula) => Notation::Formula,
        None if ambiguous && args.cell.is_some() => Notation::Formula,
        None => Notation::of(text),
    };

    let reading = notation.check(text);
    if args.notation.is_none() && (notation != Notation::Smiles || reading.is_err()) {
        let dataset = shared.dataset()?;
        // A crystal goes by its formula, and has a cell to show.
        let is_name = materials(&dataset).any(|material| material.name == text);
        let is_word = notation == Notation::Formula
            && reading.as_ref().is_err_and(|error| error.at == 0 || is_plain_word(text));
        let known = dataset.domains.iter().any(|domain| !domain.named(text).is_empty());
        if is_word || (is_name && args.cell.is_none()) || (known && reading.is_err()) {
            return named(&dataset, text);
        }
    }

    reading.map_err(|error| BadInput(error.pointed(text, notation)))?;
    if ambiguous {
        let choice = match notation {
            Notation::Smiles => "SMILES. Add --as formula",
            Notation::Formula => "formula. Add --as smiles",
        };
        out::note(format!("{text} reads both ways and was read as {choice} for the other."));
    }
    let (read_as, column) = match notation {
        Notation::Smiles => (ReadAs::Smiles, "smiles"),
        Notation::Formula => (ReadAs::Formula, "formula"),
    };
    Ok((read_as, Columns::from([(column.to_owned(), text.to_owned())])))
}

fn reaction(text: &str) -> Result<(ReadAs, Columns)> {
    let read = Reaction::parse(text).map_err(|e| BadInput(e.pointed(text, Notation::Smiles)))?;
    let columns = [("reaction".into(), text.into()), ("equation".into(), read.equation())];
    Ok((ReadAs::Reaction, columns.into()))
}

fn is_plain_word(text: &str) -> bool {
    text.len() > 3 && text.chars().skip(1).all(|c| c.is_lowercase() || c == ' ')
}

fn materials(dataset: &Dataset) -> impl Iterator<Item = &Material> {
    dataset.domains.iter().flat_map(|domain| &domain.materials).map(|material| &**material)
}

fn named(dataset: &Dataset, name: &str) -> Result<(ReadAs, Columns)> {
    let mut found: Vec<_> = dataset.domains.iter().flat_map(|domain| domain.named(name)).collect();
    if let Some(exact) = found.iter().find(|material| material.name == name) {
        found = vec![exact];
    }

    let quoted = text::fit(name, 60);
    match found[..] {
        [material] => {
            let mut columns = material.values.clone();
            columns.insert("material".into(), material.name.clone());
            Ok((ReadAs::Material, columns))
        }
        [] => {
            let hint = text::did_you_mean(&quoted, materials(dataset).map(|m| m.name.as_str()));
            bail!(bad_input!(
                "\"{quoted}\" is no SMILES, formula or material of the dataset.{hint}"
            ))
        }
        _ => {
            let names: Vec<_> = found.iter().take(8).map(|m| format!("\"{}\"", m.name)).collect();
            let names = names.join(", ");
            bail!(bad_input!("\"{quoted}\" names several materials. Choose one: {names}."))
        }
    }
}

fn save(args: &Args, drawing: Option<&Drawing>) -> Result<()> {
    let drawing = || {
        drawing
            .ok_or_else(|| bad_input!("there is no picture to save. Give a SMILES, or add --cell."))
    };
    let write = |path: &Path, content: &[u8]| {
        file::write(path, content, Mode::Replace)?;
        out::note(format!("Saved {}", path.display()));
        anyhow::Ok(())
    };
    if let Some(path) = &args.svg {
        write(path, drawing()?.svg().as_bytes())?;
    }
    if let Some(path) = &args.png {
        write(path, &drawing()?.png()?)?;
    }
    Ok(())
}

/// `formula` and `molecular_weight` are always there, if only as null.
fn as_json(facts: &Columns, read_as: ReadAs) -> Map<String, Value> {
    let mut json = Map::from_iter([("read_as".to_owned(), serde_json::json!(read_as))]);
    for (name, ..) in FACTS {
        let value = match facts.get(name) {
            Some(value) if name == "material" => Value::from(value.as_str()),
            Some(value) => value.parse().map_or_else(|_| value.as_str().into(), Value::Number),
            None if matches!(name, "formula" | "molecular_weight") => Value::Null,
            None => continue,
        };
        json.insert(name.to_owned(), value);
    }
    json
}

fn print_facts(facts: &Columns, charset: Charset) -> std::io::Result<()> {
    let known =
        || FACTS.iter().filter_map(|(name, label, unit)| Some((label, facts.get(*name)?, unit)));
    let width = known().map(|(label, ..)| label.len()).max().unwrap_or_default();
    for (label, value, unit) in known() {
        let unit = match charset {
            Charset::Braille => (*unit).to_owned(),
            Charset::Ascii => unit.replace('Å', "A").replace('²', "^2").replace('³', "^3"),
        };
        let value = if charset == Charset::Ascii { &value.replace('→', "->") } else { value };
        out::line(format!("{label:width$}  {value}{unit}"))?;
    }
    Ok(())
}

pub(super) fn print_picture(drawing: &Drawing, charset: Charset) -> std::io::Result<()> {
    let is_terminal = std::io::stdout().is_terminal();
    let size = is_terminal.then(crossterm::terminal::size).and_then(Result::ok);
    let (width, height) = size.filter(|(width, _)| *width > 0).unwrap_or((80, 24));
    let coloured = is_terminal
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb");

    let rows = drawing.text(width.min(120), height.saturating_sub(12).clamp(21, 32), charset);
    out::line("")?;
    for row in rows.iter().skip_while(|row| row.is_empty()) {
        let show = |run: &Run| match colour(run.ink).filter(|_| coloured) {
            Some(colour) => run.text.as_str().with(colour).to_string(),
            None => run.text.clone(),
        };
        out::write_exact(&(row.iter().map(show).collect::<String>() + "\n"))?;
    }
    Ok(())
}

fn colour(ink: Ink) -> Option<Color> {
    match ink {
        Ink::Line | Ink::Label => None,
        Ink::Dim => Some(Color::DarkGrey),
        Ink::Oxygen => Some(Color::DarkRed),
        Ink::Nitrogen => Some(Color::Blue),
        Ink::Sulfur => Some(Color::DarkYellow),
        Ink::Marked => Some(Color::Yellow),
        Ink::Halogen => Some(Color::DarkGreen),
        Ink::Other => Some(Color::DarkMagenta),
    }
}

//! Crystals as CIF and POSCAR files state them.

use std::collections::HashMap;

use chematic::crystal::{PeriodicStructure, poscar};
use chematic::mol;

use super::guard::guarded;
use super::{Cell, Formula, Site, trimmed};

/// How many atoms of each element, in the order that the file names them.
type Content = Vec<(&'static str, f64)>;

/// One crystal structure.
#[derive(Debug, Clone, PartialEq)]
pub struct Crystal {
    /// The name of its block in a CIF file.
    pub block: Option<String>,
    pub formula: String,
    /// As written, which may be the primitive cell.
    pub cell: Cell,
    /// Formula units in the cell.
    pub z: Option<f64>,
    pub space_group: Option<u32>,
    pub space_group_symbol: Option<String>,
    /// All atoms of the cell, or none where the file does not give them all.
    pub sites: Vec<Site>,
}

impl Crystal {
    /// The structure in a POSCAR or CONTCAR file, which states no symmetry.
    pub fn of_poscar(text: &str) -> Result<Self, String> {
        let read = guarded(|| poscar::parse_poscar(text)).ok_or("it is not supported")?;
        let structure = read.map_err(|error| error.to_string())?.structure;

        let content = content(&structure);
        let z = common_factor(&content);
        let lattice = structure.lattice();
        Ok(Self {
            block: None,
            formula: formula(&content, z),
            cell: Cell { lengths: lattice.lengths(), angles: lattice.angles_degrees() },
            z: Some(z),
            space_group: None,
            space_group_symbol: None,
            sites: sites(&structure),
        })
    }

    /// The structure of each block of a CIF file that has a cell.
    pub fn of_cif(text: &str) -> Result<Vec<Self>, String> {
        let blocks = blocks(text);
        let with_cell = blocks.iter().filter(|block| block.item("_cell_length_a").is_some());
        let crystals: Vec<Self> = with_cell.map(Block::crystal).collect::<Result<_, _>>()?;
        if crystals.is_empty() {
            return Err("it states no cell (_cell_length_a)".into());
        }
        Ok(crystals)
    }
}

/// A `data_` block. The library reads its atoms, but does not tell its single items.
#[derive(Default)]
struct Block<'a> {
    name: &'a str,
    /// Without the free text between lines that start with a semicolon.
    text: String,
    items: HashMap<String, &'a str>,
}

fn blocks(text: &str) -> Vec<Block<'_>> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut in_free_text = false;
    let mut open_tag = None;
    for line in text.lines() {
        let is_fence = line.starts_with(';');
        in_free_text ^= is_fence;
        let line = match (is_fence, in_free_text) {
            (true, true) => "?",
            (false, false) => line.trim(),
            _ => continue,
        };

        if let Some(name) = line.strip_prefix("data_") {
            blocks.push(Block { name, ..Block::default() });
        }
        let Some(block) = blocks.last_mut() else { continue };
        block.text.extend([line, "\n"]);

        // A value may stand on the line after its tag.
        let tag_above = open_tag.take();
        let item = match line.split_once(char::is_whitespace) {
            _ if !line.starts_with('_') => tag_above.zip(Some(line)),
            None => {
                open_tag = Some(line);
                None
            }
            item => item,
        };
        if let Some((tag, value)) = item {
            block.items.insert(tag.to_lowercase(), value);
        }
    }
    blocks
}

impl Block<'_> {
    fn item(&self, tag: &str) -> Option<&str> {
        let value = self.items.get(tag)?.split(" #").next()?.trim().trim_matches(['\'', '"']);
        Some(value.trim()).filter(|value| !["", "?", "."].contains(value))
    }

    /// A number without its uncertainty: `4.212(3)` is 4.212.
    fn number(&self, tag: &str) -> Result<Option<f64>, String> {
        let Some(text) = self.item(tag) else { return Ok(None) };
        let number = text.split('(').next().and_then(|digits| digits.parse::<f64>().ok());
        let positive = number.filter(|number| number.is_finite() && *number > 0.0);
        positive.map(Some).ok_or_else(|| format!("{tag} is not a positive number"))
    }

    fn cell(&self) -> Result<Cell, String> {
        let length = |axis| {
            let tag = format!("_cell_length_{axis}");
            self.number(&tag)?.ok_or_else(|| format!("it lacks {tag}"))
        };
        // The CIF dictionary makes 90° the default.
        let angle = |name| self.number(&format!("_cell_angle_{name}")).map(|n| n.unwrap_or(90.0));

        let cell = Cell {
            lengths: [length("a")?, length("b")?, length("c")?],
            angles: [angle("alpha")?, angle("beta")?, angle("gamma")?],
        };
        cell.volume().map(|_| cell).ok_or_else(|| "no cell has its lengths and angles".into())
    }

    /// The atoms of the whole cell, if the block lists them or the operations that give them.
    fn structure(&self) -> Option<PeriodicStructure> {
        let read = guarded(|| mol::parse_cif_periodic_structure(&self.text))?.ok()?;
        read.symmetry.is_complete_cell().then_some(read.structure)
    }

    fn stated_formula(&self) -> Option<Content> {
        let text = self.item("_chemical_formula_sum")?;
        let mut stated: Content = Formula::parse(text).ok()?.counts().clone().into_iter().collect();
        let place = |symbol: &str| {
            text.split(' ')
                .position(|part| part.trim_matches(|c: char| !c.is_alphabetic()) == symbol)
        };
        stated.sort_by_key(|(symbol, _)| place(symbol));
        Some(stated)
    }

    fn formula_and_z(&self, content: Option<Content>) -> Result<(String, Option<f64>), String> {
        let stated_z = self.number("_cell_formula_units_z")?;
        let whole_cell = |content: &Content| {
            let z = stated_z.unwrap_or_else(|| common_factor(content));
            (formula(content, z), Some(z))
        };

        match (self.stated_formula(), content) {
            (Some(stated), Some(content)) => Ok(match multiple(&content, &stated) {
                // pymatgen and ASE write the content of the whole cell as the formula.
                Some(1.0) => whole_cell(&stated),
                counted => (formula(&stated, 1.0), stated_z.or(counted)),
            }),
            (Some(stated), None) => Ok((formula(&stated, 1.0), stated_z)),
            (None, Some(content)) => Ok(whole_cell(&content)),
            (None, None) => Err("it has neither a readable _chemical_formula_sum nor the atoms \
                                 and symmetry operations that give one"
                .into()),
        }
    }

    fn crystal(&self) -> Result<Crystal, String> {
        let cell = self.cell()?;
        let structure = self.structure();
        let (formula, z) = self.formula_and_z(structure.as_ref().map(content))?;

        let either = |tags: [&str; 2]| tags.into_iter().find_map(|tag| self.item(tag));
        let number = either(["_space_group_it_number", "_symmetry_int_tables_number"]);
        let symbol = either(["_space_group_name_h-m_alt", "_symmetry_space_group_name_h-m"]);
        // Programs export any structure as P 1. Only a refinement means it.
        let is_p1 = number == Some("1") || symbol.is_some_and(|own| own.replace(' ', "") == "P1");
        let is_meant = !is_p1 || self.items.keys().any(|tag| tag.starts_with("_refine"));

        Ok(Crystal {
            block: Some(self.name.to_owned()),
            formula,
            cell,
            z,
            space_group: number.filter(|_| is_meant).and_then(|number| number.parse().ok()),
            space_group_symbol: symbol.filter(|_| is_meant).map(str::to_owned),
            sites: structure.as_ref().map(sites).unwrap_or_default(),
        })
    }
}

/// A site that several elements share counts as the commonest of them.
fn sites(structure: &PeriodicStructure) -> Vec<Site> {
    let sites = structure.sites().iter().filter_map(|site| {
        let species = site.species.iter();
        let main = species.max_by(|a, b| a.occupancy.value().total_cmp(&b.occupancy.value()))?;
        Some(Site { element: main.element.symbol().to_owned(), at: site.fractional.0 })
    });
    sites.collect()
}

fn content(structure: &PeriodicStructure) -> Content {
    let mut content = Content::new();
    for species in structure.sites().iter().flat_map(|site| &site.species) {
        let symbol = species.element.symbol();
        match content.iter_mut().find(|(known, _)| *known == symbol) {
            Some((_, count)) => *count += species.occupancy.value(),
            None => content.push((symbol, species.occupancy.value())),
        }
    }
    content
}

/// The whole number that `number` is but for rounding.
fn whole(number: f64) -> Option<f64> {
    Some(number.round()).filter(|whole| *whole >= 1.0 && (number - whole).abs() < 0.02)
}

/// The greatest number that divides every count, or 1 where some site is partly filled.
fn common_factor(content: &Content) -> f64 {
    fn gcd(one: f64, other: f64) -> f64 {
        if other == 0.0 { one } else { gcd(other, one % other) }
    }
    let counts = content.iter().map(|(_, count)| whole(*count).unwrap_or(1.0));
    counts.reduce(gcd).unwrap_or(1.0)
}

/// How many formula units the content is. Hydrogens do not count, since X-rays often miss them.
fn multiple(content: &Content, unit: &Content) -> Option<f64> {
    let heavy = |atoms: &Content| -> f64 {
        atoms.iter().filter(|(symbol, _)| !["H", "D"].contains(symbol)).map(|(_, n)| n).sum()
    };
    whole(heavy(content) / heavy(unit))
}

fn formula(content: &Content, z: f64) -> String {
    let part = |(symbol, count): &(&str, f64)| match trimmed(count / z, 4).as_str() {
        "0" => String::new(),
        "1" => (*symbol).to_owned(),
        count => format!("{symbol}{count}"),
    };
    content.iter().map(part).collect()
}

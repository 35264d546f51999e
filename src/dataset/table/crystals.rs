//! CIF and POSCAR files, alone or as a folder: a row for each structure.

use std::path::{Path, PathBuf};

use super::bytes::{decode, read_unpacked};
use super::format::{Format, is_crystal, unpacked_name};
use super::records::Records;
use super::{Cell, Table, with_line_feeds};
use crate::chem::{self, Crystal, Site};
use crate::dataset::finding::{Check, Place};
use crate::dataset::number::significant;
use crate::error::BadInput;
use crate::file::file_name;

const UNITS: [&str; 6] = ["Å", "Å", "Å", "°", "°", "°"];

/// A structure, and what tells it from the others.
struct Named {
    name: Option<String>,
    crystal: Crystal,
}

pub(super) fn read(table: &mut Table, format: Format, text: &str) -> Result<(), BadInput> {
    let crystals = parse(&table.place, format, text, None)?;
    fill(table, crystals)
}

pub(super) fn read_folder(folder: &Path) -> Result<Table, BadInput> {
    let place = Place::file(folder.display());
    let listing = folder.read_dir().map_err(|e| place.refuse(format!("cannot read it: {e}")))?;
    let mut entries: Vec<PathBuf> = listing.flatten().map(|entry| entry.path()).collect();
    entries.retain(|entry| !file_name(entry).starts_with('.') && file_at(entry).is_some());
    entries.sort();

    if entries.is_empty() {
        return Err(place.refuse("this folder holds no CIF or POSCAR file. Name one table in it."));
    }
    read_entries(folder, &entries)
}

/// The structure file that a folder's entry is, or that it holds as a calculation of VASP does.
pub(super) fn file_at(entry: &Path) -> Option<PathBuf> {
    if entry.is_file() {
        return is_crystal(entry).then(|| entry.to_owned());
    }
    let has_content = |path: &PathBuf| path.metadata().is_ok_and(|file| file.len() > 0);
    ["CONTCAR", "POSCAR"].into_iter().map(|name| entry.join(name)).find(has_content)
}

/// One table of many files. One that cannot be read is skipped, unless all are.
pub(super) fn read_entries(folder: &Path, entries: &[PathBuf]) -> Result<Table, BadInput> {
    let mut table = Table::new(Place::file(folder.display()));
    let mut crystals = Vec::new();
    let mut refusals = Vec::new();
    for entry in entries {
        match read_entry(entry) {
            Ok(found) => crystals.extend(found),
            Err(refusal) => refusals.push(refusal),
        }
    }

    for refusal in refusals {
        if crystals.is_empty() {
            return Err(refusal);
        }
        table.findings.push(table.place.warning(Check::Skipped, format!("skipped {refusal}")));
    }
    fill(&mut table, crystals)?;
    Ok(table)
}

fn read_entry(entry: &Path) -> Result<Vec<Named>, BadInput> {
    let path = file_at(entry).unwrap_or_else(|| entry.to_owned());
    let bytes = read_unpacked(&path)?;
    let (text, _) = decode(&bytes);

    let name = unpacked_name(entry);
    let name =
        [".cif", ".CIF", ".vasp"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
    parse(&Place::file(path.display()), Format::of(&path, &text), &text, Some(name))
}

fn parse(
    place: &Place,
    format: Format,
    text: &str,
    file: Option<&str>,
) -> Result<Vec<Named>, BadInput> {
    let text = with_line_feeds(text);
    let (kind, read) = match format {
        Format::Cif => ("CIF", Crystal::of_cif(&text)),
        _ => ("POSCAR", Crystal::of_poscar(&text).map(|crystal| vec![crystal])),
    };
    let crystals =
        read.map_err(|cause| place.refuse(format!("not a readable {kind} file: {cause}.")))?;

    let is_alone = crystals.len() == 1;
    let named = |crystal: Crystal| {
        let block = crystal.block.as_deref().filter(|_| !is_alone);
        let parts: Vec<&str> = file.into_iter().chain(block).collect();
        Named { name: Some(parts.join(" ")).filter(|name| !name.is_empty()), crystal }
    };
    Ok(crystals.into_iter().map(named).collect())
}

fn fill(table: &mut Table, crystals: Vec<Named>) -> Result<(), BadInput> {
    let lacks_symmetry = |Named { crystal, .. }: &Named| {
        crystal.space_group.is_none() && crystal.space_group_symbol.is_none()
    };
    if crystals.iter().any(lacks_symmetry) {
        table.has_cells_as_written = true;
        table.findings.push(table.place.note(
            "where a structure states no space group, or only P 1, its space group is unknown, and \
             its cell is as written, which may not be the conventional cell",
        ));
    }

    let mut records = Records::new(table);
    for (number, Named { name, crystal }) in (1..).zip(crystals) {
        let text = |id: &str, value: Option<String>| Some((id.to_owned(), Cell::new(&value?)));
        let amount = |id: &str, value: Option<f64>| Some((id.to_owned(), Cell::Number(value?)));

        let mut fields = vec![text("name", name), text("formula", Some(crystal.formula))];
        let sizes = crystal.cell.lengths.into_iter().chain(crystal.cell.angles);
        for ((id, unit), size) in chem::Cell::COLUMNS.into_iter().zip(UNITS).zip(sizes) {
            fields.push(amount(&format!("{id} ({unit})"), Some(significant(size, 7))));
        }
        fields.push(amount("z", crystal.z));
        fields.push(amount("space_group", crystal.space_group.map(f64::from)));
        fields.push(text("space group symbol", crystal.space_group_symbol));

        if let Some(sites) = Site::written(&crystal.sites) {
            records.table.atom_sites.insert(number, sites);
        }
        records.add(number, fields.into_iter().flatten())?;
    }
    records.finish();
    Ok(())
}

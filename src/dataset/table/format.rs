//! Which format a file has: by its content where that tells, else by its name.

use std::path::Path;

use super::json;
use crate::file::file_name;

/// The extensions that count as tables. Each may be followed by `.gz`.
pub(in crate::dataset) const EXTENSIONS: [&str; 20] = [
    "csv", "tsv", "xlsx", "xlsm", "jsonl", "ndjson", "json", "parquet", "sdf", "sd", "mol", "smi",
    "smiles", "cxsmiles", "fasta", "fa", "faa", "cif", "vasp", "poscar",
];

/// The formats that are text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Format {
    Delimited,
    JsonLines,
    JsonArray,
    Sdf,
    Smiles,
    Fasta,
    Cif,
    Poscar,
}

impl Format {
    pub fn of(path: &Path, text: &str) -> Self {
        let ignored =
            text.split_inclusive(['\n', '\r']).take_while(|line| json::is_ignored_line(line));
        let start = text[ignored.map(str::len).sum()..].trim_start();
        let first_line = start.lines().next().unwrap_or_default().trim_end();
        let is_one_cell = !first_line.contains([',', ';', '\t']);
        let is_counts = |line: &str| {
            let version = line.split_whitespace().next_back();
            line.len() < 50 && matches!(version, Some("V2000" | "V3000")) && !line.contains(',')
        };

        match extension(path).as_str() {
            "sdf" | "sd" | "mol" => Self::Sdf,
            "smi" | "smiles" | "cxsmiles" => Self::Smiles,
            "fasta" | "fa" | "faa" => Self::Fasta,
            "cif" => Self::Cif,
            "vasp" | "poscar" => Self::Poscar,
            _ if text.lines().nth(3).is_some_and(is_counts) => Self::Sdf,
            _ if start.starts_with('{') => Self::JsonLines,
            _ if json::is_array(start) => Self::JsonArray,
            "csv" | "tsv" => Self::Delimited,
            _ if start.starts_with('>') => Self::Fasta,
            _ if start.starts_with("data_") && is_one_cell && text.contains("_cell_") => Self::Cif,
            _ => Self::Delimited,
        }
    }
}

/// Whether a file's name is that of a table, in any format that can be read.
pub fn is_table(path: &Path) -> bool {
    EXTENSIONS.contains(&extension(path).as_str())
}

pub(super) fn is_crystal(path: &Path) -> bool {
    ["cif", "vasp", "poscar"].contains(&extension(path).as_str())
}

/// A file's name without `.gz`.
pub(super) fn unpacked_name(path: &Path) -> String {
    let name = file_name(path);
    name.strip_suffix(".gz").or(name.strip_suffix(".GZ")).unwrap_or(&name).to_owned()
}

/// In lower case, and `poscar` for the names that VASP's files go by, such as `CONTCAR_NaCl`.
fn extension(path: &Path) -> String {
    let name = unpacked_name(path).to_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_vasp = ["poscar", "contcar"].iter().any(|word| name.contains(word));
    let is_other =
        EXTENSIONS.contains(&extension) || ["toml", "py", "sh", "md"].contains(&extension);
    if is_vasp && !is_other { "poscar" } else { extension }.to_owned()
}

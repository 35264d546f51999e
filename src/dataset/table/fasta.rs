//! FASTA files: a row for each sequence, with what its heading says.

use std::sync::LazyLock;

use regex::Regex;
use seq_io::fasta::{Reader, Record};

use super::records::Records;
use super::{Cell, Table};
use crate::error::BadInput;

/// What UniProt's abbreviations stand for.
const UNIPROT: [(&str, &str); 5] = [
    ("OS", "organism"),
    ("OX", "organism id"),
    ("GN", "gene"),
    ("PE", "protein existence"),
    ("SV", "sequence version"),
];

pub(super) fn read(table: &mut Table, text: &str) -> Result<(), BadInput> {
    let comments = text
        .split_inclusive('\n')
        .take_while(|line| line.trim().is_empty() || line.starts_with([';', '#']));
    let text = &text[comments.map(str::len).sum()..];
    // The length of a gene is no number of amino acids.
    let mut letters = text.lines().filter(|line| !line.starts_with('>')).flat_map(str::bytes);
    let is_nucleic = letters.all(|letter| b"ACGTUN- ".contains(&letter.to_ascii_uppercase()));
    let length_column = if is_nucleic { "bases" } else { "length" };

    let mut records = Records::new(table);
    let mut reader = Reader::new(text.as_bytes());
    let mut number = 0;
    while let Some(record) = reader.next() {
        number += 1;
        let record = record.map_err(|error| {
            records.table.place.refuse(format!("not a readable FASTA file ({error})."))
        })?;

        let heading = String::from_utf8_lossy(record.head());
        let sequence: String =
            String::from_utf8_lossy(&record.full_seq()).split_whitespace().collect();
        let length = sequence.bytes().filter(u8::is_ascii_alphabetic).count();

        let mut fields = described(heading.trim());
        fields.push(("sequence", Cell::new(&sequence)));
        if length > 0 && fields.iter().all(|(name, _)| *name != length_column) {
            fields.push((length_column, Cell::Number(length as f64)));
        }
        records.add(number, fields)?;
    }
    records.finish();
    Ok(())
}

/// The fields of a heading such as `sp|P00698|LYSC_CHICK Lysozyme C OS=Gallus gallus`.
fn described(heading: &str) -> Vec<(&str, Cell)> {
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:^|\s)([A-Za-z]\w*)=").expect("a valid pattern"));
    let (id, rest) = heading.split_once(char::is_whitespace).unwrap_or((heading, ""));
    let mut fields = match id.split('|').collect::<Vec<_>>()[..] {
        ["sp" | "tr", accession, _] => vec![("uniprot_id", Cell::new(accession))],
        _ => vec![("id", Cell::new(id))],
    };

    let mut texts = KEY.split(rest);
    let name = texts.next().filter(|name| !name.trim().is_empty());
    fields.push(("name", Cell::new(name.unwrap_or(id))));

    for (key, value) in KEY.captures_iter(rest).zip(texts) {
        let (_, [key]) = key.extract();
        let known = UNIPROT.iter().find(|(short, _)| *short == key);
        fields.push((known.map_or(key, |(_, name)| name), Cell::new(value)));
    }
    fields
}

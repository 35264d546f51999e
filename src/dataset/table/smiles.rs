//! `.smi` files: a SMILES on each line, often with a name and values, and often without a header.

use super::{Cell, MAX_COLUMNS, Row, Table, delimited};
use crate::chem::Notation;
use crate::error::BadInput;

pub(super) fn read(table: &mut Table, text: &str) -> Result<(), BadInput> {
    let lines = || (1..).zip(text.lines()).filter(|(_, line)| !is_comment(line));
    let Some((_, first)) = lines().next() else { return Ok(()) };

    // No SMILES holds a separator, so the first one ends it. A name may hold a comma.
    let first = first.trim();
    let after_smiles = first.bytes().find(|byte| b" ,;".contains(byte));
    let separator = if first.contains('\t') { Some(b'\t') } else { after_smiles };
    match separator {
        Some(b' ') | None => read_words(table, lines())?,
        Some(separator) => {
            delimited::read_with(table, text, separator)?;
            table.rows.retain(|row| !row.cells[0].text().starts_with('#'));
        }
    }

    if table.rows.first().is_some_and(|row| !is_header(row.filled().map(|cell| cell.text()))) {
        add_header(table);
    }
    Ok(())
}

fn is_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

fn is_header(cells: impl Iterator<Item = impl AsRef<str>>) -> bool {
    let cells: Vec<_> = cells.collect();
    let cells = || cells.iter().map(|cell| cell.as_ref());
    cells().any(|cell| cell.to_lowercase().contains("smiles"))
        || !cells().any(|cell| Notation::of(cell) == Notation::Smiles)
}

/// Columns between spaces. The words that a row has too many belong to its name.
fn read_words<'a>(
    table: &mut Table,
    lines: impl Iterator<Item = (usize, &'a str)> + Clone,
) -> Result<(), BadInput> {
    let first = lines.clone().next().map(|(_, line)| words(line)).unwrap_or_default();
    let after_name = if is_header(first.iter()) {
        table.separator = Some(' ');
        let has_name = first.get(1).is_some_and(|header| header.to_lowercase().contains("name"));
        has_name.then(|| first.len() - 2)
    } else {
        Some(usual_final_numbers(lines.clone().map(|(_, line)| line)))
    };

    for (number, line) in lines {
        let mut words = words(line);
        if let Some(after_name) = after_name.filter(|after| words.len() > after + 2) {
            let name = words.drain(1..words.len() - after_name).collect::<Vec<_>>().join(" ");
            words.insert(1, name);
        }
        table.push(number, words.iter().map(|word| Cell::new(word)).collect())?;
    }
    Ok(())
}

/// How many numbers follow the name on most lines.
fn usual_final_numbers<'a>(lines: impl Iterator<Item = &'a str>) -> usize {
    let count = |line| words(line).iter().skip(2).rev().take_while(|word| is_number(word)).count();
    let mut counts: Vec<usize> = lines.take(1000).map(count).collect();
    counts.sort_unstable();
    counts.get(counts.len() / 2).copied().unwrap_or(0)
}

/// The extension of a CXSMILES, such as `|&1:1|`, stays with its SMILES.
fn words(line: &str) -> Vec<String> {
    let words = line.split_whitespace().take(MAX_COLUMNS + 2);
    let mut words: Vec<String> = words.map(str::to_owned).collect();
    if words.get(1).is_some_and(|word| word.starts_with('|') && word.ends_with('|')) {
        let extension = words.remove(1);
        words[0].extend([" ", &extension]);
    }
    words
}

fn is_number(text: &str) -> bool {
    text.trim_start_matches(['<', '>']).parse::<f64>().is_ok()
}

fn add_header(table: &mut Table) {
    // The usual width, so that a row with a stray separator is refused and not shifted.
    let mut widths: Vec<usize> = table.rows.iter().map(|row| row.cells.len()).collect();
    widths.sort_unstable();
    let usual = if table.separator.is_some() { widths.len() / 2 } else { widths.len() - 1 };
    let width = widths[usual].max(table.rows[0].cells.len());
    let mut names: Vec<String> = (1..=width).map(|number| format!("column {number}")).collect();

    let is_smiles =
        |cell: &Cell| !cell.is_empty() && Notation::of(&cell.text()) == Notation::Smiles;
    let smiles = table.rows[0].cells.iter().position(is_smiles).unwrap_or(0);
    names[smiles] = "smiles".into();

    let beside = usize::from(smiles == 0);
    let cells = || table.rows.iter().filter_map(|row| row.get(beside));
    let is_text = cells().filter(|cell| !is_number(&cell.text())).count() * 2 > cells().count();
    if is_text && beside < width {
        names[beside] = "name".into();
    }

    let message = format!("it has no header, so its columns are called {}", names.join(", "));
    table.findings.push(table.place.note(message));
    let cells = names.iter().map(|name| Cell::new(name)).collect();
    table.rows.insert(0, Row { number: 1, cells });
}

//! Where a prompt names a material, and which lines are then about it.

/// A record is looked for this many lines to either side of its name.
const RECORD_LINES: usize = 12;

/// Names of elements and the like that are also English words.
const WORDS: [&str; 8] = ["an", "as", "at", "be", "he", "in", "it", "no"];

/// The places where the word stands on its own. Formulas and SMILES must match in letter case.
fn places(text: &str, word: &str) -> Vec<usize> {
    let is_name =
        word.len() > 3 && word.chars().skip(1).all(|c| !c.is_uppercase() || word.contains(' '));
    let found: Vec<usize> = if is_name || !word.contains(char::is_uppercase) {
        let lower = text.to_ascii_lowercase();
        lower.match_indices(&word.to_ascii_lowercase()).map(|(at, _)| at).collect()
    } else {
        text.match_indices(word).map(|(at, _)| at).collect()
    };

    let joins = |c: char| c.is_alphanumeric() || c == '_';
    let is_alone = |&at: &usize| {
        let before = &text[..at];
        let is_prefixed = before.strip_suffix('-').is_some_and(|stem| stem.ends_with(joins));
        !before.ends_with(joins) && !is_prefixed && !text[at + word.len()..].starts_with(joins)
    };
    found.into_iter().filter(|at| !word.is_empty() && is_alone(at)).collect()
}

pub fn has_word(text: &str, word: &str) -> bool {
    !places(text, word).is_empty()
}

/// Whether the line names the material. A name such as `a` counts only as a heading or a key.
pub fn names(line: &str, name: &str) -> bool {
    if name.chars().count() > 1 && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(name)) {
        return has_word(line, name);
    }
    let is_mark = |c: char| !c.is_alphanumeric();
    let first_cell = line.trim_start_matches(is_mark).split([':', '=', '|', '\t']).next();
    first_cell.is_some_and(|cell| cell.trim_end_matches(is_mark) == name)
}

/// The text with a mark in place of the material's names, which often hold digits or a substrate.
pub fn without(text: &str, names: &[&str]) -> String {
    let mut text = text.to_owned();
    for name in names {
        for at in places(&text, name).into_iter().rev() {
            text.replace_range(at..at + name.len(), "§");
        }
    }
    text
}

/// The line as a row of a Markdown table, if bars, tabs or bare commas divide it into cells.
fn row(line: &str) -> Option<String> {
    let line = line.trim();
    let is_csv = line.split_once(',').is_some_and(|(first, _)| {
        !line.contains(", ")
            && !first.contains(':')
            && !first.ends_with(|c: char| c.is_ascii_digit())
    });
    let divider = ['|', '\t'].into_iter().find(|divider| line.contains(*divider));
    let cells: Vec<_> = line.trim_matches('|').split(divider.or(is_csv.then_some(','))?).collect();
    Some(format!("| {} |", cells.join(" | ")))
}

fn is_rule(line: &str) -> bool {
    line.contains("--") && !line.contains(char::is_alphanumeric)
}

/// A line with what it cannot be read without: for a table's row, the heading.
pub fn statement(lines: &[&str], at: usize) -> String {
    let Some(own) = row(lines[at]) else { return lines[at].to_owned() };
    let above = lines[..at].iter().rposition(|line| is_rule(line) || !line.contains('|'));
    let heading = above.filter(|&rule| rule > 0 && is_rule(lines[rule]));
    match heading.and_then(|rule| row(lines[rule - 1])) {
        Some(heading) => format!("{heading}\n{own}"),
        None => own,
    }
}

/// What stands before the colon of a field.
fn key(line: &str) -> Option<&str> {
    Some(line.split_once(':')?.0.trim_matches(|c: char| !c.is_alphanumeric()))
}

/// The lines around one that may go on about its material: the rest of its paragraph, or the
/// paragraph under a heading. It ends where the next record starts. A table's row has none.
pub fn record(lines: &[&str], at: usize) -> String {
    let own = lines[at].trim();
    let heads_table = lines.get(at + 1).is_some_and(|next| is_rule(next));
    if row(own).is_some() && !heads_table {
        return String::new();
    }

    let is_blank = |line: &&str| line.trim().is_empty();
    let starts_next =
        |line: &&str| line.starts_with('#') || (key(own).is_some() && key(line) == key(own));
    let belongs = |line: &&str| !is_blank(line) && !starts_next(line);
    let is_heading = own.starts_with('#') || own.ends_with([':', '?', '*']) || !own.contains(' ');
    let below = lines[at + 1..].iter().copied().take(RECORD_LINES);
    let mut record: Vec<_> =
        below.skip_while(|line| is_heading && is_blank(line)).take_while(belongs).collect();

    // Fields may come before the name, but not where they could close the record above.
    let above = lines[..at].iter().copied().rev().take(RECORD_LINES);
    let fields: Vec<_> = above.take_while(|line| key(line).is_some()).collect();
    if key(own).is_some_and(|key| ["name", "material"].contains(&&*key.to_lowercase()))
        && fields.iter().all(belongs)
    {
        record.extend(fields);
    }
    record.join("\n")
}

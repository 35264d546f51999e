//! Making outside text safe and fit for a terminal.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Whether a terminal would obey the character, or reorder text around it, instead of showing it.
pub fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\n') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with tabs expanded, carriage returns dropped and other control characters made visible.
pub fn safe(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => out.push_str("    "),
            '\r' => {}
            '\u{1b}' => out.push('␛'),
            c if is_unsafe(c) => out.push('\u{fffd}'),
            c => out.push(c),
        }
    }
    Cow::Owned(out)
}

/// The text on one safe line of at most `width` cells, ending in `…` where it was cut.
pub fn fit(text: &str, width: usize) -> String {
    let line = safe(text).replace('\n', " ");
    if line.width() <= width {
        return line;
    }
    if width == 0 {
        return String::new();
    }

    let mut kept = String::new();
    let mut used = 0;
    for grapheme in line.graphemes(true) {
        used += grapheme.width();
        // The last cell is for the ellipsis.
        if used >= width {
            break;
        }
        kept.push_str(grapheme);
    }
    kept + "…"
}

/// The text cut or padded to exactly `width` cells.
pub fn pad(text: &str, width: usize) -> String {
    let line = fit(text, width);
    let gap = width.saturating_sub(line.width());
    line + &" ".repeat(gap)
}

/// A cell that no spreadsheet takes for a formula. A negative number is left as it is.
pub fn spreadsheet_cell(cell: &str) -> String {
    let cell = safe(cell);
    let start = cell.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let is_number = cell.parse().is_ok_and(f64::is_finite) && !cell.starts_with('+');
    let is_formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_number;
    if is_formula { format!("'{cell}") } else { cell.into_owned() }
}

/// `1 reply`, `2 replies`.
pub fn count(n: usize, noun: &str) -> String {
    match (n, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) if !stem.ends_with(['a', 'e', 'o']) => format!("{n} {stem}ies"),
        _ => format!("{n} {noun}s"),
    }
}

/// `8 s`, `3 min`, `1 h 20 min`.
pub fn duration(seconds: f64) -> String {
    let minutes = (seconds / 60.0).round() as u64;
    match minutes {
        _ if seconds < 90.0 => format!("{} s", seconds.ceil()),
        ..60 => format!("{minutes} min"),
        _ => format!("{} h {} min", minutes / 60, minutes % 60),
    }
}

/// `$1.20`, and `$0.0042` where cents would hide the amount.
pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.1 { format!("${amount:.4}") } else { format!("${amount:.2}") }
}

/// A figure in any unit, with two decimals or as many as show it: `0.47`, `0.0031`, `1250`.
pub fn amount(value: f64) -> String {
    match value.abs() {
        size if size >= 1e7 || (size > 0.0 && size < 1e-4) => format!("{value:.2e}"),
        100.0.. => format!("{value:.0}"),
        10.0.. => format!("{value:.1}"),
        size if size > 0.0 && size < 0.01 => format!("{value:.4}"),
        _ => format!("{value:.2}"),
    }
}

/// Drops the noise of binary arithmetic from the decimals in a text: `-4.5760000000000005 K` gives
/// `-4.576 K`. Shorter numbers stay as they were written.
pub fn tidy_numbers(text: &str) -> String {
    const DIGITS: usize = 12;
    let tidy = |word: &str| {
        let digits = word.chars().filter(char::is_ascii_digit).count();
        if digits <= DIGITS || !word.contains('.') || word.contains(['e', 'E']) {
            return None;
        }
        let value: f64 = word.parse().ok()?;
        let rounded: f64 = format!("{value:.*e}", DIGITS - 1).parse().ok()?;
        Some(rounded.to_string())
    };
    let words: Vec<String> =
        text.split(' ').map(|word| tidy(word).unwrap_or(word.into())).collect();
    words.join(" ")
}

/// An [`amount`] with its sign: `+0.47`.
pub fn signed(value: f64) -> String {
    format!("{}{}", if value < 0.0 { "" } else { "+" }, amount(value + 0.0))
}

/// `724 MB`, `3.4 GB`.
pub fn bytes(count: u64) -> String {
    let megabytes = count as f64 / 1e6;
    if megabytes < 1000.0 {
        format!("{megabytes:.0} MB")
    } else {
        format!("{:.1} GB", megabytes / 1e3)
    }
}

/// A moment in the user's time zone: `2026-12-25 14:03`.
pub fn moment(at: jiff::Timestamp) -> String {
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %R").to_string()
}

/// Rows as lines with their columns aligned; the last column is not padded.
pub fn columns(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| safe(cell).width()).max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<String> =
            row.iter().zip(&widths).map(|(cell, width)| pad(cell, *width)).collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// ` Did you mean "x"?` for the candidate nearest to a mistyped name, or nothing when none is near.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    const LEAST_SIMILARITY: f64 = 0.82;
    let name = name.to_lowercase();
    let similarity = |known: &str| strsim::jaro_winkler(&name, &known.to_lowercase());

    let rated = candidates.into_iter().map(|known| (similarity(known), known));
    match rated.max_by(|(one, _), (other, _)| one.total_cmp(other)) {
        Some((best, known)) if best > LEAST_SIMILARITY => format!(" Did you mean \"{known}\"?"),
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_noise_of_a_long_decimal_is_dropped() {
        assert_eq!(tidy_numbers("-4.5760000000000005 log mol/L"), "-4.576 log mol/L");
        assert_eq!(tidy_numbers("-3.6719999999999997"), "-3.672");
        for same in ["1.50 eV", "1234567890123456", "1.1.1.1", "6.0221407600000e23", "CC.O"] {
            assert_eq!(tidy_numbers(same), same);
        }
    }

    #[test]
    fn escape_sequences_become_visible() {
        assert_eq!(safe("a\u{1b}[31m\u{9b}\r\n\tb"), "a␛[31m\u{fffd}\n    b");
    }

    #[test]
    fn cutting_counts_cells() {
        assert_eq!(fit("水水水", 4), "水…");
        assert_eq!(pad("水水水", 4), "水… ");
        assert_eq!(fit("abc", 0), "");
    }

    #[test]
    fn only_near_names_are_suggested() {
        let names = ["paclitaxel", "urea"];
        assert_eq!(did_you_mean("Paclitaxl", names), " Did you mean \"paclitaxel\"?");
        assert_eq!(did_you_mean("zinc", names), "");
    }
}

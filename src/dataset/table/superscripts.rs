//! Raised text in a workbook's cells. The library flattens it, so that 2.7³ would become 2.73.

use std::borrow::Cow;
use std::io::{self, Cursor, Read, Write};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const MARK: &str = "superscript";

/// Looks for a superscript in what is written to it, and keeps nothing else.
#[derive(Default)]
pub(super) struct Detector {
    pub saw_one: bool,
    /// The end of what came last, where the word may have begun.
    tail: Vec<u8>,
}

impl Write for Detector {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        static WORD: LazyLock<regex::bytes::Regex> =
            LazyLock::new(|| regex::bytes::Regex::new(MARK).expect("a valid pattern"));
        self.tail.extend(bytes);
        self.saw_one |= WORD.is_match(&self.tail);
        self.tail.drain(..self.tail.len().saturating_sub(MARK.len()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The workbook with the raised text of these parts in Unicode's superscripts.
pub(super) fn written_out<'a>(workbook: &'a [u8], parts: &[usize]) -> ZipResult<Cow<'a, [u8]>> {
    if parts.is_empty() {
        return Ok(Cow::Borrowed(workbook));
    }

    let mut archive = ZipArchive::new(Cursor::new(workbook))?;
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for index in 0..archive.len() {
        let name = archive.by_index_raw(index)?.name()?.into_owned();
        if parts.contains(&index) && name.ends_with(".xml") {
            let mut xml = String::new();
            archive.by_index(index)?.read_to_string(&mut xml)?;
            copy.start_file(name, stored)?;
            copy.write_all(rewritten(&xml).as_bytes())?;
        } else {
            copy.raw_copy_file(archive.by_index_raw(index)?)?;
        }
    }
    Ok(Cow::Owned(copy.finish()?.into_inner()))
}

fn rewritten(xml: &str) -> Cow<'_, str> {
    // A run of text: its start tag, its properties, and the text itself.
    static RUN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)(?<tags><(?:\w+:)?r>.*?<(?:\w+:)?t(?:\s[^>]*)?>)(?<text>[^<]*)")
            .expect("a valid pattern")
    });
    let mut after_digit = false;
    RUN.replace_all(xml, |run: &Captures| {
        let tags = &run["tags"];
        let text = &run["text"];
        let text = if tags.contains(MARK) { raised(text, after_digit) } else { text.to_owned() };
        after_digit = text.ends_with(|c: char| c.is_ascii_digit());
        format!("{tags}{text}")
    })
}

fn raised(text: &str, after_digit: bool) -> String {
    const PLAIN: &str = "0123456789+-−–o";
    const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻°";
    let raise = |c: char| RAISED.chars().nth(PLAIN.chars().position(|plain| plain == c)?);

    match text.trim().chars().map(raise).collect::<Option<String>>() {
        Some(raised) if !raised.is_empty() => text.replace(text.trim(), &raised),
        // A footnote's letter must not be taken for a unit, nor `1,2` for more digits.
        None if after_digit => format!("^{text}"),
        _ => text.to_owned(),
    }
}

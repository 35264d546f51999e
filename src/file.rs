//! What several modules ask of a path.

use std::io::{self, Write};
use std::path::Path;

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// Writes a file whole or not at all, and never over another.
pub fn create_whole(path: &Path, content: &[u8]) -> io::Result<()> {
    let written = std::fs::File::create_new(path)?.write_all(content);
    written.inspect_err(|_| drop(std::fs::remove_file(path)))
}

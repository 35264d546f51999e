//! Standard output and standard error: no escape sequence gets out, and a closed pipe ends quietly.

use std::fmt::Write as _;
use std::io::{self, Write};

use serde::Serialize;

use crate::text;

/// Writes a result as it is given, without adding a line end.
pub fn write(result: &str) -> io::Result<()> {
    write_exact(&text::safe(result))
}

/// Writes a result and a line end.
pub fn line(result: impl AsRef<str>) -> io::Result<()> {
    write(&format!("{}\n", result.as_ref()))
}

/// Writes text that its producer has already made safe.
pub fn write_exact(result: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(result.as_bytes())?;
    stdout.flush()
}

/// Writes a value as one line of JSON. Controls that JSON allows raw are escaped too.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    let mut line = String::new();
    for c in serde_json::to_string(value)?.chars() {
        if text::is_unsafe(c) {
            let _ = write!(line, "\\u{:04x}", u32::from(c));
        } else {
            line.push(c);
        }
    }
    write_exact(&(line + "\n"))
}

/// Tells the user something on standard error. Nobody may be listening, which is no failure.
pub fn note(message: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "{}", text::safe(message.as_ref()));
}

/// Whether the error is only that the reader of our output has gone.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

//! From a file to its bytes, and from bytes to text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use regex::bytes::Regex;

use super::{MAX_FILE, MIB};
use crate::dataset::finding::Place;
use crate::error::BadInput;

/// A file's bytes. The limit also holds for a pipe, whose size is not known beforehand.
pub(in crate::dataset) fn read_up_to(path: &Path, limit: u64) -> Result<Vec<u8>, BadInput> {
    let place = Place::file(path.display());
    let unreadable = |error| place.refuse(format!("cannot read it: {error}"));
    let file = File::open(path).map_err(unreadable)?;
    crate::file::protect(path, "your data");
    let size = file.metadata().map_err(unreadable)?.len();

    let mut bytes = Vec::new();
    if size <= limit {
        file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(place.refuse(format!("it is larger than the limit of {} MiB.", limit / MIB)));
    }
    Ok(bytes)
}

/// A file's bytes, unpacked if it is gzipped.
pub(super) fn read_unpacked(path: &Path) -> Result<Vec<u8>, BadInput> {
    let bytes = read_up_to(path, MAX_FILE)?;
    if bytes.starts_with(b"\x1f\x8b") {
        unpack(&Place::file(path.display()), &bytes, MAX_FILE)
    } else {
        Ok(bytes)
    }
}

fn unpack(place: &Place, packed: &[u8], limit: u64) -> Result<Vec<u8>, BadInput> {
    let mut bytes = Vec::new();
    let mut reader = flate2::bufread::MultiGzDecoder::new(packed).take(limit + 1);
    reader.read_to_end(&mut bytes).map_err(|error| {
        place.refuse(format!("this gzip file is damaged or cut short ({error})."))
    })?;

    if bytes.len() as u64 > limit { Err(too_large(place)) } else { Ok(bytes) }
}

pub(super) fn too_large(place: &Place) -> BadInput {
    let limit = MAX_FILE / MIB;
    place.refuse(format!(
        "it unpacks to more than the limit of {limit} MiB. Keep only what you need."
    ))
}

/// The text, and the encoding that it was found to have.
pub(in crate::dataset) fn decode(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding) {
    // In Windows-1252, µM and µg are also Chinese characters of Big5, and would be taken for them.
    static MICRO: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)([\x00-\x7f]\xb5)[MgmLlsS]").expect("a valid pattern"));
    // The detector is slow, and learns nothing from ASCII.
    let sample = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + MIB as usize / 4);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&MICRO.replace_all(&bytes[..sample], b"$1 "), sample == bytes.len());

    // The hint `de` favours Western encodings, so that a lone ³ is not read as a Polish letter.
    let (text, encoding, _) = detector.guess(Some(b"de"), Utf8Detection::Allow).decode(bytes);
    (text, encoding)
}

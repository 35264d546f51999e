//! The sample session: real runs to browse before any model is downloaded.

use std::io::{Cursor, Read};

use anyhow::Result;

use super::{Session, Store, sessions};

/// One exported session, zipped. `benches/study.sh` makes it.
const ARCHIVE: &[u8] = include_bytes!("../../assets/sample.zip");
const NAME: &str = "sample";

impl Store {
    /// The session `sample`, imported if it is not there.
    pub fn sample_session(&self) -> Result<Session> {
        if let Some(session) = self.read(|db| sessions::find(db, NAME))? {
            return Ok(session);
        }
        let mut file = Vec::new();
        zip::ZipArchive::new(Cursor::new(ARCHIVE))?.by_index(0)?.read_to_end(&mut file)?;
        self.import_session(&file, Some(NAME))
    }
}

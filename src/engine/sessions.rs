//! Listing, making, moving and deleting sessions.

use std::path::Path;

use anyhow::{Context, Result};

use super::Engine;
use crate::error::bad_input;
use crate::store::{Session, SessionSummary};

impl Engine {
    /// The named session, created if need be; without a name, the current one.
    pub fn session(&self, name: Option<&str>) -> Result<Session> {
        self.store.session(name)
    }

    pub fn existing_session(&self, name: &str) -> Result<Session> {
        self.store.existing_session(name)
    }

    pub fn sessions(&self) -> Result<Vec<SessionSummary>> {
        self.store.sessions()
    }

    pub fn create_session(&self, name: &str) -> Result<Session> {
        self.store.create_session(name)
    }

    /// Makes the session the one that is used when none is named.
    pub fn switch_session(&self, session: &Session) -> Result<()> {
        self.store.switch_session(session)
    }

    pub fn rename_session(&self, session: &Session, name: &str) -> Result<Session> {
        self.store.rename_session(session, name)
    }

    pub fn delete_session(&self, session: &Session) -> Result<()> {
        self.store.delete_session(session)
    }

    /// The session `sample`, imported if it is not there.
    pub fn sample_session(&self) -> Result<Session> {
        self.store.sample_session()
    }

    /// Writes the session to a new file.
    pub fn export_session(&self, session: &Session, path: &Path) -> Result<()> {
        self.store.export_session(session, path)
    }

    /// Adds the session in an exported file, under the given name or else a free one like its own.
    pub fn import_session(&self, path: &Path, name: Option<&str>) -> Result<Session> {
        let place = path.display();
        let file =
            std::fs::read(path).map_err(|error| bad_input!("cannot read {place}: {error}"))?;
        self.store.import_session(&file, name).with_context(|| place.to_string())
    }
}

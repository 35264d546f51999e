//! What the engine's tests share.

use tempfile::TempDir;

use super::Engine;
use crate::llm::Config;

/// An engine on a new database, which lasts as long as the folder.
pub fn engine_with(config: Config) -> (TempDir, Engine) {
    let folder = tempfile::tempdir().unwrap();
    let engine = Engine::open(&folder.path().join("test.db"), config).unwrap();
    (folder, engine)
}

impl super::Engine {
    /// Stores a revision as the optimiser does.
    pub fn add_candidate(&self, id: &super::PromptId, text: &str) {
        let note = format!("{}rewrote the knowledge", super::Revision::BY_OPTIMISER);
        self.store.revise(id, text, None, &note).unwrap();
    }
}

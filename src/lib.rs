//! A terminal workbench for tuning chemistry prompts.
//!
//! The promised interface is the command line, its JSON, the file formats and the database, so
//! the modules stay private. `docs/architecture.md` describes them.

mod analogues;
mod chem;
mod cli;
mod commonest;
mod dataset;
mod engine;
mod error;
mod file;
mod grade;
mod llm;
mod message;
#[cfg(test)]
#[path = "../tests/it/mock.rs"]
pub mod mock;
mod prompt;
mod report;
mod seed;
mod store;
mod text;
mod tools;
mod tui;

pub use cli::main;

/// What `benches/analogues.rs` measures.
#[cfg(feature = "bench")]
pub mod bench {
    pub use crate::analogues::Pool;
    pub use crate::dataset::{Dataset, Domain, Material, Split};
}

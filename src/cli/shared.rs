//! The flags that every command takes, and what they open.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::out;
use crate::dataset::Dataset;
use crate::llm::Config;

/// Flags for every command.
#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Shared options")]
pub struct Shared {
    /// The database file [default: in your data folder]
    #[arg(long, global = true, env = "CHEMPROMPT_DB", value_name = "PATH")]
    pub db: Option<PathBuf>,
    /// The config file [default: in your config folder]
    #[arg(long, global = true, env = "CHEMPROMPT_CONFIG", value_name = "PATH")]
    pub config: Option<PathBuf>,
    /// The model; `run` takes several [default: local:smollm2-1.7b]
    #[arg(long, global = true, env = "CHEMPROMPT_MODEL", value_name = "PROVIDER:NAME")]
    pub model: Vec<String>,
    /// The server's address, such as http://localhost:8000/v1
    #[arg(long, global = true, value_name = "URL", hide_env_values = true)]
    pub base_url: Option<String>,
    /// Your own data: a table, a task file, a folder of them, or `paper`
    #[arg(long, global = true, value_name = "PATH")]
    pub data: Option<PathBuf>,
    /// Seeds sampling, the order of a batch and the place of the truth among the options
    #[arg(long, global = true, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    /// Do not ask before downloading, spending or deleting
    #[arg(long, short, global = true)]
    pub yes: bool,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Shared {
    pub fn config(&self) -> Result<Config> {
        Ok(Config::load(self.config.as_deref())?)
    }

    /// The dataset that `--data` names, with its notes told to the user; else the built-in one.
    pub fn dataset(&self) -> Result<Arc<Dataset>> {
        let Some(path) = &self.data else {
            return Ok(Arc::new(Dataset::built_in().clone()));
        };
        let dataset = Dataset::open(path)?;
        dataset.notes.iter().for_each(out::note);
        Ok(Arc::new(dataset))
    }
}

//! Models behind one streaming interface: servers, and the embedded engine.

#[cfg(feature = "local")]
pub mod local;
mod types;

use std::path::{Path, PathBuf};

pub use types::*;

use crate::error::BadInput;

/// The model that is used when none is chosen.
pub const DEFAULT_MODEL: &str = "local:smollm2-1.7b";

/// The user's config file. Every field is optional.
#[derive(Debug, Clone, Default)]
pub struct Config {
    pub path: PathBuf,
    pub model: Option<String>,
    pub judge: Option<String>,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,
    /// `[keys]`: action name to the keys that trigger it.
    pub keys: std::collections::BTreeMap<String, Vec<String>>,
}

impl Config {
    /// Reads the named file, or the one in the user's config folder if there is one.
    pub fn load(_path: Option<&Path>) -> Result<Self, BadInput> {
        Ok(Self::default())
    }
    /// Adds or replaces an endpoint, here and in the file, whose other content and comments stay.
    pub fn save_endpoint(
        &mut self,
        _name: &str,
        _base_url: &str,
        _key_variable: Option<&str>,
    ) -> anyhow::Result<()> {
        todo!()
    }
    /// The providers that a model name can start with: configured endpoints, then presets.
    pub fn providers(&self) -> Vec<Provider> {
        todo!()
    }
}

/// A preset or configured endpoint, for pickers.
#[derive(Debug, Clone)]
pub struct Provider {
    pub name: String,
    pub base_url: String,
    /// The variable that must hold a key, when it is needed and not set.
    pub missing_key: Option<String>,
}

/// Asks a provider which models it offers.
pub async fn list_models(
    _config: &Config,
    _provider: &str,
    _base_url: Option<&str>,
) -> Result<Vec<String>, Failure> {
    todo!()
}

/// Dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

impl Price {
    pub fn of(&self, usage: Usage) -> f64 {
        (usage.prompt as f64 * self.input + usage.completion as f64 * self.output) / 1e6
    }
}

/// A model to ask. Clones share connections, limits and loaded weights.
#[derive(Clone)]
pub struct Model;

impl Model {
    /// Resolves `PROVIDER:NAME`. Quick: it neither connects nor loads anything.
    pub fn open(_spec: &str, _base_url: Option<&str>, _config: &Config) -> Result<Self, BadInput> {
        todo!()
    }
    /// `PROVIDER:NAME`.
    pub fn spec(&self) -> &str {
        todo!()
    }
    /// Everything but the request that decides a reply (endpoint, name, extra parameters), for
    /// cache keys. Holds no key or password.
    pub fn identity(&self) -> &str {
        todo!()
    }
    /// From the config; zero for the embedded model and unpriced servers on loopback; else unknown.
    pub fn price(&self) -> Option<Price> {
        todo!()
    }
    /// How many requests a batch keeps in flight unless told otherwise.
    pub fn concurrency(&self) -> usize {
        todo!()
    }
    /// The bytes that the first request would download, for an embedded model not yet on disk.
    pub fn download_size(&self) -> Option<u64> {
        todo!()
    }
    /// Streams one reply, with retries. Dropping the future cancels it.
    pub async fn complete(&self, _request: &Request, _sink: Sink<'_>) -> Result<Reply, Failure> {
        todo!()
    }
}

/// A client builder with chemprompt's TLS, proxy and certificate settings, for the given address.
/// It follows no redirects.
pub fn http_client(_url: &str) -> reqwest::ClientBuilder {
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none())
}

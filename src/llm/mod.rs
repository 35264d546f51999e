//! Models behind one streaming interface: servers, and the embedded engine.

mod address;
mod attempt;
mod config;
mod endpoint;
mod fault;
mod gate;
mod http;
mod listing;
#[cfg(feature = "local")]
pub mod local;
mod model;
mod providers;
mod retry;
mod secrets;
mod server;
mod sse;
#[cfg(test)]
mod tests;
mod types;
mod wire;

pub use config::Config;
pub use http::http_client;
pub use listing::list_models;
pub use model::{LOCAL, Model, Preset, presets, provider_of};
pub use providers::Provider;
pub use types::*;

/// The model that is used when none is chosen.
pub const DEFAULT_MODEL: &str = "local:smollm2-1.7b";

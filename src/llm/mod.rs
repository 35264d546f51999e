//! Models behind one streaming interface: servers, and the embedded engine.

mod address;
mod advice;
mod attempt;
mod complaint;
mod config;
mod endpoint;
mod fault;
mod http;
mod listing;
#[cfg(feature = "local")]
pub mod local;
mod model;
mod partial;
mod price;
mod protocol;
mod providers;
mod repetition;
mod retry;
mod sdk;
mod secrets;
mod server;
mod services;
mod sse;
mod target;
#[cfg(test)]
mod tests;
mod throttle;
mod tokens;
mod types;
mod variables;
mod wire;

pub use config::{Config, McpServer, path_in_config};
pub use http::http_client;
pub use listing::list_models;
pub use model::{Model, Preset, presets, provider_of};
pub use price::Meter;
pub use providers::Provider;
pub use services::LOCAL;
pub use types::*;

/// The model that is used when none is chosen.
pub const DEFAULT_MODEL: &str = "local:smollm2-1.7b";

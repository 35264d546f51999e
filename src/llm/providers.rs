//! The providers that a user can choose from.

use super::config::Config;
use super::endpoint::Endpoint;
use super::services::LOCAL;
use super::target::Target;
use super::variables::process_variable;
use crate::error::BadInput;

/// A preset or configured endpoint, for pickers.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Provider {
    pub name: String,
    /// Without any password. Empty when the provider has no address yet.
    pub base_url: String,
    /// The variable that its key is read from.
    pub key_variable: Option<String>,
    /// The variable that must hold a key, when it is needed and not set.
    pub missing_key: Option<String>,
    /// Whether the config file names it.
    pub configured: bool,
}

impl Config {
    /// The providers that a model name can start with: configured endpoints, then presets.
    pub fn providers(&self) -> Vec<Provider> {
        let describe = |name: &str| {
            let target = Target::find(name, self, &process_variable).ok();
            let address = target.as_ref().and_then(|target| target.address.as_ref());
            Provider {
                name: name.to_owned(),
                base_url: address.map(ToString::to_string).unwrap_or_default(),
                missing_key: target.as_ref().and_then(|t| t.missing_key(&process_variable)),
                key_variable: target.and_then(|target| target.key_variable),
                configured: self.endpoint(name).is_some(),
            }
        };
        self.provider_names().map(describe).collect()
    }

    /// Finds what is wrong with a provider's name, address, key or settings, without connecting.
    pub fn check_provider(&self, name: &str, base_url: Option<&str>) -> Result<(), BadInput> {
        if name == LOCAL {
            return Ok(());
        }
        Endpoint::resolve(name, "", base_url, self, &process_variable).map(drop)
    }
}

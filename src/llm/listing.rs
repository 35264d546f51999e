//! Which models a provider offers.

use serde_json::Value;

use super::complaint::Cause;
use super::config::Config;
use super::endpoint::Endpoint;
use super::fault::Fault;
use super::model::presets;
use super::protocol::Kind;
use super::server::Server;
use super::services::LOCAL;
use super::types::{Failure, FailureKind};
use super::variables::process_variable;

const MOST_PAGES: usize = 20;

/// Asks a provider which models it offers. The names are what follows `PROVIDER:`.
pub async fn list_models(
    config: &Config,
    provider: &str,
    base_url: Option<&str>,
) -> Result<Vec<String>, Failure> {
    if provider == LOCAL {
        return Ok(presets().iter().map(|preset| preset.name.to_owned()).collect());
    }
    let kind = FailureKind::Fatal;
    let endpoint = Endpoint::resolve(provider, "", base_url, config, &process_variable);
    let server = Server::new(endpoint.map_err(|error| Failure { kind, message: error.0 })?);
    server.models().await.map_err(|mut fault| {
        if matches!(fault.cause, Cause::UnknownModel | Cause::Rejected) {
            fault.cause = Cause::WrongAddress;
        }
        fault.into_failure(kind, &server.endpoint)
    })
}

impl Server {
    pub(super) async fn models(&self) -> Result<Vec<String>, Fault> {
        let mut names = Vec::new();
        let mut after: Option<String> = None;
        for _ in 0..MOST_PAGES {
            let mut url = self.endpoint.route("models");
            if self.endpoint.kind == Kind::Anthropic {
                url.query_pairs_mut().append_pair("limit", "1000");
            }
            if let Some(id) = &after {
                url.query_pairs_mut().append_pair("after_id", id);
            }

            let page = self.get(url).await?;
            let entries = match page.get("data").unwrap_or(&page) {
                Value::Array(entries) => entries.as_slice(),
                Value::Null => &[],
                _ => return Err(Fault::new(Cause::WrongAddress, "it sent no list of models")),
            };

            let ids = entries.iter().filter_map(|entry| entry["id"].as_str());
            // Gemini lists `models/NAME` and takes `NAME`.
            let prefix = if self.endpoint.provider == "gemini" { "models/" } else { "" };
            let ids = ids.map(|id| id.strip_prefix(prefix).unwrap_or(id));
            names.extend(ids.map(|id| self.endpoint.secrets.scrub_reply(id)));

            after = page["last_id"].as_str().filter(|_| page["has_more"] == true).map(Into::into);
            if after.is_none() {
                break;
            }
        }

        names.sort();
        names.dedup();
        Ok(names)
    }
}

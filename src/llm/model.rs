//! A model to ask, wherever it runs.

use std::sync::Arc;

use super::config::Config;
use super::endpoint::Endpoint;
#[cfg(feature = "local")]
use super::local::LocalModel;
use super::price::{Meter, Price};
use super::sdk::SdkRequest;
use super::server::Server;
use super::services::LOCAL;
use super::types::{Failure, Reply, Request, Sink, Usage};
use super::variables::process_variable;
use crate::error::{BadInput, bad_input};

/// The `PROVIDER` of `PROVIDER:NAME`.
pub fn provider_of(spec: &str) -> &str {
    spec.split_once(':').map_or(spec, |(provider, _)| provider)
}

/// A size of the embedded model.
#[derive(Debug, Clone, Copy)]
pub struct Preset {
    /// What follows `local:`.
    pub name: &'static str,
    pub download_bytes: u64,
    pub memory_bytes: u64,
}

/// The sizes of the embedded model, the default first. None in a build without it.
pub fn presets() -> Vec<Preset> {
    #[cfg(feature = "local")]
    return Vec::from(super::local::PRESETS.map(|size| Preset {
        name: size.name,
        download_bytes: size.download_bytes,
        memory_bytes: size.memory_bytes,
    }));
    #[cfg(not(feature = "local"))]
    Vec::new()
}

/// A model to ask. Clones share connections, limits and loaded weights.
#[derive(Clone)]
pub struct Model {
    spec: Arc<str>,
    identity: Arc<str>,
    backend: Backend,
}

#[derive(Clone)]
enum Backend {
    Server(Arc<Server>),
    #[cfg(feature = "local")]
    Local(LocalModel),
}

impl Model {
    /// Resolves `PROVIDER:NAME`. Quick: it neither connects nor loads anything. The embedded
    /// model ignores `base_url`, so that one run can hold it and a server's model.
    pub fn open(spec: &str, base_url: Option<&str>, config: &Config) -> Result<Self, BadInput> {
        let parts = spec.split_once(':').map(|(provider, name)| (provider.trim(), name.trim()));
        let Some((provider, name)) = parts.filter(|(_, name)| !name.is_empty()) else {
            return Err(bad_input!(
                "the model \"{spec}\" is not of the form PROVIDER:NAME, such as ollama:llama3.2. \
                 `chemprompt models` lists the providers"
            ));
        };
        let (identity, backend) = if provider == LOCAL {
            open_local(name)?
        } else {
            let endpoint = Endpoint::resolve(provider, name, base_url, config, &process_variable)?;
            (endpoint.identity(), Backend::Server(Arc::new(Server::new(endpoint))))
        };
        Ok(Self { spec: format!("{provider}:{name}").into(), identity: identity.into(), backend })
    }

    /// `PROVIDER:NAME`.
    pub fn spec(&self) -> &str {
        &self.spec
    }

    /// Everything but the request that decides a reply (endpoint, name, extra parameters), for
    /// cache keys. Holds no key or password.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// The server's address without any password; `None` for the embedded model.
    pub fn address(&self) -> Option<String> {
        match &self.backend {
            Backend::Server(server) => Some(server.endpoint.address.to_string()),
            #[cfg(feature = "local")]
            Backend::Local(_) => None,
        }
    }

    /// From the config; zero for the embedded model and self-hosted servers on loopback; else unknown.
    pub fn price(&self) -> Option<Price> {
        match &self.backend {
            Backend::Server(server) => server.endpoint.price,
            #[cfg(feature = "local")]
            Backend::Local(_) => Some(Price::FREE),
        }
    }

    /// How many requests a batch keeps in flight unless told otherwise.
    pub fn concurrency(&self) -> usize {
        match &self.backend {
            Backend::Server(server) => server.endpoint.concurrency,
            #[cfg(feature = "local")]
            Backend::Local(model) => model.concurrency(),
        }
    }

    /// The bytes that the first request would download, for an embedded model not yet on disk.
    pub fn download_size(&self) -> Option<u64> {
        match &self.backend {
            Backend::Server(_) => None,
            #[cfg(feature = "local")]
            Backend::Local(model) => model.download_size(),
        }
    }

    /// What has been left out of requests or renamed so far, because the server turned it down.
    pub fn adaptations(&self) -> Vec<&'static str> {
        match &self.backend {
            Backend::Server(server) => server.adaptations(),
            #[cfg(feature = "local")]
            Backend::Local(_) => Vec::new(),
        }
    }

    /// The most tokens that the request can be charged for, with the config's `params` and every
    /// choice that they ask for. `None` when nothing limits the reply.
    pub fn most_usage(&self, request: &Request) -> Option<Usage> {
        match &self.backend {
            Backend::Server(server) => server.most_usage(request),
            #[cfg(feature = "local")]
            Backend::Local(_) => Some(Usage::default()),
        }
    }

    /// The request as the OpenAI SDK would send it.
    pub fn for_sdk(&self, request: &Request) -> SdkRequest {
        match &self.backend {
            Backend::Server(server) => server.for_sdk(request),
            #[cfg(feature = "local")]
            Backend::Local(_) => {
                SdkRequest::on_this_machine(self.spec.trim_start_matches("local:"), request)
            }
        }
    }

    /// Streams one reply, with retries. Dropping the future cancels it.
    pub async fn complete(&self, request: &Request, sink: Sink<'_>) -> Result<Reply, Failure> {
        self.complete_metered(request, sink, &Meter::default()).await
    }

    /// The same, keeping a meter on each attempt.
    pub async fn complete_metered(
        &self,
        request: &Request,
        sink: Sink<'_>,
        meter: &Meter,
    ) -> Result<Reply, Failure> {
        match &self.backend {
            Backend::Server(server) => server.complete(request, sink, meter).await,
            #[cfg(feature = "local")]
            Backend::Local(model) => model.complete(request, sink).await,
        }
    }
}

#[cfg(feature = "local")]
fn open_local(name: &str) -> Result<(String, Backend), BadInput> {
    LocalModel::open(name).map(|model| (model.identity(), Backend::Local(model)))
}

#[cfg(not(feature = "local"))]
fn open_local(name: &str) -> Result<(String, Backend), BadInput> {
    Err(bad_input!(
        "local:{name} needs the embedded model, which this build leaves out. Choose a server with \
         --model (see `chemprompt models`), or build chemprompt with its default features"
    ))
}

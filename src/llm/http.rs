//! HTTP clients: trust, proxies and timeouts.

use std::path::Path;
use std::time::Duration;

use reqwest::{Certificate, ClientBuilder, Proxy, Response, Url};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::address::is_loopback;
use super::config::{EndpointSettings, path_in_config};
use super::variables::{Variables, process_variable};
use crate::error::{BadInput, bad_input};

const PROXY_VARIABLES: [&str; 6] =
    ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"];

/// A client builder with chemprompt's TLS, proxy and certificate settings, for the given address.
/// It follows no redirects.
pub fn http_client(url: &str) -> ClientBuilder {
    Transport::default().builder(Url::parse(url).ok().as_ref())
}

#[derive(Default)]
enum Route {
    /// By the usual variables, except to this machine.
    #[default]
    System,
    Direct,
    Through(Url),
}

/// How an endpoint is reached.
#[derive(Default)]
pub struct Transport {
    route: Route,
    authorities: Vec<Certificate>,
    connect_timeout: Option<Duration>,
}

impl Transport {
    pub fn new(settings: &EndpointSettings, config_path: &Path) -> Result<Self, BadInput> {
        let route = match settings.proxy.as_deref() {
            None => Route::System,
            Some("none") => Route::Direct,
            Some(text) => match Url::parse(text) {
                Ok(url) if matches!(url.scheme(), "http" | "https") => Route::Through(url),
                _ => {
                    let path = config_path.display();
                    return Err(bad_input!(
                        "{path}: proxy must be an http:// or https:// address, or \"none\""
                    ));
                }
            },
        };

        let authorities = match &settings.ca_file {
            Some(file) => read_authorities(file, config_path)?,
            None => Vec::new(),
        };
        let connect_timeout = settings.connect_timeout.map(|seconds| seconds.0);
        Ok(Self { route, authorities, connect_timeout })
    }

    /// The proxies that requests may pass through.
    pub fn proxy_urls(&self, variables: Variables) -> Vec<Url> {
        let named = |name: &&str| Url::parse(&variables(name)?).ok();
        match &self.route {
            Route::System => PROXY_VARIABLES.iter().filter_map(named).collect(),
            Route::Direct => Vec::new(),
            Route::Through(url) => vec![url.clone()],
        }
    }

    /// The proxies on the way to this URL.
    pub fn proxies_to(&self, url: &Url) -> Vec<Url> {
        match self.route {
            Route::System if is_loopback(url) => Vec::new(),
            _ => self.proxy_urls(&process_variable),
        }
    }

    pub fn builder(&self, url: Option<&Url>) -> ClientBuilder {
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = reqwest::Client::builder()
            .user_agent(concat!("chemprompt/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(self.connect_timeout.unwrap_or(Duration::from_secs(8)));

        let builder = match &self.route {
            Route::System if !url.is_some_and(is_loopback) => builder,
            Route::System | Route::Direct => builder.no_proxy(),
            Route::Through(url) => {
                Proxy::all(url.clone()).into_iter().fold(builder, ClientBuilder::proxy)
            }
        };

        let is_plain = |url: &Url| url.scheme() != "https";
        if url.is_some_and(|url| is_plain(url) && self.proxies_to(url).iter().all(is_plain)) {
            // The system's trust store is slow to read, and a bare container has none.
            builder.tls_certs_only([])
        } else {
            builder.tls_certs_merge(self.authorities.clone())
        }
    }
}

fn read_authorities(file: &Path, config_path: &Path) -> Result<Vec<Certificate>, BadInput> {
    let path = path_in_config(file, config_path);
    let shown = path.display();
    let pem =
        std::fs::read(&path).map_err(|error| bad_input!("cannot read ca_file {shown}: {error}"))?;
    let certificates = Certificate::from_pem_bundle(&pem).ok().filter(|all| !all.is_empty());
    certificates.ok_or_else(|| bad_input!("ca_file {shown} holds no certificate in PEM format"))
}

/// Lifts the soft limit on open files, which is 256 on some systems: each stream is one.
pub fn allow_many_connections() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(8192);
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

/// The body, as far as it arrives within the limits.
pub async fn read_body(mut response: Response, most_bytes: usize, longest: Duration) -> Vec<u8> {
    let mut body = Vec::new();
    let read = async {
        while body.len() < most_bytes
            && let Ok(Some(bytes)) = response.chunk().await
        {
            body.extend_from_slice(&bytes);
        }
    };
    let _ = tokio::time::timeout(longest, read).await;
    body
}

//! Requests to the hub: redirects, the token, and what its refusals mean.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::header::{ACCEPT_ENCODING, LOCATION, RANGE};
use reqwest::{Method, Response, StatusCode, Url};

use super::{Hub, Repository};
use crate::llm::http::http_client;

const MOST_REDIRECTS: usize = 10;
/// After a 429 that does not say how long to wait.
const USUAL_WAIT_SECONDS: u64 = 10;

/// A failure after which it is worth trying again.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Transient(pub String);

/// The hub limits the rate of requests, and asks for this wait.
#[derive(Debug, thiserror::Error)]
#[error("the hub limits the rate of requests for {} s more", .0.as_secs())]
pub struct RateLimited(pub Duration);

impl From<reqwest::Error> for Transient {
    fn from(error: reqwest::Error) -> Self {
        // The address may be signed or hold a password.
        Self(format!("{:#}", anyhow!(error.without_url())))
    }
}

/// A file on the hub.
pub struct Remote {
    pub name: String,
    pub commit: String,
    /// SHA-256 for a large file, else git's hash.
    pub digest: String,
    pub size: u64,
}

impl Hub {
    /// Describes a file, or gives `None` if the repository lacks it.
    pub(super) async fn describe(
        &self,
        repository: &Repository,
        name: &str,
    ) -> Result<Option<Remote>> {
        let response = self.send(Method::HEAD, repository, name, 0).await?;
        let redirected = response.status().is_redirection();
        if !redirected && !response.status().is_success() {
            let code = header(&response, "x-error-code").unwrap_or("EntryNotFound");
            let missing = response.status() == StatusCode::NOT_FOUND && code == "EntryNotFound";
            return if missing { Ok(None) } else { Err(refusal(&response, repository)) };
        }

        let digest = header(&response, "x-linked-etag").or(header(&response, "etag"));
        let digest = digest.unwrap_or_default().trim_start_matches("W/").trim_matches('"');
        let commit = header(&response, "x-repo-commit").unwrap_or_default();
        let length = header(&response, "content-length").filter(|_| !redirected);
        let size = header(&response, "x-linked-size").or(length).and_then(|size| size.parse().ok());

        // Both become file names.
        let is_hash = |text: &str| {
            [40, 64].contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let size = size.filter(|_| is_hash(digest) && is_hash(commit)).with_context(|| {
            format!("the server gave no commit, checksum or size for {name}; check HF_ENDPOINT")
        })?;
        Ok(Some(Remote {
            name: name.into(),
            commit: commit.into(),
            digest: digest.to_lowercase(),
            size,
        }))
    }

    /// Asks for a file from the byte `from` on. The server may send all of it instead.
    pub(super) async fn get(
        &self,
        repository: &Repository,
        name: &str,
        from: u64,
    ) -> Result<Response> {
        let response = self.send(Method::GET, repository, name, from).await?;
        ensure!(response.status().is_success(), refusal(&response, repository));
        Ok(response)
    }

    async fn send(
        &self,
        method: Method,
        repository: &Repository,
        name: &str,
        from: u64,
    ) -> Result<Response> {
        const BAD_ENDPOINT: &str = "HF_ENDPOINT is no web address";
        let mut url = Url::parse(&self.endpoint).context(BAD_ENDPOINT)?;
        let path = repository.name.split('/').chain(["resolve", &repository.revision, name]);
        url.path_segments_mut().ok().context(BAD_ENDPOINT)?.pop_if_empty().extend(path);
        let home = url.origin();

        for _ in 0..MOST_REDIRECTS {
            let client = http_client(url.as_str());
            let client = client.connect_timeout(self.timeout).read_timeout(self.timeout).build()?;
            let mut request = client.request(method.clone(), url.clone());
            request = request.header(ACCEPT_ENCODING, "identity");
            if let Some(token) = self.token.as_ref().filter(|_| url.origin() == home) {
                request = request.bearer_auth(token);
            }
            if from > 0 {
                request = request.header(RANGE, format!("bytes={from}-"));
            }

            let response = request.send().await.map_err(Transient::from)?;
            let target = header(&response, LOCATION.as_str());
            // The headers that describe a large file come with the redirect to its store.
            let is_followed = |target: &&str| {
                let is_relative = Url::parse(target).is_err() && !target.starts_with("//");
                response.status().is_redirection() && (method == Method::GET || is_relative)
            };
            match target.filter(is_followed) {
                Some(target) => url = url.join(target).context("the server redirects nowhere")?,
                None => return Ok(response),
            }
        }
        bail!("the server keeps redirecting the request for {name}")
    }
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// The hub writes `RateLimit: "resolvers";r=0;t=55`, where `t` is the seconds until it resets.
fn asked_wait(response: &Response) -> Duration {
    let mut fields = header(response, "ratelimit").unwrap_or_default().split([';', ',']);
    let reset = fields.find_map(|field| field.trim().strip_prefix("t="));
    let seconds = reset.or(header(response, "retry-after")).and_then(|text| text.parse().ok());
    Duration::from_secs(seconds.unwrap_or(USUAL_WAIT_SECONDS))
}

fn refusal(response: &Response, repository: &Repository) -> anyhow::Error {
    let status = response.status();
    match (header(response, "x-error-code"), status.as_u16()) {
        (Some("GatedRepo"), _) => {
            anyhow!("it is gated; accept its terms on its Hugging Face page and set HF_TOKEN")
        }
        (Some("RevisionNotFound"), _) => anyhow!("it has no revision {}", repository.revision),
        (Some("RepoNotFound"), _) | (_, 401) => anyhow!(
            "there is no such folder or repository; check the name, or set HF_TOKEN if it is private"
        ),
        (_, 429) => RateLimited(asked_wait(response)).into(),
        (_, 408 | 500..) => Transient(format!("the hub answered {status}")).into(),
        _ => anyhow!("the hub answered {status}; check the name, HF_TOKEN and HF_ENDPOINT"),
    }
}

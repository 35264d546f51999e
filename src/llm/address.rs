//! A server's base URL, which is shown without the secrets that it may hold.

use std::fmt;
use std::net::IpAddr;

use reqwest::Url;
use serde::Deserialize;

use super::secrets;
use crate::error::{BadInput, bad_input};

/// A base URL. `Display` and `Debug` leave out the user, the password and the query.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(Url);

impl Address {
    /// Takes what people paste: with or without `/v1` or the route, and `localhost:8000`.
    pub fn parse(text: &str) -> Result<Self, BadInput> {
        let text = text.trim();
        let url = if text.contains("://") {
            Url::parse(text).ok()
        } else {
            Url::parse(&format!("http://{text}")).ok().filter(is_loopback)
        };
        let Some(mut url) = url.filter(|url| matches!(url.scheme(), "http" | "https")) else {
            return Err(bad_input!(
                "the base URL is not an http:// or https:// address, such as \
                 http://localhost:8000/v1"
            ));
        };

        let path = url.path().trim_end_matches('/').to_owned();
        let base = ["/chat/completions", "/messages"].iter().find_map(|end| path.strip_suffix(end));
        url.set_path(base.unwrap_or(if path.is_empty() { "/v1" } else { &path }));
        url.set_fragment(None);
        Ok(Self(url))
    }

    pub fn url(&self) -> &Url {
        &self.0
    }

    /// Whether it has no user, password or query.
    pub fn is_bare(&self) -> bool {
        self.0.username().is_empty() && self.0.password().is_none() && self.0.query().is_none()
    }

    /// The URL of a route below this address.
    pub fn route(&self, route: &str) -> Url {
        let mut url = self.0.clone();
        url.set_path(&format!("{}/{route}", self.0.path().trim_end_matches('/')));
        url
    }

    /// The part of the query that holds no secret, and so may choose what answers.
    pub fn open_query(&self) -> Vec<String> {
        let open = self.0.query_pairs().filter(|(name, _)| !secrets::is_secret_name(name));
        open.map(|(name, value)| format!("{name}={value}")).collect()
    }
}

/// Whether the URL names this machine.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    match host.parse::<IpAddr>() {
        Ok(ip) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

impl TryFrom<String> for Address {
    type Error = BadInput;

    fn try_from(text: String) -> Result<Self, BadInput> {
        Self::parse(&text)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = self.0.origin().ascii_serialization();
        write!(f, "{origin}{}", self.0.path().trim_end_matches('/'))
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pasted_addresses_come_to_the_same_base() {
        for text in ["localhost:80", "http://LOCALHOST/v1/", "http://localhost/v1/chat/completions"]
        {
            assert_eq!(Address::parse(text).unwrap().to_string(), "http://localhost/v1");
        }
        let at_root = Address::parse("http://lab.test/chat/completions").unwrap();
        assert_eq!(at_root.route("models").as_str(), "http://lab.test/models");
    }

    #[test]
    fn other_hosts_need_a_scheme_and_errors_quote_nothing() {
        for text in ["", "lab.test:8000", "ftp://lab.test", "http://me:hunter2@", "file:///v1"] {
            assert!(!Address::parse(text).unwrap_err().0.contains("hunter2"), "{text}");
        }
    }

    #[test]
    fn secrets_are_not_shown() {
        let address = Address::parse("https://me:hunter2@lab.test/v1?key=abc&pool=2").unwrap();
        assert_eq!(format!("{address} {address:?}"), "https://lab.test/v1 https://lab.test/v1");
        assert_eq!(address.open_query(), ["pool=2"]);
    }

    #[test]
    fn loopback_is_told_from_its_lookalikes() {
        let loopback = |host| is_loopback(&Url::parse(&format!("http://{host}")).unwrap());
        assert!(["localhost", "127.0.0.2", "[::1]", "0.0.0.0"].into_iter().all(loopback));
        assert!(!["localhost.test", "127.0.0.1.test", "192.0.2.1"].into_iter().any(loopback));
    }
}

//! Keeping keys and passwords out of what a server says back.

use base64::Engine;
use percent_encoding::percent_decode_str;
use reqwest::Url;

const MASK: &str = "[hidden]";

/// A shorter key is a placeholder such as `EMPTY`, and masking it would change honest replies.
const SHORTEST_IN_REPLIES: usize = 8;
const SHORTEST_IN_ERRORS: usize = 3;

/// Whether a header or query parameter of this name is likely to hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let signs = ["auth", "key", "token", "secret", "pass", "cookie", "sig", "code"];
    signs.iter().any(|sign| name.contains(sign))
}

/// The secrets that go to one endpoint, longest first.
#[derive(Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        self.0.push(secret.to_owned());
        self.0.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    }

    /// Adds a header's value, without a scheme such as `Bearer`.
    pub fn add_header(&mut self, value: &str) {
        self.add(value.split_once(' ').map_or(value, |(_, token)| token.trim()));
    }

    /// Adds a URL's password and secret parameters, as typed and as sent.
    pub fn add_url(&mut self, url: &Url) {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy();
        let user = Some(url.username()).filter(|user| !user.is_empty());
        // A user without a password is a token.
        let login = url.password().or(user);
        let pairs = url.query().unwrap_or_default().split('&').filter_map(|p| p.split_once('='));
        let values = pairs.filter(|(name, _)| is_secret_name(name)).map(|(_, value)| value);
        for secret in values.chain(login) {
            self.add(secret);
            self.add(&decode(secret));
        }
        if login.is_some() {
            let pair = [url.username(), url.password().unwrap_or_default()].map(decode).join(":");
            self.add(&base64::engine::general_purpose::STANDARD.encode(pair));
        }
    }

    pub fn scrub_error(&self, text: &str) -> String {
        self.scrub(text.to_owned(), SHORTEST_IN_ERRORS)
    }

    pub fn scrub_reply(&self, text: &str) -> String {
        self.scrub(text.to_owned(), SHORTEST_IN_REPLIES)
    }

    /// Scrubs a stream's next piece. An end that may be the start of a secret waits in `held`.
    pub fn scrub_piece(&self, held: &mut String, piece: String) -> String {
        if self.0.is_empty() {
            return piece;
        }
        let mut text = self.scrub(std::mem::take(held) + &piece, SHORTEST_IN_REPLIES);
        let opens_secret = |&start: &usize| {
            let end = &text[start..];
            self.at_least(SHORTEST_IN_REPLIES).any(|secret| secret.starts_with(end))
        };
        if let Some(start) = text.char_indices().map(|(start, _)| start).find(opens_secret) {
            *held = text.split_off(start);
        }
        text
    }

    fn at_least(&self, length: usize) -> impl Iterator<Item = &String> {
        self.0.iter().filter(move |secret| secret.len() >= length)
    }

    fn scrub(&self, text: String, shortest: usize) -> String {
        self.at_least(shortest).fold(text, |text, secret| text.replace(secret, MASK))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_masked_wherever_the_stream_splits_it() {
        let mut secrets = Secrets::default();
        secrets.add("sk-sk-12345");
        let text: Vec<char> = "é sk-sk-sk-12345 and sk-s".chars().collect();
        for size in 1..text.len() {
            let mut held = String::new();
            let scrub = |piece: &[char]| secrets.scrub_piece(&mut held, piece.iter().collect());
            let shown: String = text.chunks(size).map(scrub).collect();
            assert_eq!(shown + &held, "é sk-[hidden] and sk-s");
        }
    }

    #[test]
    fn a_placeholder_key_leaves_replies_alone() {
        let mut secrets = Secrets::default();
        secrets.add("none");
        assert_eq!(secrets.scrub_reply("Answer: none"), "Answer: none");
        assert_eq!(secrets.scrub_error("bad key none"), "bad key [hidden]");
    }

    #[test]
    fn a_password_is_masked_in_every_form() {
        let mut secrets = Secrets::default();
        secrets.add_url(&Url::parse("http://me:p%40ss@lab.test/?api_key=k3y&pool=two").unwrap());
        let scrubbed = secrets.scrub_error("p%40ss p@ss bWU6cEBzcw== k3y two");
        assert_eq!(scrubbed, "[hidden] [hidden] [hidden] [hidden] two");
    }
}

//! Where keys go and where they do not, and the way through proxies and private certificates.

use std::net::TcpStream;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::*;

#[test]
fn a_key_goes_only_to_the_address_that_it_is_configured_for() {
    let keys = [("OPENAI_API_KEY", KEY), ("VLLM_API_KEY", KEY), ("LAB_KEY", KEY)];
    let lab = "[endpoints.lab]\nbase_url = 'https://lab.test/v1'\nkey_variable = 'LAB_KEY'\n\
               headers = { X-Token = 'abc' }\nheader_variables = { X-Other = 'LAB_KEY' }";
    let moved = "[endpoints.openai]\nbase_url = 'https://lab.test/v1'";
    for (spec, base_url, config, headers) in [
        ("openai:m", None, "", 1),
        ("openai:m", Some("https://api.openai.com/v1/"), "", 1),
        ("openai:m", Some("http://api.openai.com/v1"), "", 0),
        ("openai:m", Some("https://api.openai.com.lab.test/v1"), "", 0),
        ("openai:m", Some("https://api.openai.com@lab.test/v1"), "", 0),
        ("openai:m", None, moved, 0),
        ("openai:m", None, "[endpoints.openai]\nconcurrency = 2", 1),
        ("vllm:m", Some("localhost:8001"), "", 0),
        ("lab:m", None, lab, 3),
        ("lab:m", Some("https://lab.test/v1"), lab, 3),
        ("lab:m", Some("https://lab.test:444/v1"), lab, 0),
        ("lab:m", Some("https://lab.test/other/v1"), lab, 0),
    ] {
        let endpoint = resolve(spec, base_url, config, &keys).unwrap();
        assert_eq!(endpoint.headers.len(), headers, "{spec} {base_url:?} {config}");
    }
}

#[test]
fn a_services_own_address_variable_takes_its_key_along() {
    let variables = [("ANTHROPIC_BASE_URL", "https://lab.test/ai"), ("ANTHROPIC_API_KEY", KEY)];
    let endpoint = resolve("anthropic:m", None, "", &variables).unwrap();
    assert_eq!(endpoint.route("messages").as_str(), "https://lab.test/ai/v1/messages");
    assert_eq!(endpoint.headers["x-api-key"], KEY);
    let ollama = resolve("ollama:m", None, "", &[("OLLAMA_HOST", "gpu.test")]).unwrap();
    assert_eq!(ollama.address.to_string(), "http://gpu.test:11434/v1");
}

#[test]
fn a_missing_or_broken_key_is_named_but_not_shown() {
    for keys in [&[][..], &[("OPENAI_API_KEY", "sk-secret\r\nX-Evil: 1")]] {
        let message = resolve("openai:m", None, "", keys).err().unwrap().0;
        assert!(message.contains("OPENAI_API_KEY") && !message.contains("secret"), "{message}");
    }
}

#[tokio::test]
async fn no_redirect_is_followed() {
    let other = Mock::replying("C");
    for kind in ["openai", "anthropic", "azure"] {
        let redirect = Response::empty(307, "text/plain").header("location", &other.url());
        let failure = outcome(redirect, &format!("kind = '{kind}'")).await.unwrap_err();
        assert!(failure.kind == FailureKind::Fatal && failure.message.contains("redirect"));
    }
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn a_key_that_is_quoted_back_is_masked_everywhere() {
    let (start, end) = KEY.split_at(6);
    let thought = Response::delta(json!({"reasoning": KEY}));
    let mock = Mock::scripted([
        Response::error(500, KEY),
        Response::events([thought, say(start), say(end), say(" s"), stop()]),
        Response::error(401, &format!("{} {KEY}", "x".repeat(380))),
    ]);
    let server = server(&mock, "");
    let (reply, deltas) = complete(&server, &request("")).await;
    assert_eq!(reply.as_ref().unwrap().text, "[hidden] s");
    let seen = format!("{reply:?} {deltas:?} {:?}", ask(&server).await);
    assert!(!seen.contains(start), "{seen}");
}

#[tokio::test]
async fn a_password_in_the_url_is_sent_but_never_shown() {
    let mock = Mock::start(|request| Response::error(401, &format!("{request:?} hunter2222")));
    let url = mock.url().replace("//", "//me:hunter2222@") + "?api_key=open-sesame";
    let server = Server::new(resolve("openai:m", Some(&url), "", &[]).unwrap());
    let seen = format!("{:?} {}", ask(&server).await, server.endpoint.identity());
    let sent = &mock.requests()[0];
    assert_eq!(sent.header("authorization"), Some("Basic bWU6aHVudGVyMjIyMg=="));
    assert_eq!(sent.path, "/v1/chat/completions?api_key=open-sesame");
    assert!(!["hunter", "sesame", "bWU6"].iter().any(|secret| seen.contains(secret)), "{seen}");
}

#[tokio::test]
async fn a_configured_proxy_carries_the_request() {
    let (proxy, behind) = (Mock::replying("by proxy"), Mock::replying("direct"));
    let url = proxy.url().replace("//", "//me:hunter2222@").replace("/v1", "");
    let reply = ask(&server(&behind, &format!("proxy = '{url}'"))).await.unwrap();
    let sent = &proxy.requests()[0];
    assert_eq!((&*reply.text, &sent.path), ("by proxy", &(behind.url() + "/chat/completions")));
    assert_eq!(sent.header("proxy-authorization"), Some("Basic bWU6aHVudGVyMjIyMg=="));
}

/// The certificate is for 127.0.0.1, from an authority whose own key was thrown away.
fn with_tls(stream: TcpStream) -> Box<dyn mock::Duplex> {
    let pem = include_bytes!("tls/server.pem");
    let chain = vec![CertificateDer::from_pem_slice(pem).unwrap()];
    let provider = rustls::crypto::CryptoProvider::get_default().unwrap().clone();
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(chain, PrivateKeyDer::from_pem_slice(pem).unwrap());
    let connection = rustls::ServerConnection::new(Arc::new(config.unwrap())).unwrap();
    Box::new(rustls::StreamOwned::new(connection, stream))
}

#[tokio::test]
async fn a_private_certificate_is_trusted_only_when_its_authority_is_named() {
    let mock = Mock::layered(with_tls, |_| Response::text("C"));
    let url = mock.url().replace("http:", "https:");
    let failure = ask(&server_at("lab", &url, "")).await.unwrap_err();
    assert!(failure.kind == FailureKind::Fatal && failure.message.contains("ca_file"), "{failure}");
    let ca_file =
        concat!("ca_file = '", env!("CARGO_MANIFEST_DIR"), "/src/llm/tests/tls/authority.pem'");
    let other_name = url.replace("127.0.0.1", "localhost");
    assert!(ask(&server_at("lab", &other_name, ca_file)).await.is_err());
    assert!(mock.requests().is_empty());
    assert_eq!(ask(&server_at("lab", &url, ca_file)).await.unwrap().text, "C");
}

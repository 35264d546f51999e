//! The config file, and what endpoints make of it.

use std::time::Duration;

use super::*;

const LAB: &str = "[endpoints.lab]\nbase_url = 'https://lab.test/v1'\n";

#[test]
fn the_manuals_example_is_a_valid_config() {
    let manual = include_str!("../../../docs/models.md");
    let example = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let config = Config::parse(example, "config.toml".into()).unwrap();
    assert_eq!(config.provider_names().take(2).collect::<Vec<_>>(), ["lab", "openai"]);
}

#[test]
fn a_mistake_names_its_line_and_never_shows_a_secret() {
    for (line, saying) in [
        ("concurency = 3", "Did you mean \"concurrency\"?"),
        ("api_key = 'sk-secret'", "key_variable"),
        ("key_variable = 'sk-secret'", "not the key"),
        ("headers = 'sk-secret'", "expected a map"),
        ("proxy = 'sk-secret", "string"),
        ("kind = 'antropic'", "Did you mean \"anthropic\"?"),
        ("concurrency = 0", "nonzero"),
        ("stall_timeout = -1", "seconds"),
        ("stall_timeout = inf", "seconds"),
        ("price = { input = -1, output = 1 }", "0 or more"),
        ("price = { input = 1 }", "output"),
        ("[endpoints.local]", "endpoint's name"),
    ] {
        let message = Config::parse(&format!("{LAB}{line}"), "c.toml".into()).unwrap_err().0;
        assert!(message.starts_with("c.toml, line 3: ") && message.contains(saying), "{message}");
        assert!(!message.contains("secret"), "{message}");
    }
}

#[test]
fn settings_that_cannot_work_are_bad_input() {
    for (spec, settings, saying) in [
        ("olama:m", "", "Did you mean \"ollama\"?"),
        ("azure:m", "", "AZURE_OPENAI_ENDPOINT"),
        ("lab:m", "proxy = 'socks5://me:secret@lab.test'", "proxy must be"),
        ("lab:m", "ca_file = 'absent.pem'", "cannot read ca_file absent.pem"),
        ("lab:m", "ca_file = 'Cargo.toml'", "no certificate"),
        ("lab:m", "headers = { 'a b' = 'c' }", "header's name"),
        ("lab:m", "header_variables = { a = 'UNSET' }", "UNSET"),
    ] {
        let message = resolve(spec, None, &format!("{LAB}{settings}"), &[]).err().unwrap().0;
        assert!(message.contains(saying) && !message.contains("secret"), "{message}");
    }
    let message = Model::open("gpt-4o", None, &Config::default()).err().unwrap().0;
    assert!(message.contains("PROVIDER:NAME"));
}

#[test]
fn a_models_price_beats_its_endpoints_and_only_loopback_is_free() {
    let priced = format!(
        "{LAB}price = {{ input = 1, output = 2 }}\nmodels.big.price = {{ input = 3, output = 4 }}"
    );
    let usage = Usage { prompt: 1_000_000, completion: 500_000, ..Usage::default() };
    let cost = |spec, url| resolve(spec, url, &priced, &[]).unwrap().price.map(|p| p.of(usage));
    assert_eq!([cost("lab:m", None), cost("lab:big", None)], [Some(2.0), Some(5.0)]);
    assert_eq!([cost("ollama:m", None), cost("lab:m", Some("https://b.test"))], [Some(0.0), None]);
}

#[test]
fn identity_holds_what_decides_a_reply_in_a_lasting_form() {
    let identity =
        |settings| resolve("lab:m:7b", None, &format!("{LAB}{settings}"), &[]).unwrap().identity();
    let expected = r#"["openai","https://lab.test/v1",[],null,"m:7b",{"a":1,"b":2}]"#;
    assert_eq!(identity("params = { a = 1, b = 2 }"), expected);
    assert_eq!(identity("params = { b = 2, a = 1 }\nconcurrency = 3"), expected);
}

#[test]
fn a_variable_beats_the_configs_timeout() {
    let config = format!("{LAB}stall_timeout = 5");
    let stall = |variables| resolve("lab:m", None, &config, variables).map(|e| e.policy.stall);
    assert_eq!(stall(&[]), Ok(Duration::from_secs(5)));
    assert_eq!(stall(&[("CHEMPROMPT_STALL_TIMEOUT", "0.5")]), Ok(Duration::from_millis(500)));
    assert!(stall(&[("CHEMPROMPT_STALL_TIMEOUT", "soon")]).unwrap_err().0.contains("STALL"));
}

#[test]
fn saving_an_endpoint_keeps_the_rest_of_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/config.toml");
    assert!(Config::load(Some(&path)).is_err());
    let mut config = Config { path: path.clone(), ..Config::default() };
    config.save_endpoint("lab", "http://a.test/v1", Some("LAB_KEY")).unwrap();
    let own = "# mine\nkeys.run = 'f5'\n\n[endpoints.lab]\nbase_url = \"http://a.test/v1\" # here\nretries = 1\n";
    assert_eq!(config.providers()[0].key_variable.as_deref(), Some("LAB_KEY"));
    std::fs::write(&path, own).unwrap();
    config.save_endpoint("lab", "http://b.test/v1", None).unwrap();
    assert!(config.save_endpoint("lab", "http://c.test/v1", Some(KEY)).is_err());
    assert!(config.save_endpoint("a:b", "http://c.test/v1", None).is_err());
    assert_eq!(std::fs::read_to_string(&path).unwrap(), own.replace("a.test", "b.test"));
    assert_eq!(Config::load(Some(&path)).unwrap().keys["run"], ["f5"]);
}

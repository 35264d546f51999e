//! The embedded model through the real binary. The ignored tests download the 135M model.
#![cfg(feature = "local")]

use std::process::Command;

use serde_json::Value;

use crate::support::{Home, Output};

const ASK: [&str; 7] =
    ["ask", "paclitaxel", "hbond_donors", "--yes", "--no-cache", "--json", "--model"];

fn ask(home: &Home, model: &str, more: &[&str]) -> Command {
    home.command(&[&ASK[..], &[model], more].concat())
}

/// Asks the 135M model, with the caller's network settings and hub cache.
fn replies(prompt: &str, more: &[&str], threads: &str) -> Vec<Value> {
    let home = Home::new();
    home.write("test.prompt", prompt);
    let mut command =
        ask(&home, "local:smollm2-135m", &[&["--prompt", "test.prompt"], more].concat());
    let caches = std::env::var_os("XDG_CACHE_HOME").map(Into::into);
    command.env(
        "HF_HOME",
        caches.unwrap_or_else(|| std::env::home_dir().unwrap().join(".cache")).join("huggingface"),
    );
    let is_passed = |name: &str| {
        name.starts_with("HF_") || name.starts_with("SSL_") || name.ends_with("_PROXY")
    };
    command.env_remove("HF_HUB_OFFLINE").env("CHEMPROMPT_THREADS", threads);
    command.envs(std::env::vars().filter(|(name, _)| is_passed(&name.to_uppercase())));
    Output::of(&mut command).ok().json()["replies"].as_array().unwrap().clone()
}

#[test]
#[ignore = "downloads a real model, and needs --release"]
fn the_smallest_model_gives_a_real_answer() {
    let reply = &replies("What is the chemical formula of water?", &["--temperature", "0"], "2")[0];
    assert!(reply["text"].as_str().unwrap().replace('₂', "2").contains("H2O"), "{reply}");
    assert!(reply["usage"]["prompt"].as_u64().unwrap() > 10, "{reply}");
}

#[test]
#[ignore = "downloads a real model, and needs --release"]
fn the_seed_decides_the_replies_whatever_the_threads() {
    let prompt = "--- expert: one\nYou are a chemist.\n--- expert: two\nYou are a biologist.\n\
        --- user\nDescribe {{ material }}.";
    let texts = |seed, threads| -> Vec<Value> {
        let replies = replies(prompt, &["--max-tokens", "30", "--seed", seed], threads);
        assert!(replies.iter().any(|reply| reply["usage"]["reused"] != 0), "{replies:?}");
        replies.iter().map(|reply| reply["text"].clone()).collect()
    };
    let first = texts("1", "2");
    assert_eq!(first, texts("1", "1"));
    assert_ne!(first, texts("2", "2"));
}

#[test]
fn a_model_that_cannot_be_had_is_explained() {
    let home = Home::new();
    Output::of(&mut ask(&home, "local:smollm2-135m", &[])).fails(1, "HF_HUB_OFFLINE");
    Output::of(&mut ask(&home, "local:smollm9", &[])).fails(2, "smollm2-360m");
    Output::of(ask(&home, "local:smollm2-135m", &[]).env("CHEMPROMPT_THREADS", "all"))
        .fails(1, "CHEMPROMPT_THREADS");
}

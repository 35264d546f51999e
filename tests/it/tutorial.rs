//! The tutorial's commands, run as they are written there.

use crate::mock::{Mock, Response};
use crate::support::{BINARY, Home, Output, scatter};

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");

fn shell_blocks(page: &str) -> Vec<&str> {
    let blocks = page.split("```sh\n").skip(1);
    blocks.map(|block| block.split_once("```").expect("a closed block").0).collect()
}

#[test]
fn the_tutorial_leads_from_a_table_to_predictions() {
    let mock = Mock::start(|request| {
        let estimate = request.question().split_once("Estimated logP: ");
        let answer = match estimate.and_then(|(_, rest)| rest.lines().next()) {
            Some(estimate) => estimate.to_owned(),
            None => format!("2.{}", scatter(request.number) % 10),
        };
        Response::text(&format!("Answer: {answer}"))
    });
    let home = Home::new();
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/data");
    std::os::unix::fs::symlink(data, home.path("data")).unwrap();

    let url = mock.url();
    let on_mock = format!(
        "chemprompt() {{ '{BINARY}' --model openai:mock --base-url {url} \"$@\"; }}\nset -ex\n"
    );
    let script = on_mock + &shell_blocks(TUTORIAL).concat();
    let output = Output::of(&mut home.shell(&script)).ok();

    for shown in ["80 dev and 20 test", "truth 4.12 or more", "better: MAE", "20 questions · test"]
    {
        assert!(output.stdout.contains(shown), "no \"{shown}\" in {output:#?}");
    }
    let mut predicted = csv::Reader::from_path(home.path("logp/predicted.csv")).unwrap();
    let low = predicted.headers().unwrap().iter().position(|name| name == "low").unwrap();
    let lows: Vec<f64> =
        predicted.records().map(|row| row.unwrap()[low].parse().unwrap()).collect();
    assert_eq!(lows.len(), 5);
}

//! Case studies from the shell: references, live runs, branches and case files.

use serde_json::{Value, json};

use crate::mock::{Mock, Request, Response};
use crate::pty::Pty;
use crate::support::{Home, Output};

const OWN_CASE: &str = r#"title = "Ethanol"

[[turns]]
knowledge = "A chain's end carbon holds three hydrogens."
user = "What is the formula of `CCO`?"
reference = "Answer: C2H6O"

[turns.checkpoint]
name = "formula"
kind = "formula"
truth = "C2H6O"

[[turns]]
knowledge = "Carbon weighs 12.011."

[[turns]]
user = "What is its molecular weight?"

[turns.checkpoint]
name = "molecular weight"
kind = "number"
truth = 46.07
unit = "g/mol"
tolerance = 0.1
"#;

fn live(home: &Home, mock: &Mock, args: &[&str]) -> Output {
    home.run(&[&["case"], args, &["--model", "openai:m", "--base-url", &mock.url()]].concat())
}

fn home_with_case() -> Home {
    let home = Home::new();
    home.write("own.toml", OWN_CASE);
    home
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

/// Knows the formula only when it is told about hydrogens.
fn learner(request: &Request) -> Response {
    Response::text(match request.question() {
        asked if asked.contains("weight") => "Answer: 0.0461 kg/mol",
        asked if asked.contains("hydrogens") => "Answer: C2H5OH",
        _ => "Answer: C2H2O",
    })
}

#[test]
fn references_replay_without_a_model_and_say_who_wrote_them() {
    let home = Home::new();
    let listed = Value::from(home.run(&["case", "list", "--json"]).ok().json_lines());
    assert_eq!(column(&listed, "name"), json!(["macmillan", "paclitaxel", "licoo2"]));
    let whole = home.run(&["case", "replay", "LiCoO2", "--json"]).ok().json();
    assert_eq!((&whole["score"], &whole["model"]), (&json!(1.0), &Value::Null));
    assert_eq!(whole["reference"], "model-written");
    let shown = home.run(&["case", "replay", "macmillan"]).ok().stdout;
    assert_eq!(shown.matches("[reference, model-written]").count(), 8);
    assert!(shown.contains("[structure] C13H15NO") && shown.contains(|c| ('⠁'..='⣿').contains(&c)));
    home.run(&["case", "replay", "macmilan"]).fails(2, "Did you mean \"macmillan\"?");
}

#[test]
fn a_live_run_grades_the_model_and_never_sends_the_reference() {
    let (home, mock) = (Home::new(), Mock::replying("Answer: 2"));
    let whole = live(&home, &mock, &["replay", "macmillan", "--live", "--json"]).ok().json();
    assert_eq!(
        column(&whole["checkpoints"], "score"),
        json!([0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0])
    );
    let last = mock.requests().pop().unwrap().body["messages"].take();
    assert_eq!(last.as_array().unwrap().len(), 16);
    assert!(!last.to_string().contains("C15H22N2O"));
    assert_eq!(home.run(&["case", "replay", "macmillan-1", "--json"]).ok().json(), whole);
}

#[test]
fn with_and_without_knowledge_stand_side_by_side() {
    let (home, mock) = (home_with_case(), Mock::start(learner));
    let both =
        live(&home, &mock, &["replay", "own.toml", "--live", "--compare", "--json"]).ok().json();
    assert_eq!(column(&both["checkpoints"], "scores"), json!([[1.0, 0.6], [1.0, 1.0]]));
    let requests = mock.requests();
    assert_eq!(requests.len(), 5);
    assert!(!requests[4].body.to_string().contains("12.011"));
    let table = home.run(&["case", "compare", "own-1", "own-2"]).ok().stdout;
    assert!(table.contains("without knowledge") && table.contains("1.6 of 2"), "{table}");
}

#[test]
fn a_fork_is_kept_beside_its_parent_and_can_become_a_case() {
    let (home, mock) = (home_with_case(), Mock::start(learner));
    live(&home, &mock, &["replay", "own.toml", "--live"]).ok();
    let fork =
        live(&home, &mock, &["fork", "own-1", "3", "--user", "How heavy?", "--json"]).ok().json();
    assert_eq!((mock.requests().len(), &fork["fork"]), (4, &json!({"parent": "own-1", "turn": 3})));
    let both = home.run(&["case", "compare", "own-1", "own-2", "--json"]).ok().json();
    assert_eq!(both["checkpoints"][1]["scores"], json!([1.0, 0.0]));
    live(&home, &mock, &["fork", "own-1", "9"]).fails(2, "own-1 has 3 turns");

    live(&home, &mock, &["ask", "Is it toxic?", "--in", "own-2"]).ok();
    home.run(&["case", "save", "own-2", "mine"]).ok();
    home.run(&["case", "save", "own-1", "Mine"]).fails(2, "is taken");
    let page = home.run(&["case", "export", "mine"]).ok().stdout;
    assert!(
        page.contains("**reference, recorded from openai:m**") && page.contains("Is it toxic?")
    );
    home.write("again.toml", home.run(&["case", "export", "mine", "--format", "toml"]).ok().stdout);
    assert_eq!(home.run(&["case", "replay", "again.toml", "--json"]).ok().json()["score"], 0.5);
    home.run(&["case", "delete", "mine", "--yes"]).ok();
    home.run(&["case", "replay", "mine"]).fails(2, "no case is called");
}

const CINNAMAL_PRODUCT: &str = "O=CCC(c1ccccc1)c1cn(C)c2ccccc12";
const OTHER_QUESTION: [&str; 5] = ["fork", "macmillan", "6", "--user", "And cinnamaldehyde?"];

fn knows_the_product() -> Mock {
    Mock::start(|_| Response::text(&format!("Answer: {CINNAMAL_PRODUCT}")))
}

/// A field of the checkpoints from the fork at turn 6 on.
fn since_fork(whole: &Value, field: &str) -> Value {
    column(&whole["checkpoints"], field).as_array().unwrap()[5..].into()
}

#[test]
fn flags_keep_edit_or_drop_the_checkpoints_of_a_changed_question() {
    let (home, mock) = (Home::new(), knows_the_product());
    let fork = |flags: &[&str]| live(&home, &mock, &[&OTHER_QUESTION, flags].concat());
    fork(&["--truth", "6=C1CC"]).fails(2, "turn 6: the truth \"C1CC\" is no SMILES");
    fork(&["--keep", "7", "--drop", "8,7"]).fails(2, "name turn 7 twice");
    fork(&["--drop", "2"]).fails(2, "turn 2 lies before the fork");
    assert!(mock.requests().is_empty());

    let truth = format!("6={CINNAMAL_PRODUCT}");
    let run = fork(&["--truth", &truth, "--drop", "rest", "--keep", "8", "--json"]).ok();
    assert_eq!(since_fork(&run.json(), "name"), json!(["product", "enantiomer"]));
    assert_eq!(since_fork(&run.json(), "score"), json!([1.0, 0.0]));
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);

    let table = home.run(&["case", "compare", "macmillan", "macmillan-1"]).ok().stdout;
    assert!(table.contains("product, other truth"), "{table}");
    let shown = home.run(&["case", "replay", "macmillan-1"]).ok().stdout;
    assert!(!shown.contains("3-(1-methylindol-3-yl)butanal"), "{shown}");
}

#[test]
fn a_script_without_those_flags_keeps_the_truths_and_is_told() {
    let (home, mock) = (Home::new(), knows_the_product());
    let run = live(&home, &mock, &[&OTHER_QUESTION[..], &["--json"]].concat()).ok();
    assert!(run.stderr.contains("the question changed, but turn 6 (product) is graded against"));
    assert_eq!(since_fork(&run.json(), "score"), json!([0.2, 0.0, 0.0]));
    assert_eq!(since_fork(&run.json(), "unconfirmed"), json!([true, true, true]));

    let shown = home.run(&["case", "replay", "macmillan-1"]).ok().stdout;
    assert_eq!(shown.matches("the truth is unconfirmed").count(), 3);
}

#[test]
fn a_terminal_is_asked_about_each_checkpoint() {
    let (home, mock) = (Home::new(), knows_the_product());
    let model = ["--model", "openai:m", "--base-url", &mock.url()];
    let mut pty = Pty::start(&home.command(&[&["case"][..], &OTHER_QUESTION, &model].concat()));

    pty.wait_for("turn 6 (product)").send("e\nC1CC\n").wait_for("is no SMILES");
    pty.send(&format!("e\n{CINNAMAL_PRODUCT}\n")).wait_for("turn 7 (product formula)");
    assert_eq!(pty.send("d\nk\n").ended(), 0);

    let whole = home.run(&["case", "replay", "macmillan-1", "--json"]).ok().json();
    assert_eq!(since_fork(&whole, "truth"), json!([CINNAMAL_PRODUCT, "S"]));
    assert_eq!(since_fork(&whole, "unconfirmed"), json!([false, false]));
}

#[test]
fn empty_and_rejected_turns_do_not_break_the_rest() {
    let replies = [Response::text(" "), Response::error(400, "no"), Response::text("Answer: 46.1")];
    let (home, mock) = (home_with_case(), Mock::scripted(replies));
    let run = live(&home, &mock, &["replay", "own.toml", "--live", "--json"]).fails(1, "turn 2");
    assert_eq!(column(&run.json()["turns"], "state"), json!(["replied", "failed", "replied"]));
    assert_eq!(column(&run.json()["checkpoints"], "score"), json!([0.0, 1.0]));
    let last = mock.requests().pop().unwrap();
    assert_eq!(column(&last.body["messages"], "role"), json!(["user"]));
    assert!(last.question().contains("`CCO`"));
}

#[test]
fn a_dialogue_that_outgrows_the_context_says_so_and_resumes() {
    let too_long = Response::error(400, "This model's maximum context length is 64 tokens");
    let (home, mock) = (home_with_case(), Mock::scripted([Response::text("C2H6O"), too_long]));
    live(&home, &mock, &["replay", "own.toml", "--live"]).fails(1, "the dialogue is too long");
    assert_eq!(mock.requests().len(), 2);
    let larger = Mock::start(learner);
    let whole = live(&home, &larger, &["replay", "own-1", "--resume", "--json"]).ok().json();
    assert_eq!((larger.requests().len(), &whole["score"]), (2, &json!(1.0)));
}

#[test]
fn a_follow_up_question_continues_the_latest_answer() {
    let (home, mock) = (Home::new(), Mock::replying("Answer: B"));
    let question = &home.run(&["questions", "--limit", "1", "--json"]).ok().json();
    let [material, task] = ["material", "task"].map(|field| question[field].as_str().unwrap());
    home.run(&["ask", material, task, "--quick", "--model", "openai:m", "--base-url", &mock.url()])
        .ok();
    live(&home, &mock, &["ask", "Why?"]).ok();
    let sent: Vec<_> = mock.requests().into_iter().map(|r| r.body["messages"].clone()).collect();
    let more = [
        json!({"role": "assistant", "content": "Answer: B"}),
        json!({"role": "user", "content": "Why?"}),
    ];
    assert_eq!(sent[1], Value::from([&sent[0].as_array().unwrap()[..], &more].concat()));
}

#[test]
fn a_broken_case_file_is_named_with_its_line() {
    let home = Home::new();
    for (good, bad, saying) in [
        ("reference =", "referense =", "line 6: unknown field `referense`"),
        (
            "truth = \"C2H6O\"",
            "truth = \"C2Xx\"",
            "line 8: turn 1: the truth \"C2Xx\" is no formula",
        ),
        ("46.07", "\"46,07\"", "line 19: turn 3: the truth \"46,07\" is no number"),
        ("0.1", "-1", "line 19: turn 3: the tolerance"),
        ("\"molecular weight\"", "\"formula\"", "line 19: turn 3: an earlier checkpoint"),
        ("\"Carbon weighs 12.011.\"", "\" \"", "line 13: turn 2: there is nothing to send"),
        ("`CCO`", "C/C=C\\C", "single quotes"),
        (OWN_CASE, "", "has no turn"),
    ] {
        home.write("own.toml", OWN_CASE.replace(good, bad));
        home.run(&["case", "replay", "own.toml"]).fails(2, saying);
    }
    home.write("own.toml", format!("\u{feff}{}", OWN_CASE.replace('\n', "\r\n")));
    assert_eq!(home.run(&["case", "replay", "own.toml", "--json"]).ok().json()["score"], 1.0);
}

//! No command loses the user's work.

use std::io::Read;
use std::process::Stdio;

use rusqlite::Connection;

use crate::mock::{Mock, Response};
use crate::support::{BINARY, Home, Output, eventually};

const TABLE: &str = "name,smiles,logp\nethanol,CCO,-0.3\n";

#[test]
fn nothing_is_written_over_the_database_or_an_input() {
    let (home, mock) = (Home::new(), Mock::start(Mock::guess));
    home.write("mine.csv", TABLE);
    home.write("mine.prompt", "{{ question }}");
    home.on(&mock, "run --data mine.csv --task logp").ok();

    for (line, refusal) in [
        ("prompt export logp -o test.db", "is the database"),
        ("facts CCO --svg test.db", "is the database"),
        ("facts CCO --png ./test.db", "is the database"),
        ("report -o test.db-wal", "is the database"),
        ("export --data mine.csv -o mine.csv", "is your data"),
        ("report --data mine.csv -o mine.csv", "is your data"),
        ("prompt export logp --data . -o mine.csv", "is your data"),
        ("prompt export logp --prompt mine.prompt -o mine.prompt", "is your prompt"),
        ("optimize --task logp --prompt mine.prompt -o mine.prompt", "is your prompt"),
    ] {
        home.line(line).fails(2, refusal);
    }
    assert_eq!(std::fs::read_to_string(home.path("mine.csv")).unwrap(), TABLE);
    assert_eq!(home.line("runs --json").ok().json_lines().len(), 1);
}

/// Runs a command where no file can grow beyond this many blocks.
fn on_a_full_disk(home: &Home, blocks: u32, line: &str) -> Output {
    Output::of(&mut home.shell(&format!("trap '' XFSZ; ulimit -f {blocks}; exec {BINARY} {line}")))
}

#[test]
fn a_full_disk_leaves_the_old_file_and_no_stump() {
    let (home, mock) = (Home::new(), Mock::start(Mock::guess));
    home.on(&mock, "run --task logp").ok();
    home.write("report.html", "the old report");

    on_a_full_disk(&home, 8, "report -o report.html").fails(2, "cannot write report.html");
    assert_eq!(std::fs::read_to_string(home.path("report.html")).unwrap(), "the old report");
    assert_ne!(on_a_full_disk(&home, 8, "sessions export default moved").status, 0);
    home.line("sessions export default moved").ok();
}

#[test]
fn runs_and_reports_are_read_where_nothing_can_be_written() {
    let (home, mock) = (Home::new(), Mock::start(Mock::guess));
    let results = home.on(&mock, "run --task logp --strategy zero-shot --json").ok().json();
    assert_eq!(on_a_full_disk(&home, 0, "report --json").ok().json(), results);
    assert_eq!(on_a_full_disk(&home, 0, "runs --json").ok().json()["run"], 1);

    home.write("old.db", include_bytes!("../fixtures/format_1.db"));
    assert_eq!(
        on_a_full_disk(&home, 0, "report 1 --json --db old.db").ok().json()["results"][0]["n"],
        2
    );
    assert!(
        std::fs::read(home.path("old.db")).unwrap() == include_bytes!("../fixtures/format_1.db")
    );
}

#[test]
fn a_deleted_session_cannot_be_read_in_the_file() {
    let (home, mock) = (Home::new(), Mock::replying("Because of zorblium.\nAnswer: A"));
    home.write("secret.prompt", "Zorblium is the key. {{ question }}");
    home.line("sessions create kept").ok();
    for line in [
        "ask aspirin logp --prompt secret.prompt",
        "case ask Zorblium?",
        "suggest urea logp --prompt secret.prompt",
    ] {
        home.on(&mock, &format!("{line} --session gone"));
    }
    let is_readable =
        || !Output::of(&mut home.shell("grep -il zorblium test.db*")).stdout.is_empty();
    assert!(is_readable());

    home.line("sessions delete gone --yes").ok();
    assert!(!is_readable());
}

#[test]
fn a_command_says_which_of_several_sessions_it_used() {
    let home = Home::new();
    assert_eq!(home.line("prompt show logp").ok().stderr, "");
    home.line("sessions create fresh").ok();
    assert!(home.line("prompt export logp").ok().stderr.contains("in session fresh"));
}

#[test]
fn a_locked_database_stalls_no_stream() {
    let home = Home::new();
    let mock = Mock::start(|_| Response::text(&"word ".repeat(300)).paced_ms(10));
    let mut ask = home.command_on(&mock, "ask aspirin logp --strategy zero-shot");
    let mut child = ask.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the request", || !mock.requests().is_empty());

    // The run's heartbeat now waits for this lock until the whole reply has been read.
    let other = Connection::open(home.path("test.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let mut reply = vec![0; "── reply\n".len() + 5 * 300];
    let mut stdout = child.stdout.take().unwrap();
    stdout.read_exact(&mut reply).unwrap();
    drop(other);

    assert!(child.wait().unwrap().success());
}

#[test]
fn the_log_tells_what_happened_and_holds_no_key() {
    let mock =
        Mock::start(|request| Response::error(400, request.header("authorization").unwrap()));
    let home = Home::new();
    let address = mock.url() + "?key=hunter2-secret";
    let config = format!("[endpoints.lab]\nbase_url = \"{address}\"\nkey_variable = \"LAB_KEY\"\n");
    home.write("config.toml", config);

    let mut ask =
        home.command(&["ask", "aspirin", "logp", "--model", "lab:m", "--config", "config.toml"]);
    Output::of(ask.env("LAB_KEY", "sk-hunter2-secret").env("CHEMPROMPT_LOG", "bug.log"))
        .fails(1, "400");
    let log = std::fs::read_to_string(home.path("bug.log")).unwrap();
    assert!(
        log.contains("run begins") && log.contains("no reply") && !log.contains("hunter2"),
        "{log}"
    );
}

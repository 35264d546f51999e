//! The database under kills, sharing, damage and age, and what it must never hold.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rusqlite::Connection;

use crate::mock::{Mock, Response};
use crate::pty::Pty;
use crate::support::{BINARY, Home, Output, eventually, scatter};

const RUN: &str = "run --strategy zero-shot --split test --json";

#[test]
fn a_hundred_kills_leave_a_sound_database_with_every_finished_reply() {
    let (home, mock) = (Home::new(), Mock::start(|request| Mock::guess(request).after_ms(2)));
    let (run, mut stored) = (format!("{RUN} --domain molecule --concurrency 1"), 0);
    home.on(&Mock::start(|_| Response::error(401, "")), &run).fails(1, "--resume");
    for kill in 0..100 {
        let before = mock.requests().len();
        let mut child = home
            .command_on(&mock, "run --resume")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while mock.requests().len() < before + scatter(kill) % 3
            && child.try_wait().unwrap().is_none()
        {
            std::thread::yield_now();
        }
        std::thread::sleep(std::time::Duration::from_micros(scatter(kill + 100) as u64 % 4000));
        child.kill().and_then(|()| child.wait()).unwrap();
        let db = Connection::open(home.path("test.db")).unwrap();
        assert_eq!(
            db.query_row("PRAGMA integrity_check", [], |row| row.get(0)),
            Ok("ok".to_owned())
        );
        let now: u32 = db.query_row("SELECT count(*) FROM ballots", [], |row| row.get(0)).unwrap();
        // A request is sent only once the reply before it is stored.
        assert!(now as usize + kill + 1 >= mock.requests().len() && now >= stored);
        stored = now;
    }
    let resumed = home.on(&mock, "run --resume --json").ok().json();
    assert_eq!(resumed["results"], Home::new().on(&mock, &run).ok().json()["results"]);
}

#[test]
fn a_tui_and_several_batches_share_one_database() {
    let (home, mock) = (Home::new(), Mock::start(Mock::guess));
    let start = |domain| {
        home.command_on(&mock, &format!("{RUN} --domain {domain} --limit 100"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let batches = ["molecule", "enzyme", "crystal"].map(start);
    let mut pty = Pty::start(&home.command_on(&mock, ""));
    pty.wait_for("In a SMILES").send("\t\rmeanwhile\x12").wait_for("of 3)");
    for batch in batches {
        assert_eq!(
            Output::from(batch.wait_with_output().unwrap()).ok().json()["results"][0]["n"],
            100
        );
    }
    pty.send("\x1bOR");
    eventually("three finished runs", || pty.screen().contents().matches("100/100").count() == 3);
}

#[test]
fn a_full_disk_is_named_and_the_draft_is_kept() {
    let home = Home::new();
    home.line("sessions create first").ok();
    let mut pty =
        Pty::start(&home.shell(&format!("trap '' XFSZ; ulimit -f 400; TMPDIR=$PWD exec {BINARY}")));
    pty.wait_for("In a SMILES").send("\t");
    for round in 0..4 {
        pty.send(&format!(
            "\x1b[200~{}round {round}\x1b[201~\x1bOR\x1bOQ",
            "long line\n".repeat(4000)
        ))
        .wait_for(&format!("round {round}"));
    }
    pty.wait_for("not saved yet").send("\x11").wait_for("did not take your draft").ended();
    assert!(Output::of(&mut home.shell("cat chemprompt-draft-*")).ok().stdout.contains("round 3"));
}

#[test]
fn a_damaged_foreign_or_newer_database_is_left_as_it_is() {
    let home = Home::new();
    home.write(
        "damaged.db",
        "not a database, though it is long enough to be taken for one ".repeat(50),
    );
    Connection::open(home.path("foreign.db"))
        .unwrap()
        .execute_batch("CREATE TABLE theirs (x)")
        .unwrap();
    home.line("sessions --db newer.db").ok();
    Connection::open(home.path("newer.db"))
        .unwrap()
        .pragma_update(None, "user_version", 999)
        .unwrap();
    for name in ["damaged.db", "foreign.db", "newer.db"] {
        let before = std::fs::read(home.path(name)).unwrap();
        let refused = home.line(&format!("sessions create x --db {name}"));
        assert!(refused.status != 0 && refused.stderr.contains(name), "{refused:?}");
        assert!(std::fs::read(home.path(name)).unwrap() == before, "{name}");
    }
}

#[test]
fn a_session_moves_whole_into_a_database_that_is_in_use() {
    let (home, mock) = (Home::new(), Mock::start(Mock::guess));
    home.on(&mock, &format!("{RUN} --task logp --session mine")).ok();
    home.on(&mock, "ask aspirin density --db other.db").ok();
    home.line("sessions export mine mine.file").ok();
    home.line("sessions import mine.file --db other.db").ok();
    let replies = |db: &str| {
        home.line(&format!("export --session mine --db {db}"))
            .ok()
            .json_lines()
            .iter()
            .map(|line| (line["score"].clone(), line["replies"].clone()))
            .collect::<Vec<_>>()
    };
    assert_eq!((replies("other.db").len(), replies("other.db")), (40, replies("test.db")));
}

#[test]
fn keys_and_passwords_are_nowhere_but_in_the_request() {
    let mock = Mock::start(|request| match request.number {
        0 => Response::error(
            400,
            &format!("bad request from {}", request.header("authorization").unwrap()),
        ),
        _ => Mock::guess(request),
    });
    let home = Home::new();
    home.write(
        "config.toml",
        format!("[endpoints.lab]\nbase_url = \"{}\"\nkey_variable = \"LAB_KEY\"\n", mock.url()),
    );
    let with_password = mock.url().replace("://", "://me:hunter2-secret@");
    let lines = [
        format!("{RUN} --limit 3 --model lab:mock"),
        "export".into(),
        "doctor --model lab:mock".into(),
        format!("{RUN} --limit 3 --model openai:x --base-url {with_password}"),
    ];
    for line in lines {
        let output = Output::of(
            home.command(&line.split(' ').collect::<Vec<_>>())
                .env("LAB_KEY", "sk-hunter2-secret")
                .env("CHEMPROMPT_CONFIG", "config.toml"),
        );
        assert!(!format!("{output:?}").contains("hunter2"), "{output:?}");
    }
    assert_eq!(mock.requests()[0].header("authorization"), Some("Bearer sk-hunter2-secret"));
    assert_eq!(Output::of(&mut home.shell("grep -r hunter2 .")).status, 1);
    assert_eq!(std::fs::metadata(home.path("test.db")).unwrap().permissions().mode() & 0o077, 0);
}

/// Never make this file anew: add another beside it when the format changes.
#[test]
fn a_database_of_format_1_opens_whole() {
    let home = Home::new();
    home.write("test.db", include_bytes!("../fixtures/format_1.db"));
    let report = home.line("report 1 --json").ok().json();
    assert_eq!([&report["results"][0]["n"], &report["results"][0]["overridden"]], [2, 1]);
    assert_eq!(home.line("rescore 1 --json").ok().json(), report);
    let kept = [
        ("prompt show logp", "A draft."),
        ("material list", "sylvite"),
        ("case replay licoo2-1", "Answer"),
        ("optimize --task metallic --resume", "test questions"),
    ];
    kept.iter()
        .for_each(|(line, text)| assert!(home.line(line).ok().stdout.contains(text), "{line}"));
}

#[test]
fn the_sample_session_rescores_to_the_same_figures() {
    let home = Home::new();
    home.line("sessions sample").ok();
    let runs = home.line("runs --session sample --json").ok().json_lines();
    assert!(!runs.is_empty());
    for run in runs {
        assert_eq!(
            home.line(&format!("report {} --json", run["run"])).ok().json(),
            home.line(&format!("rescore {} --json", run["run"])).ok().json()
        );
    }
}

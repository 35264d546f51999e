//! Journeys through the TUI in a pseudo-terminal, and the faults of terminals.

use std::process::{Command, Stdio};

use rustix::process::Signal;

use crate::mock::Mock;
use crate::pty::Pty;
use crate::support::{BINARY, Home, Output, eventually};

const QUIT: &str = "\x11";
const HOSTILE: &str = "\x1b]52;c;aGk=\x07\x1b[2J\u{9b}31m Answer: 4";

fn open(command: &Command) -> Pty {
    let mut pty = Pty::start(command);
    pty.wait_for("In a SMILES");
    pty
}

fn draft(home: &Home) -> String {
    home.line("prompt show hbond_donors").ok().stdout
}

#[test]
fn a_new_user_tunes_a_prompt_and_finds_it_on_return() {
    let (home, mock) = (Home::new(), Mock::replying("Three OH and one NH.\nAnswer: 4"));
    let mut pty = open(&home.command_on(&mock, ""));
    pty.send("/pacl don\r\t\rAmides count too.\x12")
        .wait_for("(3 of 3)  score 1.0")
        .send(QUIT)
        .restored();
    assert_eq!(pty.ended(), 0);
    assert!(mock.requests().len() == 3 && mock.requests()[0].says("Amides count too."));
    Pty::start(&home.command(&[]))
        .wait_for("Amides count too.")
        .wait_for("score 1.0")
        .wait_for("openai:mock");
}

#[test]
fn a_hang_up_saves_the_draft_and_ends_the_process_even_without_its_signal() {
    for trap in ["", "trap '' HUP; "] {
        let home = Home::new();
        let mut pty = open(&home.shell(&format!("{trap}exec {BINARY}")));
        pty.send("\t\rtyped last").wait_for("typed last").hang_up().ended();
        assert!(draft(&home).contains("typed last"));
    }
}

#[test]
fn a_signal_saves_the_draft_and_restores_the_terminal() {
    for signal in [Signal::TERM, Signal::INT, Signal::QUIT] {
        let home = Home::new();
        let mut pty = open(&home.command(&[]));
        assert_eq!(
            pty.send("\t\rtyped last").wait_for("typed last").signal(signal).restored().ended(),
            1
        );
        assert!(draft(&home).contains("typed last"));
    }
}

#[test]
fn a_draft_saves_itself_before_a_kill() {
    let home = Home::new();
    let mut pty = open(&home.command(&[]));
    pty.send("\t\rnever run");
    eventually("the draft", || draft(&home).contains("never run"));
}

#[test]
fn it_suspends_resumes_and_resizes() {
    let home = Home::new();
    let mut pty = open(&home.command(&[]));
    pty.send("\x1a").restored();
    eventually("the screen to return", || {
        pty.signal(Signal::CONT).screen().contents().contains("Grading")
    });
    pty.resize(24, 4)
        .wait_for("chemprompt needs")
        .resize(160, 45)
        .wait_for("F6 Optimise")
        .wait_for("--- knowledge");
}

#[test]
fn a_large_paste_with_wide_characters_arrives_whole_and_runs_nothing() {
    let (home, mock) = (Home::new(), Mock::replying(""));
    let pasted = "水は極性\r".repeat(10_000) + "\x12\r";
    let mut pty = open(&home.command_on(&mock, ""));
    pty.send(&format!("\t\x1b[200~{pasted}the end\x1b[201~"))
        .wait_for("the end")
        .send(QUIT)
        .ended();
    assert_eq!((draft(&home).matches("水は極性\n").count(), mock.requests().len()), (10_000, 0));
}

#[test]
fn a_paste_that_the_terminal_does_not_mark_lands_in_the_editor_with_its_tabs() {
    let (home, mock) = (Home::new(), Mock::replying(""));
    let mut pty = open(&home.command_on(&mock, ""));
    pty.send("\t").wait_for("┏ Prompt");

    pty.send(&("Phenol\t9.95\r".repeat(1000) + "the end")).wait_for("the end").send(QUIT).ended();
    assert_eq!(draft(&home).matches("Phenol    9.95\n").count(), 1000);
}

#[test]
fn colours_are_the_terminals_own_sixteen_or_none() {
    let colours = |no_color: &str| {
        let home = Home::new();
        let screen = open(home.command(&[]).env("NO_COLOR", no_color)).wait_for("quit").screen();
        let cells = (0..24).flat_map(|row| (0..80).map(move |column| (row, column)));
        let cells: Vec<_> =
            cells.map(|(row, column)| screen.cell(row, column).unwrap().clone()).collect();
        assert!(cells.iter().any(vt100::Cell::inverse));
        cells
            .iter()
            .map(vt100::Cell::fgcolor)
            .filter(|colour| *colour != vt100::Color::Default)
            .collect::<Vec<_>>()
    };
    let usual = colours("");
    assert!(
        !usual.is_empty() && usual.iter().all(|colour| matches!(colour, vt100::Color::Idx(..16)))
    );
    assert_eq!(colours("1"), []);
}

#[test]
fn escape_sequences_in_replies_and_data_never_reach_the_terminal() {
    let (home, mock) = (Home::new(), Mock::replying(HOSTILE));
    let mut pty = open(&home.command_on(&mock, ""));
    pty.send("\x14").wait_for("␛]52;c;");
    home.write("data.csv", format!("name,smiles,logp\n{HOSTILE},CCO,-0.3\n"));
    let printed = [
        "ask aspirin logp",
        "ask aspirin logp --json",
        "export --format csv",
        "questions --data data.csv",
    ]
    .map(|line| home.on(&mock, line).ok());
    for text in
        printed.iter().flat_map(|output| [&output.stdout, &output.stderr]).chain([&pty.raw()])
    {
        assert!(!text.contains("\x1b]52") && !text.contains(['\u{9b}', '\x07']), "{text:?}");
    }
    pty.send("y");
    eventually("the copy", || pty.raw().contains("\x1b]52;c;"));
}

#[test]
fn the_prompt_goes_to_the_users_editor_and_back() {
    let home = Home::new();
    open(home.command(&[]).env("EDITOR", "echo 'From outside {{ question }}' >"))
        .send("\t\x1b[20~")
        .wait_for("From outside");
}

#[test]
fn a_click_selects_a_task() {
    let home = Home::new();
    let mut pty = open(&home.command(&[]));
    let screen = pty.wait_for("glycocholic").screen().contents();
    let row = 1 + screen.lines().position(|line| line.contains("  solubility")).unwrap();

    pty.send(&format!("\x1b[<0;8;{row}M\x1b[<0;8;{row}m")).wait_for("Prompt · solubility");
}

#[test]
fn without_a_terminal_it_says_so_and_a_closed_pipe_ends_quietly() {
    let home = Home::new();
    home.run(&[]).fails(2, "needs a terminal");
    let mut child = home
        .command(&["questions", "--json"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    assert_eq!(Output::from(child.wait_with_output().unwrap()).ok().stderr, "");
}

/// sshd serves the one connection on the client's own pipes (`-i`), so no port is opened.
#[test]
#[ignore = "needs sshd and tmux"]
fn it_works_in_tmux_and_survives_a_dropped_ssh_connection() {
    let home = Home::new();
    let (folder, db) =
        (home.path("").display().to_string(), home.path("test.db").display().to_string());
    Output::of(&mut home.shell("ssh-keygen -q -N '' -t ed25519 -f key")).ok();
    home.write(
        "sshd_config",
        format!(
            "HostKey {folder}key\nAuthorizedKeysFile {folder}key.pub\nStrictModes no\nUsePAM yes\n"
        ),
    );
    let ssh = format!(
        "exec ssh -tt -F none -i key -o UserKnownHostsFile=known -o StrictHostKeyChecking=no -o 'ProxyCommand=/usr/sbin/sshd -i -f {folder}sshd_config' localhost"
    );
    let run = format!("{BINARY} --db {db}");
    let mut pty = open(&home.shell(&format!("{ssh} 'echo $$ > {folder}pid; exec {run}'")));
    pty.send("\t\rover ssh")
        .wait_for("over ssh")
        .resize(160, 45)
        .wait_for("F6 Optimise")
        .signal(Signal::KILL);
    eventually("the remote process to end", || {
        Output::of(&mut home.shell("grep -v ') Z' /proc/$(cat pid)/stat")).status != 0
    });
    assert!(draft(&home).contains("over ssh"));
    let mut pty = Pty::start(&home.shell(&format!("exec tmux -S socket -f /dev/null new {run}")));
    pty.wait_for("over ssh")
        .send("\t\r\x1b[200~水 in tmux\x1b[201~")
        .wait_for("水 in tmux")
        .resize(160, 45)
        .wait_for("F6 Optimise");
    assert_eq!(pty.send(QUIT).ended(), 0);
    assert!(draft(&home).contains("水 in tmux"));
}

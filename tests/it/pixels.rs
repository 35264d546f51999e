//! Pictures in pixels, with the test in the place of the terminal.

use crate::pty::Pty;
use crate::support::{Home, eventually};

const QUERY_END: &str = "\x1b[5n";
/// The size of a cell, a black background, and the last reply.
const REPLIES_END: &str = "\x1b[6;16;8t\x1b]11;rgb:0000/0000/0000\x07\x1b[0n";
const KITTY: &str = "\x1b_Gi=31;OK\x1b\\\x1b_Gi=32;OK\x1b\\\x1b[?62c";
const SIXEL: &str = "\x1bP>|XTerm(390)\x1b\\\x1b[?63;1;4c";
const WEZTERM: &str = "\x1bP>|WezTerm 2024\x1b\\\x1b_Gi=31;OK\x1b\\\x1b[?65;4c";

/// What is sent once for each picture.
const KITTY_PICTURE: &str = "a=T,U=1";
const KITTY_DELETION: &str = "a=d,d=I";
const SIXEL_PICTURE: &str = "q\"1;1;";
const ITERM2_PICTURE: &str = "]1337;File=";

/// On a molecule without letters, so that no font is needed.
fn open(home: &Home, variables: &[(&str, &str)]) -> Pty {
    home.run(&["material", "add", "C1CCC2CCCC2CCC1", "--name", "bicycle"]).ok();
    let mut command = home.command(&["--material", "bicycle", "--task", "hbond_donors"]);
    let mut pty = Pty::start(command.envs(variables.iter().copied()));
    eventually("the braille", || has_braille(&pty));
    pty.wait_for("Grading");
    pty
}

fn has_braille(pty: &Pty) -> bool {
    pty.screen().contents().contains(|c| ('⠁'..='⣿').contains(&c))
}

#[track_caller]
fn await_count(pty: &Pty, text: &str, count: usize) {
    eventually(text, || pty.raw().matches(text).count() >= count);
    assert_eq!(pty.raw().matches(text).count(), count, "{text}");
}

#[test]
fn each_protocol_follows_its_replies_and_typing_sends_no_picture_again() {
    for (replies, picture) in
        [(KITTY, KITTY_PICTURE), (SIXEL, SIXEL_PICTURE), (WEZTERM, ITERM2_PICTURE)]
    {
        let home = Home::new();
        // The frames up to here have not waited for a reply.
        let mut pty = open(&home, &[]);
        pty.send("\t").wait_for("┏ Prompt");
        pty.send(&format!("\rkeys {replies}among{REPLIES_END} replies"));
        await_count(pty.wait_for("keys among replies"), picture, 1);
        assert!(!has_braille(&pty));

        for typed in [" one", " two", " three"] {
            pty.send(typed).wait_for(typed);
        }
        assert_eq!(pty.send("\x11").restored().ended(), 0);
        await_count(&pty, picture, 1);

        let draft = home.run(&["prompt", "show", "hbond_donors"]).ok().stdout;
        assert!(draft.contains("\nkeys among replies one two three"), "{draft}");
    }
}

#[test]
fn a_picture_goes_for_a_dialog_a_suspension_and_the_end() {
    let home = Home::new();
    let mut pty = open(&home, &[]);
    await_count(pty.send(KITTY).send(REPLIES_END), KITTY_PICTURE, 1);

    await_count(pty.send("?"), KITTY_DELETION, 1);
    await_count(pty.send("?"), KITTY_PICTURE, 2);
    await_count(pty.send("\x1a").restored(), KITTY_DELETION, 2);
    eventually("the picture to return", || {
        pty.signal(rustix::process::Signal::CONT).raw().matches(KITTY_PICTURE).count() > 2
    });

    pty.send("\x11").restored().ended();
    assert_eq!(pty.raw().matches(KITTY_DELETION).count(), pty.raw().matches(KITTY_PICTURE).count());
}

#[test]
fn the_screen_is_cleared_where_text_may_not_erase_a_picture() {
    for (replies, picture, clearings) in [(SIXEL, SIXEL_PICTURE, 0), (WEZTERM, ITERM2_PICTURE, 1)] {
        let home = Home::new();
        let mut pty = open(&home, &[]);
        await_count(pty.send(replies).send(REPLIES_END), picture, 1);

        let before = pty.raw().matches("\x1b[2J").count();
        await_count(pty.send(",").wait_for("Temperature"), "\x1b[2J", before + clearings);
    }
}

#[test]
fn the_setting_forces_braille_or_pixels() {
    let home = Home::new();
    home.write("config.toml", "pictures = \"braille\"");
    let mut pty = open(&home, &[("CHEMPROMPT_CONFIG", "config.toml")]);
    assert!(!pty.raw().contains(QUERY_END));

    // Up from the first field is the last.
    pty.send(",")
        .wait_for("braille, from the config")
        .send("\x1b[Apixles\r")
        .wait_for("pictures are");
    await_count(pty.send("\x15pixels\r"), SIXEL_PICTURE, 1);
}

#[test]
fn tmux_and_a_terminal_without_colour_are_not_asked() {
    for variable in [("TERM", "tmux-256color"), ("NO_COLOR", "1")] {
        assert!(!open(&Home::new(), &[variable]).raw().contains(QUERY_END), "{variable:?}");
    }
}

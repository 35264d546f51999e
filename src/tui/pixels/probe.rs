//! Asking the terminal what pictures it can show, and telling its replies from the user's keys.
//!
//! ratatui-image's own probe waits for the replies, and drops the keys that come meanwhile.

use std::sync::LazyLock;

use ratatui_image::picker::cap_parser::{Parser, QueryStdioOptions, Response};
use regex::bytes::Regex;

/// XTVERSION, which tells the terminal's name over SSH too.
const ASK_NAME: &str = "\x1b[>q";
/// These take iTerm2's pictures, which no query reveals. Some also accept kitty's query, but do
/// not place its pictures by placeholders.
const WITH_ITERM2: [&str; 4] = ["iTerm2", "WezTerm", "Konsole", "mintty"];

static REPLY: LazyLock<Regex> = LazyLock::new(|| {
    let strings = r"(_G|P>\||\]11;)[^\x07\x1b]*(\x07|\x1b\\)";
    let reports = r"\[(\?[0-9;]*c|6;[0-9;]*t|0n)";
    Regex::new(&format!(r"(?-u)\x1b({strings}|{reports})")).expect("a valid pattern")
});
/// What may become a reply when more bytes arrive.
static UNFINISHED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)\x1b([_P\]][^\x1b]{0,200}\x1b?|\[[?0-9;]{0,200})?\z";
    Regex::new(pattern).expect("a valid pattern")
});

/// What the terminal has said of itself.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Capabilities {
    pub kitty: bool,
    pub kitty_compression: bool,
    pub iterm2: bool,
    pub sixel: bool,
    pub is_xterm: bool,
    /// The width and height of a cell in pixels.
    pub cell: Option<(u16, u16)>,
    pub background: Option<[u8; 3]>,
}

/// The last of these questions is one that every terminal answers.
pub fn query() -> String {
    let options = QueryStdioOptions {
        terminal_background_color_osc: true,
        kitty_compression: true,
        ..QueryStdioOptions::default()
    };
    // A terminal that does not know the question about its background would ring at a BEL.
    format!("{ASK_NAME}{}", Parser::query(false, options).replace('\x07', "\x1b\\"))
}

/// Takes the replies out of the terminal's input.
#[derive(Default)]
pub struct ReplyFilter {
    held: Vec<u8>,
    capabilities: Capabilities,
    is_old_kitty: bool,
    is_complete: bool,
}

impl ReplyFilter {
    /// Gives the bytes that are no reply, but holds back those at the end that may begin one.
    pub fn remove_replies(&mut self, bytes: &[u8]) -> Vec<u8> {
        let input = [&self.release(), bytes].concat();
        for reply in REPLY.find_iter(&input) {
            self.learn(&String::from_utf8_lossy(reply.as_bytes()));
        }

        let mut keys = REPLY.replace_all(&input, &b""[..]).into_owned();
        if let Some(start) = UNFINISHED.find(&keys).map(|found| found.start())
            && !self.is_complete
        {
            self.held = keys.split_off(start);
        }
        keys
    }

    pub fn held(&self) -> &[u8] {
        &self.held
    }

    /// Gives up what is held, since nothing followed it.
    pub fn release(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.held)
    }

    /// What was learnt, once the last reply is in. The filter is then as new.
    pub fn finish(&mut self) -> Option<Capabilities> {
        self.is_complete.then(|| std::mem::take(self).capabilities)
    }

    fn learn(&mut self, reply: &str) {
        let capabilities = &mut self.capabilities;
        capabilities.iterm2 |= WITH_ITERM2.iter().any(|name| reply.contains(name));
        capabilities.is_xterm |= reply.contains("XTerm(");
        self.is_old_kitty |= is_old_kitty(reply);

        let mut parser = Parser::new();
        for response in reply.chars().flat_map(|character| parser.push(character)) {
            match response {
                Response::Kitty => capabilities.kitty = !self.is_old_kitty,
                Response::KittyCompression => capabilities.kitty_compression = true,
                Response::Sixel => capabilities.sixel = true,
                Response::CellSize(cell) => capabilities.cell = cell,
                Response::Background(red, green, blue) => {
                    capabilities.background = Some([red, green, blue]);
                }
                Response::Status => self.is_complete = true,
                _ => {}
            }
        }
    }
}

/// kitty places pictures by placeholders since version 0.28.
fn is_old_kitty(name: &str) -> bool {
    let minor = name.split_once("kitty(0.").and_then(|(_, rest)| rest.split(['.', ')']).next());
    minor.and_then(|minor| minor.parse().ok()).is_some_and(|minor: u32| minor < 28)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_among_the_replies_survive_wherever_the_input_is_cut() {
        let input = "a\x1bP>|kitty(0.40)\x1b\\\x1b[A\x1b_Gi=31;OK\x1b\\水\x1b[?62;4c\x1b[6;20;9t\r\
                     \x1b]11;rgb:1010/2020/3030\x1b\\\x1b[<0;8;3M\x1b[0n";
        let expected = Capabilities {
            kitty: true,
            sixel: true,
            cell: Some((9, 20)),
            background: Some([0x10, 0x20, 0x30]),
            ..Capabilities::default()
        };

        for size in 1..=input.len() {
            let mut filter = ReplyFilter::default();
            let keys: Vec<u8> =
                input.as_bytes().chunks(size).flat_map(|b| filter.remove_replies(b)).collect();
            assert_eq!(keys, "a\x1b[A水\r\x1b[<0;8;3M".as_bytes(), "{size}");
            assert_eq!(filter.finish(), Some(expected), "{size}");
        }
    }

    #[test]
    fn a_kitty_without_placeholders_gets_no_pixels() {
        let mut filter = ReplyFilter::default();
        filter.remove_replies(b"\x1bP>|kitty(0.26.5)\x1b\\\x1b_Gi=31;OK\x1b\\\x1b[0n");
        assert_eq!(filter.finish(), Some(Capabilities::default()));
    }

    #[test]
    fn a_lone_escape_is_held_until_it_is_released() {
        let mut filter = ReplyFilter::default();
        assert_eq!(filter.remove_replies(b"x\x1b"), b"x");
        assert_eq!((filter.release(), filter.finish()), (vec![0x1b], None));
    }
}

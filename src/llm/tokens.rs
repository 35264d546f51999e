//! How many tokens a request has, judged without the model's tokenizer.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::types::{Request, Tool, Usage};
use crate::prompt::Message;

/// Where tokenizers split before they merge, so that no token spans two pieces.
static PIECES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)[^\nA-Za-z0-9]?[A-Za-z]+|[0-9]{1,3}| ?[^\sA-Za-z0-9]+\n*|\s+")
        .expect("the pattern is valid")
});

/// Services put instructions of their own before a list of tools.
const TOOL_INSTRUCTIONS: u64 = 1024;

/// A rough count for prose.
pub fn in_prose(bytes: usize) -> u64 {
    bytes.div_ceil(4) as u64
}

impl Usage {
    /// A guess from the sizes of what was sent and what arrived.
    pub fn of_bytes(sent: usize, arrived: usize) -> Self {
        Self {
            prompt: in_prose(sent),
            completion: in_prose(arrived),
            estimated: true,
            ..Self::default()
        }
    }
}

/// A count that errs low for SMILES and numbers, so that a prompt which fits is not refused.
pub fn low_estimate(request: &Request) -> u64 {
    let in_message = |message: &Message| {
        let pieces = PIECES.find_iter(message.text().as_bytes()).count() as u64;
        pieces.max(in_prose(message.bytes())) + 4
    };
    request.messages.iter().map(in_message).sum::<u64>() + in_prose(tool_bytes(request))
}

/// A count that errs high: all that does not look like a word takes a token a byte.
pub fn high_estimate(request: &Request) -> u64 {
    let in_piece = |piece: &[u8]| {
        let piece = piece.strip_prefix(b" ").filter(|rest| !rest.is_empty()).unwrap_or(piece);
        let is_word = piece.iter().skip(1).all(u8::is_ascii_lowercase)
            && piece.iter().any(|letter| b"aeiouy".contains(letter));
        if is_word { in_prose(piece.len()) } else { piece.len() as u64 }
    };
    let in_text =
        |text: &str| PIECES.find_iter(text.as_bytes()).map(|p| in_piece(p.as_bytes())).sum::<u64>();
    let in_message = |message: &Message| message.fields().into_iter().map(in_text).sum::<u64>() + 8;
    request.messages.iter().map(in_message).sum::<u64>() + tool_bytes(request) as u64
}

/// No tokenizer makes more than a token of a byte.
pub fn upper_bound(request: &Request) -> u64 {
    let messages: u64 = request.messages.iter().map(|message| message.bytes() as u64 + 16).sum();
    let instructions = if request.tools.is_empty() { 0 } else { TOOL_INSTRUCTIONS };
    messages + tool_bytes(request) as u64 + instructions
}

fn tool_bytes(request: &Request) -> usize {
    request.tools.iter().map(Tool::bytes).sum()
}

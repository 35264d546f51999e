//! A reply without the reasoning that some models write in tags.

use super::read::split_thinking;

/// The part of a reply that stands outside its think tags.
pub fn without_thinking(reply: &str) -> &str {
    let (_, rest) = split_thinking(reply);
    &reply[rest]
}

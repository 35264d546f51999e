//! Reading a reply: cut it to its body, normalise it, find the candidates of the task's kind, and
//! take the one that the text commits to most.

mod body;
mod class;
mod cues;
mod letter;
mod number;
mod phrase;
mod plain;
mod prose;
mod quantity;
mod reply;
mod stance;
mod structure;
mod subject;
#[cfg(test)]
mod tests;
mod unit;

pub use body::split_thinking;
pub use plain::plain_text;
#[cfg(test)]
pub use prose::LOOKS;
pub use reply::read;

//! Reading a reply: cut it to its body, normalise it, find the candidates of the task's kind, and
//! take the one that the text commits to most.

mod body;
pub mod class;
pub mod cues;
pub mod letter;
pub mod number;
mod phrase;
pub mod prose;
pub mod quantity;
mod reply;
pub mod stance;
pub mod structure;
pub mod subject;
mod unit;

pub use body::split_thinking;
pub use reply::read;

//! Prompt files: their sections, rendering, the strategies and leaks. No I/O.

mod message;

pub use message::{Message, Role};

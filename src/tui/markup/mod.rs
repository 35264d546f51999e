//! Markdown and LaTeX as styled text. What might be chemistry rather than markup stays as written.

mod block;
mod latex;
mod markdown;
mod mask;
mod symbols;
mod table;
#[cfg(test)]
mod tests;

pub use block::{Block, lay_out};
pub use markdown::render;

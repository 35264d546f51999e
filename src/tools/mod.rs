//! The tools that a model may call: the built-in ones, and those of the config's MCP servers.

mod built_in;
mod calculate;
mod call;
mod connection;
mod offer;
mod process;
mod servers;
#[cfg(test)]
mod tests;

pub use built_in::BuiltIn;
pub use call::{Arguments, bounded, parse_call};
pub use offer::{check_servers, offer, outline};
pub use servers::{ServerFault, Servers};

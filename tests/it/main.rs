//! Tests that drive the real binary, linked as one program to keep builds short.

mod cases;
mod data;
mod facts;
mod grade;
mod local;
pub mod mock;
mod providers;
mod support;

//! Tests that drive the real binary, linked as one program to keep builds short.

mod ablate;
mod analogues;
mod asking;
mod batches;
mod budget;
mod cases;
mod data;
mod facts;
mod failures;
mod grade;
mod imports;
mod keeping;
mod local;
pub mod mock;
mod optimize;
mod predict;
mod providers;
mod pty;
mod race;
mod release;
mod reports;
mod storage;
mod support;
mod terminal;
mod tools;
mod tools_mcp;
mod verdicts;

//! From the names in a prompt to the tools that its model is told of.

use super::built_in::BuiltIn;
use super::servers::Servers;
use crate::error::{BadInput, bad_input};
use crate::llm::{Config, LONGEST_TOOL_NAME};
use crate::prompt::{NamedTool, PromptError};
use crate::store::{McpTool, OfferedTool};
use crate::text::did_you_mean;

/// OpenAI takes no more.
const MOST_TOOLS: usize = 128;

/// What a name in a prompt stands for.
enum Meaning<'a> {
    BuiltIn(BuiltIn),
    /// One tool of a server, or all.
    Mcp {
        server: &'a str,
        tool: Option<&'a str>,
    },
}

impl<'a> Meaning<'a> {
    fn of(name: &'a str, config: &Config) -> Result<Self, String> {
        if let Some(tool) = BuiltIn::named(name) {
            return Ok(Self::BuiltIn(tool));
        }
        let (server, tool) = match name.split_once('.') {
            Some((server, tool)) => (server, Some(tool)),
            None => (name, None),
        };
        if config.mcp_server(server).is_some() {
            return Ok(Self::Mcp { server, tool });
        }

        let mut known: Vec<&str> = BuiltIn::ALL.map(BuiltIn::name).into();
        known.extend(config.mcp_server_names());
        Err(format!(
            "there is no tool or MCP server \"{server}\".{} There are {}; the config adds servers",
            did_you_mean(server, known.iter().copied()),
            known.join(", ")
        ))
    }
}

/// The tools with these names, each once. It starts the servers that are named, and so blocks.
pub fn offer(
    names: &[NamedTool],
    config: &Config,
    servers: &Servers,
) -> Result<Vec<OfferedTool>, PromptError> {
    let mut offered = Vec::<OfferedTool>::new();
    for NamedTool { name, line } in names {
        let on_line = |cause| PromptError { line: *line, cause };
        for tool in tools_named(name, config, servers).map_err(on_line)? {
            if !offered.contains(&tool) {
                offered.push(tool);
            }
        }
        if offered.len() > MOST_TOOLS {
            return Err(on_line(format!("a prompt offers at most {MOST_TOOLS} tools")));
        }
    }

    give_distinct_names(&mut offered);
    Ok(offered)
}

fn tools_named(name: &str, config: &Config, servers: &Servers) -> Result<Vec<OfferedTool>, String> {
    let (server, wanted) = match Meaning::of(name, config)? {
        Meaning::BuiltIn(tool) => return Ok(vec![tool.offered()]),
        Meaning::Mcp { server, tool } => (server, tool),
    };
    let listed = servers.get(server, config).and_then(|server| server.tools());
    let listed = listed.map_err(|fault| fault.to_string())?;
    let Some(wanted) = wanted else { return Ok(listed) };

    let names: Vec<&str> = listed.iter().map(|tool| tool.name.as_str()).collect();
    match listed.iter().find(|tool| tool.name == wanted) {
        Some(tool) => Ok(vec![tool.clone()]),
        None => Err(format!(
            "the MCP server {server} has no tool \"{wanted}\".{} It has {}",
            did_you_mean(wanted, names.iter().copied()),
            crate::text::fit(&names.join(", "), 400)
        )),
    }
}

/// A server's tool keeps its own name as far as providers take it, and is numbered where that
/// name is taken.
fn give_distinct_names(offered: &mut [OfferedTool]) {
    let built_in = offered.iter().filter(|tool| tool.served.is_none());
    let mut taken: Vec<String> = built_in.map(|tool| tool.name.clone()).collect();

    for tool in offered.iter_mut().filter(|tool| tool.served.is_some()) {
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        let stem: String = tool.name.chars().map(plain).take(LONGEST_TOOL_NAME - 4).collect();
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let mut candidates = [stem.clone()].into_iter().chain(numbered);
        let free = candidates.find(|name| !name.is_empty() && !taken.contains(name));
        tool.name = free.unwrap_or_default();
        taken.push(tool.name.clone());
    }
}

/// A line on each name, for a prompt that is still being typed. It starts no server.
pub fn outline(names: &[NamedTool], config: &Config) -> Result<Vec<String>, PromptError> {
    let line = |NamedTool { name, line }: &NamedTool| match Meaning::of(name, config) {
        Ok(Meaning::BuiltIn(tool)) => Ok(format!("{name}: {}", tool.offered().description)),
        Ok(Meaning::Mcp { server, tool }) => {
            let which = if tool.is_some() { "a tool" } else { "every tool" };
            Ok(format!("{name}: {which} of the MCP server {server}; see `chemprompt tools`"))
        }
        Err(cause) => Err(PromptError { line: *line, cause }),
    };
    names.iter().map(line).collect()
}

/// Fails if a stored trial's tools need a server that this config lacks.
pub fn check_servers(offered: &[OfferedTool], config: &Config) -> Result<(), BadInput> {
    let mut served = offered.iter().filter_map(|tool| tool.served.as_ref());
    match served.find(|served| config.mcp_server(&served.server).is_none()) {
        Some(McpTool { server, .. }) => Err(bad_input!(
            "this run calls the MCP server {server}, which {} does not name",
            config.path.display()
        )),
        None => Ok(()),
    }
}

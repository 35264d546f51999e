//! `tools`: what a prompt can name under `--- tools`.

use anyhow::Result;
use serde_json::json;

use super::{Exit, Shared, out};
use crate::text::{columns, fit};
use crate::tools::{BuiltIn, Servers};

/// Starts each of the config's servers to ask it. One that fails does not hide the others.
pub fn run(shared: &Shared) -> Result<Exit> {
    let config = shared.config()?;
    let servers = Servers::default();

    let mut tools = Vec::from(BuiltIn::ALL.map(BuiltIn::offered));
    let mut exit = Exit::Done;
    for name in config.mcp_server_names() {
        match servers.get(name, &config).and_then(|server| server.tools()) {
            Ok(listed) => tools.extend(listed),
            Err(fault) => {
                out::note(format!("error: {fault}"));
                exit = Exit::Failed;
            }
        }
    }

    let mut rows = Vec::new();
    for tool in tools {
        let name = match &tool.served {
            Some(served) => format!("{}.{}", served.server, served.tool),
            None => tool.name,
        };
        if shared.json {
            out::json(
                &json!({"name": name, "description": tool.description, "schema": tool.schema}),
            )?;
        } else {
            rows.push(vec![name, fit(&tool.description, 60)]);
        }
    }
    out::write(&columns(&rows))?;
    Ok(exit)
}

//! What goes into a call of any tool, and how much comes out.

use serde_json::{Map, Value};

use crate::store::{OfferedTool, ToolOutput};
use crate::text::did_you_mean;

/// The most of one result that a model is sent.
const MOST_RESULT_BYTES: usize = 8000;

/// The arguments of one call.
pub type Arguments = Map<String, Value>;

/// The tool that a call is of, with its arguments; or what to tell the model.
pub fn parse_call<'a>(
    offered: &'a [OfferedTool],
    name: &str,
    arguments: &str,
) -> Result<(&'a OfferedTool, Arguments), String> {
    let Some(tool) = offered.iter().find(|tool| tool.name == name) else {
        let names: Vec<&str> = offered.iter().map(|tool| tool.name.as_str()).collect();
        let guess = did_you_mean(name, names.iter().copied());
        return Err(format!(
            "there is no tool {name:?}.{guess} The tools are {}",
            names.join(", ")
        ));
    };
    let arguments = serde_json::from_str(arguments)
        .map_err(|error| format!("the arguments must be one JSON object: {error}"))?;
    Ok((tool, arguments))
}

/// The output, cut to the size that a model is sent.
pub fn bounded(output: ToolOutput) -> ToolOutput {
    let cut = |mut text: String| {
        if text.len() > MOST_RESULT_BYTES {
            let note = format!("\n[cut: the whole result has {} bytes]", text.len());
            text.truncate(text.floor_char_boundary(MOST_RESULT_BYTES - note.len()));
            text += &note;
        }
        text
    };
    output.map(cut).map_err(cut)
}

//! The settings that did not reach the model as they were asked for.

use serde_json::Value;

use super::quirks::Quirks;
use super::reasoning;
use crate::llm::endpoint::Endpoint;
use crate::llm::types::{Change, Finish, Reasoning, Reply, Request};

/// What was changed on the way to this reply, which was asked for with these quirks.
pub fn changes(
    endpoint: &Endpoint,
    request: &Request,
    quirks: Quirks,
    reply: &Reply,
) -> Vec<Change> {
    let changes = [
        temperature(endpoint, request, quirks, reply),
        ollama_default(endpoint, "top_p"),
        max_tokens(endpoint, request),
        seed(endpoint, quirks),
        reasoning(endpoint, request, quirks, reply),
    ];
    changes.into_iter().flatten().collect()
}

fn by_config(setting: &str, field: &str, used: &Value) -> Change {
    let note = format!("the config's params set {field} to {used}, which overrides the setting");
    Change::new(setting, used.clone(), note)
}

fn temperature(
    endpoint: &Endpoint,
    request: &Request,
    quirks: Quirks,
    reply: &Reply,
) -> Option<Change> {
    let Some(asked) = request.params.temperature else {
        return ollama_default(endpoint, "temperature");
    };
    let dropped = |note| Some(Change::new("temperature", Value::Null, note));

    if endpoint.provider == "deepseek" && reply.has_reasoned() {
        return dropped("DeepSeek ignores the temperature while it reasons");
    }
    match endpoint.params.get("temperature") {
        Some(used) if used.as_f64() == Some(asked) => None,
        Some(used) => Some(by_config("temperature", "temperature", used)),
        None if quirks.no_temperature => {
            dropped("the model takes no temperature, so it sampled in its own way")
        }
        None => None,
    }
}

/// Ollama's OpenAI route sets an unset temperature or top_p to 1.
fn ollama_default(endpoint: &Endpoint, setting: &str) -> Option<Change> {
    let applies = endpoint.provider == "ollama" && !endpoint.params.contains_key(setting);
    applies.then(|| {
        let note = format!("{setting} is not set, so Ollama used 1 and not the Modelfile's value");
        Change::new(setting, 1.0, note)
    })
}

fn max_tokens(endpoint: &Endpoint, request: &Request) -> Option<Change> {
    let asked = request.params.max_tokens?;
    let overriding = |field| Some((field, endpoint.params.get(field)?));
    let (field, used) = overriding("max_completion_tokens").or_else(|| overriding("max_tokens"))?;
    (*used != asked).then(|| by_config("max_tokens", field, used))
}

/// A service that is known to take no seed is never sent one, so that is no change.
fn seed(endpoint: &Endpoint, quirks: Quirks) -> Option<Change> {
    if let Some(used) = endpoint.params.get("seed") {
        return Some(by_config("seed", "seed", used));
    }
    let was_refused = quirks.no_seed && !Quirks::of(endpoint).no_seed;
    let note = "the server takes no seed, so its replies cannot be repeated exactly";
    was_refused.then(|| Change::new("seed", Value::Null, note))
}

fn reasoning(
    endpoint: &Endpoint,
    request: &Request,
    quirks: Quirks,
    reply: &Reply,
) -> Option<Change> {
    let changed = |used: Option<&str>, note: String| Some(Change::new("reasoning", used, note));
    let asked = request.params.reasoning;
    if quirks.no_reasoning_with_tools && !request.tools.is_empty() {
        let note = "the model cannot both reason and call tools here, so reasoning was off";
        return changed(Some("off"), note.into()).filter(|_| asked != Some(Reasoning::Off));
    }
    let asked = asked?;

    let form = reasoning::form(endpoint, request, quirks);
    for (field, sent) in &form.fields {
        if let Some(used) = endpoint.params.get(field).filter(|used| *used != sent) {
            return Some(by_config("reasoning", field, used));
        }
    }

    // These servers hide no reasoning, so a whole reply without any had none.
    let shows_all = ["vllm", "llamacpp", "ollama", "lmstudio"].contains(&&*endpoint.provider);
    let had_none = shows_all && reply.finish == Finish::Stop && !reply.has_reasoned();
    match form.level {
        Some(used) if used != asked.name() => changed(
            Some(used),
            format!("the model does not take reasoning {asked}, so it got {used}"),
        ),
        _ if asked == Reasoning::Off => {
            let note = "the model reasoned although reasoning is off";
            changed(Some("on"), note.into()).filter(|_| reply.has_reasoned())
        }
        _ if had_none => {
            changed(Some("off"), format!("the model did not reason although reasoning is {asked}"))
        }
        None => {
            changed(None, format!("the model does not take reasoning {asked}, so it was left out"))
        }
        Some(_) => None,
    }
}

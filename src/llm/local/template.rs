//! A model's chat template, with what the `transformers` library gives one.

use std::io;
use std::path::Path;

use anyhow::{Context, Result, bail};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Kwargs, Serde};
use minijinja::{Environment, Error, ErrorKind};
use regex::Regex;
use serde::Serialize;
use serde_json::ser::{Formatter, PrettyFormatter};
use serde_json::{Serializer, Value, json};

use super::files::read_json;

/// Bounds the work of a template, which is a stranger's program.
const FUEL: u64 = 10_000_000;
const WIDEST_INDENT: usize = 16;

pub struct Template {
    environment: Environment<'static>,
    /// `bos_token` and the like, which every rendering gets.
    variables: Value,
    /// Whether it can turn the model's reasoning on and off.
    pub has_thinking_switch: bool,
}

impl Template {
    pub fn load(folder: &Path) -> Result<Self> {
        let settings = read_json(&folder.join("tokenizer_config.json"))?;
        Self::compile(&source(folder, &settings)?, &settings)
            .with_context(|| format!("cannot read the chat template in {}", folder.display()))
    }

    fn compile(source: &str, settings: &Value) -> Result<Self> {
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?;
        environment.set_syntax(syntax);
        environment.set_fuel(Some(FUEL));
        environment
            .set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_filter("tojson", to_json);
        environment.add_function("strftime_now", strftime_now);
        environment.add_function("raise_exception", |message: String| -> Result<String, Error> {
            Err(invalid(message))
        });

        // `generation` only marks the assistant's words for training, and renders them as they are.
        let opening = Regex::new(r"(\{%[-+]? *)generation( *[-+]?%\})")?;
        let closing = Regex::new(r"(\{%[-+]? *)endgeneration( *[-+]?%\})")?;
        let plain = opening.replace_all(source, "${1}if true${2}");
        let plain = closing.replace_all(&plain, "${1}endif${2}");
        environment.add_template_owned("chat", plain.into_owned())?;

        let mut variables = json!({
            "bos_token": "", "eos_token": "", "tools": null, "documents": null,
            "add_generation_prompt": true,
        });
        for name in ["bos_token", "eos_token", "unk_token", "pad_token", "sep_token"] {
            if let Some(token) = settings[name].as_str().or(settings[name]["content"].as_str()) {
                variables[name] = token.into();
            }
        }
        let has_thinking_switch = source.contains("enable_thinking");
        Ok(Self { environment, variables, has_thinking_switch })
    }

    pub fn end_token(&self) -> &str {
        self.variables["eos_token"].as_str().unwrap_or_default()
    }

    /// The text that leads up to the assistant's reply.
    pub fn render(&self, messages: Value, thinking: Option<bool>) -> Result<String> {
        let mut variables = self.variables.clone();
        variables["messages"] = messages;
        if let Some(thinking) = thinking {
            variables["enable_thinking"] = thinking.into();
        }
        let text = self.environment.get_template("chat")?.render(Serde(&variables));
        text.context("the model's chat template does not take these messages")
    }
}

/// Whether the folder has a template, in a file of its own or among the tokenizer's settings.
pub fn is_in(folder: &Path) -> bool {
    let settings = read_json(&folder.join("tokenizer_config.json")).unwrap_or_default();
    source(folder, &settings).is_ok()
}

fn source(folder: &Path, settings: &Value) -> Result<String> {
    if let Ok(text) = std::fs::read_to_string(folder.join("chat_template.jinja")) {
        return Ok(text);
    }
    let entry = &settings["chat_template"];
    let named = entry.as_array().and_then(|all| all.iter().find(|one| one["name"] == "default"));
    match named.map_or(entry, |named| &named["template"]).as_str() {
        Some(text) => Ok(text.into()),
        None => bail!("{} has no chat template; use an instruction-tuned model", folder.display()),
    }
}

fn invalid(cause: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, cause.to_string())
}

fn strftime_now(format: &str) -> Result<String, Error> {
    jiff::fmt::strtime::format(format, &jiff::ZonedDateTime::now()).map_err(invalid)
}

/// Python's `json.dumps`. Jinja's own filter would escape `<`, `>`, `&` and `'` for HTML.
fn to_json(value: minijinja::Value, options: Kwargs) -> Result<String, Error> {
    let mut out = Vec::new();
    let written = match options.get::<Option<usize>>("indent")? {
        Some(width) => {
            let indent = " ".repeat(width.min(WIDEST_INDENT));
            let formatter = PrettyFormatter::with_indent(indent.as_bytes());
            value.serialize(&mut Serializer::with_formatter(&mut out, formatter))
        }
        None => value.serialize(&mut Serializer::with_formatter(&mut out, Spaced)),
    };
    written.map_err(invalid)?;
    String::from_utf8(out).map_err(invalid)
}

/// One line, with a space after each comma and colon.
struct Spaced;

impl Formatter for Spaced {
    fn begin_array_value<W: io::Write + ?Sized>(
        &mut self,
        out: &mut W,
        first: bool,
    ) -> io::Result<()> {
        if first { Ok(()) } else { out.write_all(b", ") }
    }

    fn begin_object_key<W: io::Write + ?Sized>(
        &mut self,
        out: &mut W,
        first: bool,
    ) -> io::Result<()> {
        self.begin_array_value(out, first)
    }

    fn begin_object_value<W: io::Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rendered(source: &str, thinking: Option<bool>) -> String {
        let messages = json!([
            {"role": "system", "content": "<think>a</think>\n°C"},
            {"role": "user", "content": "Urea?"},
        ]);
        let settings = json!({"pad_token": {"content": "<pad>"}});
        Template::compile(source, &settings).unwrap().render(messages, thinking).unwrap()
    }

    #[test]
    fn a_template_gets_what_transformers_gives_it() {
        for (source, expected) in [
            ("a {%- generation -%} b {%- endgeneration %}\nc", "abc"),
            (
                "{% for m in messages %}{% if loop.first %}{% continue %}{% endif %}{{ m.role }}{% endfor %}",
                "user",
            ),
            (
                "{{ {'a': [messages[0].content, 1]} | tojson }}",
                r#"{"a": ["<think>a</think>\n°C", 1]}"#,
            ),
            ("{{ [1] | tojson(indent=4, ensure_ascii=false) }}", "[\n    1\n]"),
            ("{{ messages[0].content.split('</think>')[-1].lstrip('\\n').lower() }}", "°c"),
            ("{{ messages[1].get('name', 'x') }}{{ messages[1].items() | length }}", "x2"),
            ("{% if tools is none and documents is none %}{{ pad_token }}{% endif %}", "<pad>"),
            ("{{ strftime_now('%d %b %Y') | length }}", "11"),
        ] {
            assert_eq!(rendered(source, None), expected, "{source}");
        }
    }

    #[test]
    fn thinking_is_switched_only_when_it_is_set() {
        let source = "{% if enable_thinking is not defined %}own{% elif enable_thinking %}on{% else %}off{% endif %}";
        let texts = [None, Some(true), Some(false)].map(|thinking| rendered(source, thinking));
        assert_eq!(texts, ["own", "on", "off"]);
    }
}

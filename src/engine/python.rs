//! A prompt as a small Python file, which asks the same thing through the OpenAI SDK.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Engine;
use super::call::Account;
use super::plan::Plan;
use super::vote::Vote;
use super::workspace::Workspace;
use crate::dataset::{Material, Question};
use crate::error::bad_input;
use crate::llm::Urgency;
use crate::prompt::{Prompt, Rendered};
use crate::store::Trial;
use crate::text;

const TEMPLATE: &str = include_str!("../../assets/export.py.in");
/// How many other materials the file's messages are checked on.
const CHECKED: usize = 20;
/// Stands around a column's id where its value will go. No prompt holds it.
const MARK: char = '\u{e000}';

/// The file, and why it holds one material only, if it does.
pub struct PythonFile {
    pub text: String,
    pub note: Option<String>,
}

/// The text with each marked column replaced.
fn fill_marks(text: &str, value_of: impl Fn(&str) -> String) -> String {
    let parts = text.split(MARK).enumerate();
    parts.map(|(at, part)| if at % 2 == 1 { value_of(part) } else { part.to_owned() }).collect()
}

/// Each expert's messages, with `${column}` for what differs between materials.
struct Templates {
    experts: Vec<Vec<(&'static str, String)>>,
}

impl Templates {
    /// From requests in which the marks stand for the values.
    fn of(requests: &[Rendered]) -> Self {
        let template =
            |text: String| fill_marks(&text.replace('$', "$$"), |column| format!("${{{column}}}"));
        let messages = |request: &Rendered| {
            request.messages.iter().map(|one| (one.role.name(), template(one.text()))).collect()
        };
        Self { experts: requests.iter().map(messages).collect() }
    }

    fn uses(&self, column: &str) -> bool {
        self.experts.iter().flatten().any(|(_, text)| text.contains(&format!("${{{column}}}")))
    }
}

fn values_of(material: &Material) -> BTreeMap<String, String> {
    let mut values = material.values.clone();
    values.insert("material".into(), material.name.clone());
    values
}

/// Whether filling the marks with a material's values gives what we would send about it.
fn fits(marked: &[Rendered], real: &[Rendered], material: &Material) -> bool {
    let values = values_of(material);
    let fill =
        |text: String| fill_marks(&text, |column| values.get(column).cloned().unwrap_or_default());
    let texts = |requests: &[Rendered]| -> Vec<String> {
        requests
            .iter()
            .flat_map(|request| &request.messages)
            .map(|message| message.text())
            .collect()
    };
    texts(marked).into_iter().map(fill).eq(texts(real))
}

/// The requests with marks for the material's values, if they then serve other materials too.
fn marked_requests(
    workspace: &Workspace,
    prompt: &Prompt,
    trial: &Trial,
    question: &Question,
    sent: &[Rendered],
) -> Option<Vec<Rendered>> {
    if prompt.analogues().is_some() {
        return None;
    }
    let domain = workspace.dataset.domain(&question.domain)?;
    let ask = |material: &Arc<Material>| {
        let question =
            domain.question(material, &question.rubric.task, trial.conditions.params.seed);
        Some(Vote::new(prompt, trial, &question, 0).ok()?.requests)
    };

    let mark = |column: &str| format!("{MARK}{column}{MARK}");
    let columns = question.material.values.keys().filter(|column| **column != trial.task);
    let marked = ask(&Arc::new(Material {
        name: mark("material"),
        values: columns.map(|column| (column.clone(), mark(column))).collect(),
        ..Material::clone(&question.material)
    }))?;

    // A material that lacks a column, or is one of the examples, is asked about differently.
    let others = domain
        .materials
        .iter()
        .filter(|one| question.inputs.iter().all(|id| one.value(id).is_some()));
    let outcomes: Vec<bool> = others
        .take(CHECKED)
        .map(|one| ask(one).is_some_and(|real| fits(&marked, &real, one)))
        .collect();
    let serves_most = 2 * outcomes.iter().filter(|fits| **fits).count() >= outcomes.len();
    (serves_most && fits(&marked, sent, &question.material)).then_some(marked)
}

/// A value as Python writes it.
fn literal(value: &Value, indent: usize) -> String {
    let block = |open, items: Vec<String>, close| {
        let pad = "    ".repeat(indent);
        let items: String = items.iter().map(|item| format!("{pad}    {item},\n")).collect();
        if items.is_empty() {
            format!("{open}{close}")
        } else {
            format!("{open}\n{items}{pad}{close}")
        }
    };

    match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => {
            let escape = |c: char| {
                if text::is_unsafe(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }
            };
            json!(text).to_string().chars().map(escape).collect()
        }
        Value::Array(items) => {
            block('[', items.iter().map(|item| literal(item, indent + 1)).collect(), ']')
        }
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| {
                format!("{}: {}", literal(&json!(name), 0), literal(value, indent + 1))
            };
            block('{', fields.iter().map(field).collect(), '}')
        }
    }
}

impl Engine {
    /// The file for a plan's first question.
    pub fn python_file(&self, workspace: &Workspace, plan: &Plan) -> Result<PythonFile> {
        let answer = plan.run.answers.first().context("no question is selected")?;
        let trial = &plan.run.trials[answer.trial];
        let question = &answer.question;
        if !trial.tools.is_empty() {
            let advice = "take them out, or apply the prompt with `chemprompt predict`";
            return Err(
                bad_input!("the Python file cannot run the prompt's tools; {advice}").into()
            );
        }
        let prompt = Prompt::parse(&trial.prompt)?;
        let vote = Vote::new(&prompt, trial, question, 0)?;

        let marked = marked_requests(workspace, &prompt, trial, question, &vote.requests);
        let templates = Templates::of(marked.as_ref().unwrap_or(&vote.requests));
        let mut example = values_of(&question.material);
        example.retain(|column, _| templates.uses(column));

        let conditions = &trial.conditions;
        let caller = self.caller(
            &conditions.model,
            &conditions.params,
            &Account::new(Default::default(), Urgency::Batch),
        )?;
        let mut requests = Vec::new();
        let mut server = None;
        for (call, messages) in vote.calls(&[]).iter().zip(&templates.experts) {
            let mut sdk = caller.model.for_sdk(&caller.request(call));
            let messages: Value = messages
                .iter()
                .map(|(role, content)| json!({"role": role, "content": content}))
                .collect();
            requests
                .push(json!({"messages": messages, "options": std::mem::take(&mut sdk.options)}));
            server = Some(sdk);
        }
        let server = server.context("the prompt makes no request")?;

        let fields = json!({
            "TASK": question.task().name,
            "MODEL": server.model,
            "BASE_URL": server.base_url,
            "KEY_VARIABLE": server.key_variable,
            "ONLY_ABOUT": marked.is_none().then_some(&question.material.name),
            "EXAMPLE": example,
            "REQUESTS": requests,
        });
        let constants = fields
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, value)| format!("{name} = {}\n", literal(value, 0)));

        let why = match question.rubric.options {
            _ if prompt.analogues().is_some() => {
                "its analogues would be wrong for another; `chemprompt predict` finds each material's own"
            }
            Some(_) => {
                "its options are placed around its truth; add --form value for a file that takes any material"
            }
            None => "the prompt computes its text from the material",
        };
        Ok(PythonFile {
            text: TEMPLATE.replacen("# CONSTANTS\n", &constants.collect::<String>(), 1),
            note: marked.is_none().then(|| {
                format!("the file asks only about {}, since {why}", question.material.name)
            }),
        })
    }
}

//! Turning a prompt and a question into the messages that are sent.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::{Environment, ErrorKind, Value};

use super::sandbox::{self, Bounded, MOST_BYTES};
use super::{Examples, Marker, Message, PromptError, Role, Section, direct, sections};
use crate::chem;
use crate::dataset::{Question, ShownAnalogue};
use crate::text::did_you_mean;

/// A prompt file, parsed and compiled.
#[derive(Debug)]
pub struct Prompt {
    source: String,
    sections: Vec<Section>,
    /// The variables that each section uses.
    variables: Vec<BTreeSet<String>>,
    /// Each section's template, named by its index.
    templates: Environment<'static>,
}

/// The messages of one request.
#[derive(Debug, Clone, PartialEq)]
pub struct Rendered {
    pub expert: Option<String>,
    pub messages: Vec<Message>,
}

impl Prompt {
    pub fn parse(source: &str) -> Result<Self, PromptError> {
        if source.len() > MOST_BYTES {
            return Err(PromptError::new(1, "the prompt is larger than 1 MB"));
        }
        if source.trim().is_empty() {
            return Err(PromptError::new(1, "the prompt is empty; {{ question }} is the least"));
        }

        let sections = sections(source)?;
        let mut templates = sandbox::environment();
        let mut variables = Vec::new();
        for (index, section) in sections.iter().enumerate() {
            let is_sent = !matches!(section.marker, Marker::Note | Marker::Tools);
            let body = if is_sent { &source[section.body.clone()] } else { "" };
            let body = sandbox::checked_source(body)
                .map_err(|error| PromptError::new(section.line + error.line, error.cause))?;

            let name = index.to_string();
            let compiled = templates.add_template_owned(name.clone(), body);
            let template = compiled.and_then(|()| templates.get_template(&name));
            let template = template.map_err(|error| explain(&error, section, &[]))?;
            variables.push(template.undeclared_variables(false).into_iter().collect());
        }
        Ok(Self { source: source.to_owned(), sections, variables, templates })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    pub fn body(&self, section: &Section) -> &str {
        &self.source[section.body.clone()]
    }

    pub(super) fn uses(&self, section: usize, variable: &str) -> bool {
        self.variables[section].contains(variable)
    }

    /// Whether the prompt hands the model computed facts.
    pub fn is_tool_assisted(&self) -> bool {
        (0..self.sections.len()).any(|section| self.uses(section, "facts"))
    }

    /// A warning where the last message is the user's own and is the same for every material, or
    /// where `--- tools` is empty.
    pub fn caution(&self) -> Option<&'static str> {
        if self.section(&Marker::Tools).is_some() && self.tools().is_empty() {
            return Some("--- tools names no tool; `chemprompt tools` lists them");
        }

        let last = &self.sections[self.last_turn()?];
        let mut others =
            self.sections.iter().zip(&self.variables).filter(|(section, _)| {
                !section.marker.is_example() && section.marker != Marker::Given
            });
        let omits = last.marker == Marker::User
            && !self.body(last).trim().is_empty()
            && others.all(|(_, used)| used.is_empty());
        omits.then_some("the prompt never asks the question; add {{ question }}")
    }

    /// The index of the last `--- user` or `--- assistant` section.
    fn last_turn(&self) -> Option<usize> {
        self.sections
            .iter()
            .rposition(|section| matches!(section.marker, Marker::User | Marker::Assistant))
    }

    /// How many analogues it shows, and the line that says so.
    pub fn analogues(&self) -> Option<(usize, usize)> {
        self.sections.iter().find_map(|section| match section.marker {
            Marker::Similar(count) => Some((count, section.line)),
            _ => None,
        })
    }

    /// One request for each expert, or a single one where there are none.
    pub fn render(
        &self,
        question: &Question,
        examples: &Examples,
    ) -> Result<Vec<Rendered>, PromptError> {
        Rendering { prompt: self, question, examples, is_direct: false }.requests()
    }

    /// One request, for the answer alone.
    pub fn render_direct(
        &self,
        question: &Question,
        examples: &Examples,
    ) -> Result<Vec<Rendered>, PromptError> {
        Rendering { prompt: self, question, examples, is_direct: true }.requests()
    }

    fn fill(&self, index: usize, scope: &Scope) -> Result<String, PromptError> {
        let used = self.variables[index].iter();
        let values =
            Value::from_pairs(used.filter_map(|name| Some((name.clone(), scope.get(name)?))));
        let mut text = Bounded::default();
        let template = self.templates.get_template(&index.to_string());
        match template.and_then(|template| template.render_captured_to(values, &mut text).map(drop))
        {
            Ok(()) => Ok(text.into_text().trim().to_owned()),
            Err(error) => Err(explain(&error, &self.sections[index], &scope.names())),
        }
    }
}

/// A prompt on its way to the requests about one question.
struct Rendering<'a> {
    prompt: &'a Prompt,
    question: &'a Question,
    examples: &'a Examples,
    is_direct: bool,
}

impl Rendering<'_> {
    fn requests(&self) -> Result<Vec<Rendered>, PromptError> {
        let Self { prompt, question, examples, is_direct } = *self;
        let scope = self.scope(question)?;
        let is_other = |example: &&Question| !example.material.same_as(&question.material);
        let mut pool = examples.pool.iter().filter(is_other);
        let last_turn = prompt.last_turn();

        let mut system = Vec::new();
        let mut turns = Vec::new();
        let mut experts = Vec::new();
        let mut ask = None;
        for (index, section) in prompt.sections.iter().enumerate() {
            let text = || self.text(index, &scope);
            match &section.marker {
                Marker::System | Marker::Knowledge => system.push(text()?),
                Marker::User if last_turn == Some(index) => ask = Some(text()?),
                Marker::User => turns.push(Message::new(Role::User, text()?)),
                Marker::Assistant => {
                    turns.push(Message::new(Role::Assistant, prompt.fill(index, &scope)?));
                }
                Marker::Expert(_) if is_direct => {}
                Marker::Expert(name) => experts.push((Some(name.clone()), text()?)),
                Marker::Example(name) => {
                    if let Some(example) = examples.named.get(name).filter(is_other) {
                        turns.extend(self.example(index, self.scope(example)?)?);
                    }
                }
                Marker::Examples(count) => {
                    for example in pool.by_ref().take(*count) {
                        turns.extend(self.example(index, self.scope(example)?)?);
                    }
                }
                // The nearest comes last, since a model leans most on what it has just read.
                Marker::Similar(count) => {
                    for analogue in question.analogues.iter().take(*count).rev() {
                        let own = scope.of_analogue(analogue, question, prompt.is_tool_assisted());
                        turns.extend(self.example(index, self.with_givens(own)?)?);
                    }
                }
                Marker::Given | Marker::Note | Marker::Tools => {}
            }
        }

        let mut ask = ask.filter(|text| !text.is_empty()).unwrap_or(scope.question);
        if is_direct {
            // Where turns show the form, it is said once, in the part that all questions share.
            let (_, form) = question.text_and_form();
            let instruction = direct::instruction(form);
            match turns.is_empty() {
                true => ask = format!("{ask}\n{instruction}"),
                false => system.push(instruction),
            }
        }
        turns.insert(0, Message::new(Role::System, paragraphs(&system)));
        turns.retain(|message| !message.text().is_empty());

        if experts.is_empty() {
            experts.push((None, String::new()));
        }
        let request = |(expert, role)| {
            let last = Message::new(Role::User, paragraphs(&[role, ask.clone()]));
            let mut messages = [turns.as_slice(), &[last]].concat();
            if is_direct {
                direct::shorten_repeats(&mut messages, question.task());
            }
            Rendered { expert, messages }
        };
        Ok(experts.into_iter().map(request).collect())
    }

    fn text(&self, section: usize, scope: &Scope) -> Result<String, PromptError> {
        let text = self.prompt.fill(section, scope)?;
        Ok(if self.is_direct { direct::without_reasoning(&text, &scope.question) } else { text })
    }

    fn example(&self, section: usize, scope: Scope) -> Result<[Message; 2], PromptError> {
        let mut reply = self.prompt.fill(section, &scope)?;
        if reply.is_empty() || self.is_direct {
            reply = format!("Answer: {}", scope.values["answer"]);
        }
        Ok([Message::new(Role::User, scope.question), Message::new(Role::Assistant, reply)])
    }

    /// The variables for a question.
    fn scope(&self, question: &Question) -> Result<Scope, PromptError> {
        let mut scope = Scope::of(question, &self.examples.columns, self.prompt.is_tool_assisted());
        if self.is_direct {
            let (text, _) = question.text_and_form();
            scope.question = text.to_owned();
        }
        self.with_givens(scope)
    }

    /// The same variables, with the `--- given` sections after the question's text.
    fn with_givens(&self, mut scope: Scope) -> Result<Scope, PromptError> {
        let mut parts = vec![scope.question.clone()];
        for (index, section) in self.prompt.sections.iter().enumerate() {
            if section.marker == Marker::Given {
                parts.push(self.text(index, &scope)?);
            }
        }
        scope.question = paragraphs(&parts);
        Ok(scope)
    }
}

fn paragraphs(parts: &[String]) -> String {
    let parts: Vec<&str> = parts.iter().map(String::as_str).filter(|p| !p.is_empty()).collect();
    parts.join("\n\n")
}

/// What templates can see of one question.
struct Scope {
    question: String,
    values: BTreeMap<String, String>,
    facts: BTreeMap<String, String>,
}

impl Scope {
    fn of(question: &Question, columns: &[String], with_facts: bool) -> Self {
        let task = question.task();
        let rubric = &question.rubric;
        let mut values = question.material.values.clone();
        // A column that this material lacks is empty, so that one prompt serves every material.
        for column in columns.iter().chain(&task.givens) {
            values.entry(column.clone()).or_default();
        }

        let own = [
            ("material", Some(question.material.name.clone())),
            ("domain", Some(question.domain.clone())),
            ("task", Some(task.name.clone())),
            ("task_id", Some(task.id.clone())),
            ("unit", task.unit.clone()),
            ("answer", rubric.answer_text()),
            ("truth", rubric.truth.clone()),
            ("letter", rubric.key().map(|key| key.to_string())),
        ];
        values.extend(own.map(|(name, value)| (name.to_owned(), value.unwrap_or_default())));

        let facts =
            if with_facts { chem::facts(&question.input_values()) } else { BTreeMap::new() };
        Self { question: question.text.clone(), values, facts }
    }

    /// The same variables for an analogue. Only the columns that a question states have a value.
    fn of_analogue(&self, analogue: &ShownAnalogue, asked: &Question, with_facts: bool) -> Self {
        let mut values = self.values.clone();
        for column in asked.material.values.keys() {
            values.insert(column.clone(), String::new());
        }
        values.extend(analogue.values.clone());

        let task = asked.task();
        let own = [
            (task.id.as_str(), analogue.truth.clone()),
            ("material", analogue.name.clone()),
            ("answer", task.stated(&analogue.truth)),
            ("truth", analogue.truth.clone()),
            ("letter", String::new()),
            ("similarity", format!("{:.2}", analogue.similarity)),
        ];
        values.extend(own.map(|(name, value)| (name.to_owned(), value)));

        let facts = if with_facts { chem::facts(&analogue.values) } else { BTreeMap::new() };
        Self { question: analogue.text.clone(), values, facts }
    }

    fn get(&self, name: &str) -> Option<Value> {
        match name {
            "question" => Some(self.question.clone().into()),
            "facts" => Some(Value::from_pairs(self.facts.clone())),
            _ => self.values.get(name).cloned().map(Value::from),
        }
    }

    fn names(&self) -> Vec<String> {
        let facts = self.facts.keys().map(|name| format!("facts.{name}"));
        self.values.keys().cloned().chain(facts).chain(["question".to_owned()]).collect()
    }
}

fn explain(error: &minijinja::Error, section: &Section, known: &[String]) -> PromptError {
    let place = error.template_source().zip(error.range()).and_then(|(text, at)| text.get(at));
    let cause = match (error.kind(), place) {
        (ErrorKind::UndefinedError, Some(name)) => {
            let hint = did_you_mean(name, known.iter().map(String::as_str));
            format!("unknown variable \"{name}\".{hint}")
        }
        (ErrorKind::OutOfFuel, _) => "the template runs too long".to_owned(),
        (ErrorKind::WriteFailure, _) => "the section grows past 1 MB".to_owned(),
        (kind, _) => {
            error.detail().map_or_else(|| kind.to_string(), |detail| format!("{kind}: {detail}"))
        }
    };
    PromptError::new(section.line + error.line().unwrap_or(1), cause)
}

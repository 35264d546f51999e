//! The text of a question.

use super::{AnswerKind, Domain, Letter, ListItems, Material, Options, Task};

/// `120 °C`, `90°`, `4`.
pub(super) fn with_unit(value: &str, unit: Option<&str>) -> String {
    match unit {
        None | Some("") => value.to_owned(),
        Some("°") => format!("{value}°"),
        Some(unit) => format!("{value} {unit}"),
    }
}

/// Starts the last line of every question.
const ASKING: &str = "End with a line \"Answer: \" followed by ";

/// The lines that state these columns of a material's identity, and the task's givens.
pub(super) fn subject(
    domain: &Domain,
    material: &Material,
    task: &Task,
    identity: &[String],
) -> Vec<String> {
    let stated = |id: &String, separator: &str| {
        let value = domain.stated(id, domain.given(material, id)?);
        Some(format!("{}{separator}{value}", domain.label(id)))
    };
    let identity = identity.iter().filter(|id| **id != task.id);
    let mut lines: Vec<String> = identity.filter_map(|id| stated(id, ": ")).collect();

    let givens: Vec<String> = task.givens.iter().filter_map(|id| stated(id, " ")).collect();
    if !givens.is_empty() {
        lines.push(format!("Given: {}", givens.join("; ")));
    }
    lines
}

/// A question without its last line, and the form of the answer that this line names.
pub(super) fn split_form(text: &str) -> (&str, &str) {
    match text.rsplit_once(ASKING) {
        Some((before, form)) => (before.trim_end(), form.strip_suffix('.').unwrap_or(form)),
        None => (text, "your answer"),
    }
}

/// The material, the givens, the question, its options and the form of the answer.
pub(super) fn text(
    domain: &Domain,
    material: &Material,
    task: &Task,
    options: Option<Options>,
) -> String {
    let mut lines = subject(domain, material, task, &domain.identity);
    lines.push(task.question.clone());
    if let Some(Options(choices)) = options {
        for (letter, choice) in Letter::ALL.iter().zip(choices) {
            lines.push(format!("{letter}) {}", choice.label_in(task.unit.as_deref())));
        }
    }

    let form = match options {
        Some(_) => "the value or the letter of its option".to_owned(),
        None => answer_form(task),
    };
    lines.push(format!("{ASKING}{form}."));
    lines.join("\n")
}

fn answer_form(task: &Task) -> String {
    match (&task.answer, &task.unit) {
        (AnswerKind::Class { classes, .. }, _) => match classes.as_slice() {
            [one, other] => format!("{one} or {other}"),
            _ => format!("one of: {}", classes.join(", ")),
        },
        (AnswerKind::Formula, _) => "the formula".to_owned(),
        (AnswerKind::Smiles { .. }, _) => "the SMILES".to_owned(),
        (AnswerKind::List { items, .. }, _) => {
            let items = match items {
                ListItems::Names => "names",
                ListItems::Compounds => "names of the compounds",
                ListItems::Residues => "residues with their positions",
                ListItems::Processes => "names of the processes",
            };
            format!("the {items}, separated by commas")
        }
        (AnswerKind::Text, _) => "your answer in a few words".to_owned(),
        (_, Some(unit)) => format!("the value in {unit}"),
        (_, None) => "the value".to_owned(),
    }
}

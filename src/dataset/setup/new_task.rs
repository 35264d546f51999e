//! A first task for a column: its kind of answer, its name and its question.

use super::Setup;
use crate::dataset::normalise::tidy;
use crate::dataset::profile::{ColumnKind, Sample, guess};
use crate::dataset::{AnswerKind, Task};

/// What the built-in questions say of how their own truths were obtained.
const CLAIMS: [&str; 4] =
    [", as computed by DFT", " at room temperature", "conventional ", " as a liquid or solid"];
const ABBREVIATIONS: [Abbreviation; 3] = [
    Abbreviation {
        headers: &["pnp", "bbb", "bbbp"],
        is_yes_or_no: true,
        name: "brain penetration",
        question: "Does it cross the blood-brain barrier?",
    },
    Abbreviation {
        headers: &["sol"],
        is_yes_or_no: false,
        name: "solubility",
        question: "What is its solubility?",
    },
    Abbreviation {
        headers: &["hivactive"],
        is_yes_or_no: true,
        name: "HIV activity",
        question: "Does it inhibit the replication of HIV?",
    },
];

/// The short header of a well-known data set, and what it stands for.
struct Abbreviation {
    headers: &'static [&'static str],
    is_yes_or_no: bool,
    name: &'static str,
    question: &'static str,
}

impl Setup {
    /// The task of a column, as yet without a unit or a tolerance.
    pub(super) fn new_task(&self, index: usize) -> Task {
        let sample = self.sample(index);
        let built_in =
            self.profile.built_in_task(index).filter(|task| self.file.new_id(&task.id) == task.id);
        let mut task = built_in.map_or_else(|| self.guessed_task(sample), without_claims);
        task.header = Some(sample.header.clone());
        if task.is_numerical() {
            task.answer = AnswerKind::Number { tolerance: 0.0, relative: false };
        }
        task
    }

    fn guessed_task(&self, sample: &Sample) -> Task {
        let cells = self.profile.cells(&self.table, sample.index);
        let texts: Vec<String> = cells.map(|cell| tidy(&cell.text()).into_owned()).collect();
        let is_counted = sample.kind == ColumnKind::Descriptor || sample.label.unit.is_some();
        let is_yes_or_no = guess::are_yes_or_no(&texts) && !(sample.is_numerical && is_counted);
        let answer = match sample.kind {
            _ if is_yes_or_no => guess::class(vec!["Yes".into(), "No".into()]),
            ColumnKind::Smiles => AnswerKind::Smiles { ignore: Vec::new() },
            ColumnKind::Formula => AnswerKind::Formula,
            ColumnKind::EcNumber => AnswerKind::Text,
            _ if sample.is_numerical => AnswerKind::Number { tolerance: 0.0, relative: false },
            _ => guess::verbal(&texts),
        };

        let id = self.file.new_id(&sample.label.name);
        let abbreviation = ABBREVIATIONS
            .iter()
            .find(|known| sample.label.is(known.headers) && known.is_yes_or_no == is_yes_or_no);
        if let Some(known) = abbreviation {
            let name = known.name.into();
            return Task { id, name, question: known.question.into(), answer, ..Task::default() };
        }

        let name = self.guessed_name(sample);
        let types = self.profile.companion(sample.index, ColumnKind::Type);
        let question = match types.filter(|types| self.profile.varies(&self.table, types.index)) {
            Some(types) => {
                format!("What is its value for the given {}?", types.label.in_sentence())
            }
            None if is_yes_or_no => yes_or_no_question(sample, &name),
            None if matches!(answer, AnswerKind::List { .. }) => format!("What are its {name}?"),
            None => format!("What is its {name}?"),
        };
        Task { id, name, question, answer, ..Task::default() }
    }

    /// The one type that all its rows have, such as IC50, or else what its header says.
    fn guessed_name(&self, sample: &Sample) -> String {
        let types = self.profile.companion(sample.index, ColumnKind::Type);
        let name = match (types, sample.kind.column()) {
            (Some(types), _) if !self.profile.varies(&self.table, types.index) => {
                types.texts[0].clone()
            }
            (_, Some((_, name))) => name.into(),
            _ => sample.label.in_sentence(),
        };
        if name.is_empty() { sample.header.clone() } else { name }
    }
}

fn yes_or_no_question(sample: &Sample, name: &str) -> String {
    if sample.label.is(&["class", "label", "target", "y"]) {
        "Is it in the positive class?".to_owned()
    } else if sample.is_numerical {
        format!("Is it positive for {name}?")
    } else {
        format!("{}: yes or no?", sample.label.name.trim_end_matches('?'))
    }
}

/// A built-in task's names and question, without what holds only for the benchmark's truths.
fn without_claims(built_in: &Task) -> Task {
    let mut task = Task { givens: Vec::new(), ..built_in.clone() };
    for claim in CLAIMS {
        task.drop_claim(claim);
    }
    if task.is_numerical() {
        // What follows the question is a rule of counting.
        task.question = task.question.split_inclusive('?').next().unwrap_or_default().to_owned();
    }
    if let AnswerKind::List { counterpart, .. } = &mut task.answer {
        *counterpart = None;
    }
    task
}

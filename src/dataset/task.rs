//! A task: one property to ask about, and the kind of answer that it takes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Form;
use super::wording::with_unit;
use crate::chem::Variation;

/// One property to ask about. Task files and stored runs hold it in this shape.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// Also the id of the column that holds the truth.
    pub id: String,
    /// The property as it stands in a sentence: `melting point`.
    pub name: String,
    pub question: String,
    pub answer: AnswerKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// How a kind of answer that has options is asked. `is_value_form` knows every kind.
    #[serde(default, skip_serializing_if = "Form::is_default")]
    pub form: Form,
    /// Whether errors are differences of log10 values. Truths and answers stay in the unit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub log: bool,
    /// Ids of the columns whose values the question states.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub givens: Vec<String>,
    /// Other names of the property, in headers and in replies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The header of its column, where that is none of its names or may be taken for another's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// The groups that reports can split by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paradigm: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub complexity: Option<String>,
}

impl Task {
    /// The name of every question that a user types in.
    pub const FREE: &str = "answer";

    /// A value of this task as it stands in a sentence: with its unit, a list joined by commas.
    pub fn stated(&self, value: &str) -> String {
        match self.answer {
            AnswerKind::List { .. } => value.split('/').collect::<Vec<_>>().join(", "),
            _ => with_unit(value, self.unit.as_deref()),
        }
    }

    /// What lists call it: its id, or the words of a free question.
    pub fn label(&self) -> &str {
        if self.name == Self::FREE { &self.question } else { &self.id }
    }

    /// Its id, its name and its aliases.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        [&self.id, &self.name].into_iter().chain(&self.aliases).map(String::as_str)
    }
}

/// What an answer looks like, which decides how it is asked for, read and scored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum AnswerKind {
    /// Five adjacent intervals on multiples of the step, within what is physically possible.
    Intervals {
        step: f64,
        min: Option<f64>,
        max: Option<f64>,
    },
    /// Five values a step apart, within what is physically possible.
    Values {
        step: f64,
        min: Option<f64>,
        max: Option<f64>,
    },
    /// The same five intervals for every material, open at both ends.
    Fixed {
        edges: [f64; 4],
        min: Option<f64>,
        max: Option<f64>,
    },
    /// A number, right when within the tolerance: in the unit, or a share of the truth if relative.
    Number {
        tolerance: f64,
        #[serde(default)]
        relative: bool,
    },
    /// One of the classes. `Yes` and `No` make a yes-or-no question.
    Class {
        classes: Vec<String>,
        /// Other words for a class, such as `Yes = ["stable"]`.
        #[serde(default)]
        synonyms: BTreeMap<String, Vec<String>>,
    },
    Formula,
    Smiles {
        /// The differences that leave two structures the same.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        ignore: Vec<Variation>,
    },
    /// A set of items. Truths separate them with `/`.
    List {
        #[serde(default)]
        items: ListItems,
        /// The task that holds the other side of a reaction, whose truth also counts.
        counterpart: Option<String>,
        /// Other names of an item, such as `ethanol = ["EtOH"]`.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        synonyms: BTreeMap<String, Vec<String>>,
    },
    /// Free text, which only a judge can score unless it is the truth itself.
    #[default]
    Text,
}

impl AnswerKind {
    /// The least and the greatest value that is physically possible.
    pub fn range(&self) -> (Option<f64>, Option<f64>) {
        match *self {
            Self::Intervals { min, max, .. }
            | Self::Values { min, max, .. }
            | Self::Fixed { min, max, .. } => (min, max),
            _ => (None, None),
        }
    }

    /// Whether its truths are numbers.
    pub(super) fn takes_numbers(&self) -> bool {
        matches!(
            self,
            Self::Intervals { .. } | Self::Values { .. } | Self::Fixed { .. } | Self::Number { .. }
        )
    }
}

/// What a list holds, which decides when two items are the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ListItems {
    #[default]
    Names,
    Compounds,
    Residues,
    Processes,
}

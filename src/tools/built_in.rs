//! The built-in tools. They see a question's inputs and analogues, and never its truth.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::calculate::{NAMES, calculate};
use super::call::Arguments;
use crate::chem::units::Unit;
use crate::chem::{self, Formula, Molecule, Smarts};
use crate::dataset::{Question, ShownAnalogue, Task, significant};
use crate::store::{OfferedTool, ToolOutput};

const USUAL_ANALOGUES: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BuiltIn {
    Calculate,
    Facts,
    MatchSmarts,
    ConvertUnit,
    Similar,
}

/// All that a tool may know of a question.
struct Visible<'a> {
    /// What its text states, by column id.
    inputs: BTreeMap<String, String>,
    analogues: &'a [ShownAnalogue],
    task: &'a Task,
}

impl BuiltIn {
    pub const ALL: [Self; 5] =
        [Self::Calculate, Self::Facts, Self::MatchSmarts, Self::ConvertUnit, Self::Similar];

    /// How many analogues a question must carry for `similar`.
    pub const MOST_ANALOGUES: usize = 10;

    pub fn name(self) -> &'static str {
        match self {
            Self::Calculate => "calculate",
            Self::Facts => "facts",
            Self::MatchSmarts => "match_smarts",
            Self::ConvertUnit => "convert_unit",
            Self::Similar => "similar",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }

    /// Cache keys hold all of this, so a changed word makes users pay for their replies again.
    pub fn offered(self) -> OfferedTool {
        let text = |about: &str| json!({"type": "string", "description": about});
        let (description, properties, required): (String, Value, &[&str]) = match self {
            Self::Calculate => (
                format!("Works out arithmetic with + - * / ^, brackets and {NAMES}. Angles are in radians."),
                json!({"expression": text("Numbers without units, such as 2*12.011 + 15.999")}),
                &["expression"],
            ),
            Self::Facts => (
                "Computes facts from a structure or formula: molar mass (g/mol), hydrogen-bond donors \
                 and acceptors, estimated logP, TPSA (Å²), groups, rings, oxidation states. Without \
                 arguments it uses the material of the question, and adds a cell's volume (Å³) and \
                 density (g/cm³) where the cell is given."
                    .into(),
                json!({"smiles": text("A molecule"), "formula": text("Where there is no SMILES")}),
                &[],
            ),
            Self::MatchSmarts => (
                "Counts and locates a substructure in a molecule.".into(),
                json!({
                    "smarts": text("The pattern, such as [OX2H]"),
                    "smiles": text("The molecule, if it is not that of the question"),
                }),
                &["smarts"],
            ),
            Self::ConvertUnit => (
                "Converts a value to another unit of the same quantity.".into(),
                json!({
                    "value": {"type": "number"},
                    "from": text("Its unit, such as kJ/mol"),
                    "to": text("The unit that is wanted"),
                }),
                &["value", "from", "to"],
            ),
            Self::Similar => (
                "Lists other materials that are most like that of the question, with their known \
                 values of the property that is asked for."
                    .into(),
                json!({"count": {"type": "integer", "minimum": 1, "maximum": Self::MOST_ANALOGUES}}),
                &[],
            ),
        };

        let schema = json!({"type": "object", "properties": properties, "required": required});
        OfferedTool { name: self.name().into(), description, schema, served: None }
    }

    /// Blocks while a structure is read.
    pub fn run(self, mut arguments: Arguments, question: &Question) -> ToolOutput {
        // Models fill the arguments that they do not need with one of these.
        arguments.retain(|_, value| !value.is_null() && *value != "");
        let visible = Visible {
            inputs: question.input_values(),
            analogues: &question.analogues,
            task: question.task(),
        };
        match self {
            Self::Calculate => {
                Ok(written(calculate(&read::<CalculateArguments>(arguments)?.expression.text())?))
            }
            Self::Facts => facts(read(arguments)?, visible),
            Self::MatchSmarts => match_smarts(read(arguments)?, &visible),
            Self::ConvertUnit => convert_unit(read(arguments)?),
            Self::Similar => similar(read(arguments)?, &visible),
        }
    }
}

fn read<T: DeserializeOwned>(arguments: Arguments) -> Result<T, String> {
    serde_json::from_value(arguments.into()).map_err(|error| format!("bad arguments: {error}"))
}

/// Models write numbers with quotation marks and without.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number or a text")]
enum NumberOrText {
    Number(f64),
    Text(String),
}

impl NumberOrText {
    fn text(self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text,
        }
    }

    fn number(self) -> Result<f64, String> {
        let text = self.text();
        let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| format!("{text:?} is not a number"))
    }
}

/// Without the noise of binary arithmetic, and without a long row of zeros.
fn written(value: f64) -> String {
    let value = significant(value, 12);
    match value == 0.0 || (1e-4..1e12).contains(&value.abs()) {
        true => value.to_string(),
        false => format!("{value:e}"),
    }
}

fn molecule(smiles: &str) -> Result<Molecule, String> {
    Molecule::parse(smiles).map_err(|error| format!("cannot read the SMILES: {error}"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CalculateArguments {
    expression: NumberOrText,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FactsArguments {
    smiles: Option<String>,
    formula: Option<String>,
}

fn facts(arguments: FactsArguments, visible: Visible) -> ToolOutput {
    let given = match (arguments.smiles, arguments.formula) {
        (Some(smiles), _) => {
            molecule(&smiles)?;
            Some(("smiles".to_owned(), smiles))
        }
        (None, Some(formula)) => {
            Formula::parse(&formula)
                .map_err(|error| format!("cannot read the formula: {error}"))?;
            Some(("formula".to_owned(), formula))
        }
        (None, None) => None,
    };
    let inputs = match given {
        Some((id, value)) if visible.inputs.get(&id) != Some(&value) => [(id, value)].into(),
        _ => visible.inputs,
    };

    let facts = chem::facts(&inputs);
    if facts.is_empty() {
        return Err("nothing can be computed from the question; give a smiles or a formula".into());
    }
    let lines: Vec<String> = facts.iter().map(|(name, value)| format!("{name}: {value}")).collect();
    Ok(lines.join("\n"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SmartsArguments {
    #[serde(alias = "pattern")]
    smarts: String,
    smiles: Option<String>,
}

fn match_smarts(arguments: SmartsArguments, visible: &Visible) -> ToolOutput {
    let smiles = arguments.smiles.as_ref().or(visible.inputs.get("smiles"));
    let molecule = molecule(smiles.ok_or("the question has no structure; give a smiles")?)?;
    let pattern = Smarts::parse(&arguments.smarts)
        .map_err(|error| format!("cannot read the SMARTS: {error}"))?;

    let matches = pattern.matches(&molecule).map_err(|error| error.to_string())?;
    Ok(match matches.len() {
        0 => "matches: 0".into(),
        count => format!("matches: {count}\natoms, from 0 in the order of the SMILES: {matches:?}"),
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ConvertArguments {
    value: NumberOrText,
    from: String,
    to: String,
}

fn convert_unit(ConvertArguments { value, from, to }: ConvertArguments) -> ToolOutput {
    let unit = |text: &str| Unit::parse(text).ok_or_else(|| format!("{text:?} is no known unit"));
    match unit(&from)?.convert(value.number()?, unit(&to)?) {
        Some(value) if value.is_finite() => Ok(format!("{} {}", written(value), to.trim())),
        Some(_) => Err("the result is not a finite number".into()),
        None => Err(format!("{from} and {to} do not measure the same thing")),
    }
}

#[derive(Deserialize)]
struct SimilarArguments {
    count: Option<NumberOrText>,
    /// Models name the material although no argument asks for it.
    #[serde(flatten)]
    names: Arguments,
}

/// It serves the question's own material alone. The nearest to one of its analogues would be that
/// material, with its truth.
fn similar(arguments: SimilarArguments, visible: &Visible) -> ToolOutput {
    if !arguments.names.values().all(|name| name.as_str().is_some_and(|name| visible.states(name)))
    {
        return Err(
            "similar is only about the material of the question; give at most a count".into()
        );
    }
    let count = match arguments.count {
        Some(count) => (count.number()? as usize).clamp(1, BuiltIn::MOST_ANALOGUES),
        None => USUAL_ANALOGUES,
    };

    let line = |one: &ShownAnalogue| {
        let value = visible.task.stated(&one.truth);
        let subject = one.text.replace('\n', "; ");
        format!("{subject}; {}: {value}; similarity: {:.2}", visible.task.name, one.similarity)
    };
    let lines: Vec<String> = visible.analogues.iter().take(count).map(line).collect();
    Ok(if lines.is_empty() { "no similar material is known".into() } else { lines.join("\n") })
}

impl Visible<'_> {
    /// Whether the question states this. Hidden columns do not count: a yes would give them away.
    fn states(&self, text: &str) -> bool {
        let is_same = |(id, value): (&String, &String)| match id.as_str() {
            "smiles" | "formula" => value == text.trim(),
            _ => value.eq_ignore_ascii_case(text.trim()),
        };
        self.inputs.iter().any(is_same)
    }
}

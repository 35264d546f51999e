//! The value form: no options, log scales and bounds.

use super::*;
use crate::dataset::{Bound, Form, Measured};

const POTENCY: &str = r#"
    domain = "inhibitor"
    identity = [{ id = "name", name = "Name" }]
    [[tasks]]
    id = "ic50"
    name = "IC50"
    question = "What is its IC50?"
    unit = "nM"
    log = true
    answer = { kind = "number", tolerance = 0.5 }
"#;

fn potencies() -> Dataset {
    let table = "name,ic50\na,250\nb,>10 µM\nc,≤ 3\nd,0\ne,40\n";
    open_among(&[("t.csv", table.as_bytes()), ("t.toml", POTENCY.as_bytes())], "t.csv").unwrap()
}

#[test]
fn the_value_form_asks_for_the_number_in_its_unit() {
    let dataset = Dataset::built_in().in_form(Form::Value);
    let question = dataset.question("aspirin", "melting_point", 0).unwrap();
    let truth = question.rubric.measured().unwrap().value;

    assert!(question.rubric.is_value_form() && question.rubric.options.is_none());
    assert!(question.text.ends_with("followed by the value in °C."), "{}", question.text);
    assert_eq!(question.rubric.error_of(truth - 12.5), Some(-12.5));
    assert_eq!(question.rubric.accepts(truth + 10.0), Some(true));
    assert_eq!(question.rubric.accepts(truth + 10.1), Some(false));

    let solubility = dataset.question("aspirin", "solubility", 0).unwrap();
    assert_eq!(solubility.rubric.options, None);
    assert_eq!(solubility.task().error_unit(), Some("log units"));
    assert_eq!(solubility.task().tolerance(1.0), Some(0.5));
}

#[test]
fn a_task_in_the_default_form_is_stored_without_the_new_keys() {
    let question = Dataset::built_in().question("aspirin", "solubility", 0).unwrap();
    let stored = serde_json::to_value(question.task()).unwrap();
    assert!(stored.get("form").is_none() && stored.get("log").is_none(), "{stored}");
}

#[test]
fn errors_on_a_log_scale_are_in_log_units_and_none_lies_beyond_a_bound() {
    let dataset = potencies();
    let rubric = |name| dataset.question(name, "ic50", 0).unwrap().rubric;

    assert_eq!(truths(&dataset), ["250", ">10000", "<3", "40"]);
    assert_eq!(rubric("a").error_of(25.0), Some(-1.0));
    assert_eq!(rubric("a").error_of(0.0), None);
    assert_eq!(rubric("a").accepts(0.0), Some(false));
    assert_eq!(rubric("b").measured(), Some(Measured { value: 1e4, bound: Some(Bound::Above) }));
    assert_eq!(rubric("b").error_of(5e4), Some(0.0));
    assert_eq!(rubric("b").error_of(100.0), Some(-2.0));
    assert_eq!(rubric("c").error_of(1.0), Some(0.0));
    assert_eq!(rubric("c").error_of(30.0), Some(1.0));
}

#[test]
fn a_bound_is_never_put_among_options() {
    let dataset = potencies().in_form(Form::Options);

    assert_eq!(truths(&dataset), ["250", "0", "40"]);
    assert!(dataset.question("a", "ic50", 0).unwrap().rubric.key().is_some());
    assert_eq!(dataset.question("b", "ic50", 0).unwrap().rubric.truth, None);
}

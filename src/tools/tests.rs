use super::*;
use crate::dataset::{Dataset, Question, Selection, Split};
use crate::store::ToolOutput;

fn question(material: &str, task: &str) -> Question {
    Dataset::built_in().question(material, task, 0).unwrap()
}

fn call(question: &Question, name: &str, arguments: &str) -> ToolOutput {
    let offered = BuiltIn::ALL.map(BuiltIn::offered);
    let (tool, arguments) = parse_call(&offered, name, arguments)?;
    BuiltIn::named(&tool.name).unwrap().run(arguments, question)
}

#[test]
fn each_tool_gives_the_known_value() {
    let aspirin = question("aspirin", "melting_point");
    for (name, arguments, expected) in [
        ("calculate", r#"{"expression": "0.1 + 0.2"}"#, "0.3"),
        ("calculate", r#"{"expression": "2 * 6.022e23"}"#, "1.2044e24"),
        ("facts", "{}", "molecular_weight: 180.16"),
        ("facts", r#"{"smiles": "CCO", "formula": null}"#, "formula: C2H6O"),
        ("facts", r#"{"smiles": "", "formula": "CO"}"#, "molecular_weight: 28.01"),
        ("match_smarts", r#"{"smarts": "C=O"}"#, "matches: 2"),
        ("match_smarts", r#"{"smarts": "N", "smiles": "CCO"}"#, "matches: 0"),
        ("convert_unit", r#"{"value": 25, "from": "°C", "to": "K"}"#, "298.15 K"),
        ("convert_unit", r#"{"value": "1", "from": "kcal/mol", "to": "kJ/mol"}"#, "4.184 kJ/mol"),
        ("similar", r#"{"material": "Aspirin"}"#, "no similar material is known"),
    ] {
        let text = call(&aspirin, name, arguments).expect(arguments);
        assert!(text.lines().any(|line| line == expected), "{name} {arguments}: {text}");
    }
}

#[test]
fn a_mistake_is_told_to_the_model() {
    let aspirin = question("aspirin", "melting_point");
    for (name, arguments, saying) in [
        ("calculator", "{}", "Did you mean \"calculate\"?"),
        ("calculate", "{broken", "one JSON object"),
        ("calculate", "[1]", "one JSON object"),
        ("calculate", "{}", "missing field `expression`"),
        ("facts", r#"{"name": "urea"}"#, "expected `smiles` or `formula`"),
        ("facts", r#"{"smiles": "C1CC"}"#, "cannot read the SMILES"),
        ("facts", r#"{"formula": "Xx2"}"#, "cannot read the formula"),
        ("match_smarts", r#"{"smarts": "[C"}"#, "cannot read the SMARTS"),
        ("convert_unit", r#"{"value": 1, "from": "K", "to": "g"}"#, "not measure the same"),
        ("convert_unit", r#"{"value": "NaN", "from": "K", "to": "K"}"#, "not a number"),
        ("convert_unit", r#"{"value": 1, "from": "blips", "to": "K"}"#, "no known unit"),
        ("similar", r#"{"material": "urea"}"#, "only about the material of the question"),
    ] {
        let error = call(&aspirin, name, arguments).unwrap_err();
        assert!(error.contains(saying), "{name} {arguments}: {error}");
    }
}

#[test]
fn no_result_depends_on_what_the_question_hides() {
    let selection =
        Selection { splits: vec![Split::Dev], limit: Some(100), ..Selection::default() };
    let questions = Dataset::built_in().select(&selection, 0).unwrap();
    assert!(questions.len() > 30);

    for asked in questions {
        let mut blind = asked.clone();
        std::sync::Arc::make_mut(&mut blind.material).values = asked.input_values();
        blind.rubric.truth = None;

        let guess = serde_json::json!({"material": asked.rubric.truth}).to_string();
        for tool in BuiltIn::ALL.map(BuiltIn::name) {
            for arguments in ["{}", r#"{"smarts": "O"}"#, &guess] {
                assert_eq!(call(&asked, tool, arguments), call(&blind, tool, arguments));
            }
        }
    }
}

#[test]
fn a_long_result_is_cut_once_and_says_so() {
    let cut = bounded(Ok("水".repeat(9000)));
    let text = cut.clone().unwrap();
    assert!(text.len() <= 8000 && text.ends_with("has 27000 bytes]"));
    assert_eq!(bounded(cut.clone()), cut);
}

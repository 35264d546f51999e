//! Values that are asked for without options, and what a task file says counts as the same.

use std::sync::Arc;

use super::{FIFTHS, rubric};
use crate::dataset::{Form, Rubric, Task};
use crate::grade::{Grade, Unanswered, grade};

/// A task from these lines of a task file.
pub(super) fn own(lines: &str, truth: &str) -> Rubric {
    let task = toml::from_str(&format!("id = 'own'\nquestion = '?'\n{lines}")).unwrap();
    Rubric { task: Arc::new(task), truth: Some(truth.to_owned()), counterpart: None, options: None }
}

fn solubility() -> Rubric {
    let task =
        "name = 'solubility'\nunit = 'log mol/L'\nanswer = { kind = 'number', tolerance = 0.5 }";
    own(task, "-5.67")
}

fn potency(truth: &str) -> Rubric {
    own(
        "name = 'IC50'\nunit = 'nM'\nlog = true\nanswer = { kind = 'number', tolerance = 0.5 }",
        truth,
    )
}

fn in_value_form(task: &str, truth: &str) -> Rubric {
    let base = rubric(task, truth, "null");
    Rubric { task: Arc::new(Task { form: Form::Value, ..(*base.task).clone() }), ..base }
}

fn graded(rubric: &Rubric, reply: &str) -> Grade {
    grade(rubric, reply, false)
}

#[test]
fn a_value_is_read_with_or_without_its_unit_and_label() {
    for reply in [
        "-5.2",
        " −5.2\n",
        "- 5.2",
        "-5.2.",
        "-5.2 log mol/L",
        "-5.2 (log mol/L)",
        "-5.2 log(mol/L)",
        "-5.2 log M",
        "-5.2 log units",
        "-5.2 logS",
        "-5.2 mol/L",
        "-2.2 log mmol/L",
        "Answer: -5.2",
        "Answer: -5.2 log mol/L",
        "log S = -5.2",
        "Its logP is 4.9, so log S is about -5.2.",
        "Answer: 6.3e-6 mol/L, or -5.2 log mol/L",
    ] {
        let grade = graded(&solubility(), reply);
        assert_eq!((grade.extracted.as_deref(), grade.score), (Some("-5.2"), Some(1.0)), "{reply}");
        assert_eq!(grade.why, "−5.2 for −5.67, off by +0.47 log mol/L");
    }
}

#[test]
fn a_bare_number_answers_every_numerical_task() {
    let tasks = crate::dataset::Dataset::built_in().domains.iter().flat_map(|domain| &domain.tasks);
    for task in tasks.filter(|task| task.is_numerical()) {
        let unit = task.unit.as_deref().unwrap_or_default();
        for reply in ["3", "3.", "Answer: 3", &format!("3 {unit}"), &format!("Answer: 3{unit}")] {
            let grade = graded(&in_value_form(&task.id, "3"), reply);
            let read = (grade.extracted.as_deref(), grade.choice, grade.score);
            assert_eq!(read, (Some("3"), None, Some(1.0)), "{}: {reply}", task.id);
        }
    }
}

#[test]
fn a_value_in_another_unit_is_not_taken_silently() {
    for (reply, unit) in [
        ("Answer: 2.1 mg/L", "mg/L"),
        ("0.002 mol/L", "mol/L"),
        ("Answer: 0.3 log mg/L", "log mg/L"),
        ("About -5 log mol/L.\nAnswer: 4 parts/vat", "parts/vat"),
    ] {
        let grade = graded(&solubility(), reply);
        assert_eq!(grade.unanswered, Some(Unanswered::Unreadable), "{reply}");
        assert!(
            grade.why.ends_with(&format!("in {unit}, which cannot be converted to log mol/L")),
            "{}",
            grade.why
        );
    }
    assert!(!graded(&potency("100"), "Answer: 2 log units").answered());
    assert!(!graded(&in_value_form("logp", "2"), "Answer: 2 mg/L").answered());

    let unsaid = own("name = 'value'\nanswer = { kind = 'number', tolerance = 0 }", "0.34");
    assert!(
        graded(&unsaid, "0.34 V").why.ends_with("the reply says V, and the task names no unit")
    );
}

#[test]
fn the_reason_says_how_far_off_a_value_is() {
    let melting = in_value_form("melting_point", "135");
    for (rubric, reply, extracted, score, why) in [
        (&melting, "400 K", "126.85", 1.0, "126.85 for 135, off by −8.15 °C"),
        (&melting, "160 °C", "160", 0.0, "160 for 135, off by +25 °C"),
        (
            &melting,
            "134-136",
            "135",
            1.0,
            "135 for 135 °C, exactly right; the reply says 134 to 136",
        ),
        (
            &melting,
            "Answer: 0 to 280",
            "140",
            0.0,
            "140 for 135, off by +5 °C; the reply says 0 to 280",
        ),
        (&potency("100"), "1 µM", "1000", 0.0, "1000 for 100 nM, off by +1 log units"),
        (&potency("100"), "0 nM", "0", 0.0, "0 for 100 nM, which a log scale cannot compare"),
        (&potency(">10000"), "50 µM", "50000", 1.0, "50000 for >10000 nM, as the bound says"),
        (&potency(">10000"), "100", "100", 0.0, "100 for >10000 nM, off by −2 log units"),
        (
            &potency("<3"),
            "<1 nM",
            "1",
            1.0,
            "1 for <3 nM, as the bound says; the reply says below 1",
        ),
        (
            &potency("<3"),
            ">1 nM",
            "1",
            0.0,
            "1 for <3 nM, as the bound says; the reply says 1 or more",
        ),
    ] {
        let grade = graded(rubric, reply);
        assert_eq!(
            (grade.extracted.as_deref(), grade.score),
            (Some(extracted), Some(score)),
            "{reply}"
        );
        assert_eq!(grade.why, why);
    }
}

#[test]
fn an_unreadable_reply_gets_its_reason() {
    for (reply, reason) in [
        ("Answer: B or C", "it gives both B and C"),
        ("Rather wide.", "it commits to no option or value"),
        (" \n", "the reply is empty"),
    ] {
        let why = graded(&rubric("band_gap", "1", FIFTHS), reply).why;
        assert_eq!(why, format!("no single answer could be read: {reason}"));
    }
}

#[test]
fn a_faulty_smiles_is_answered_and_wrong() {
    let grade =
        graded(&own("name = 'product'\nanswer = { kind = 'smiles' }", "CCO"), "Answer: C1CCO");
    assert_eq!((grade.answered(), grade.score), (true, Some(0.0)));
    assert!(grade.why.starts_with("not a valid SMILES: unclosed ring 1"), "{}", grade.why);
}

#[test]
fn a_task_file_can_count_tautomers_and_salts_as_the_same() {
    let is_same = |ignore: &str, truth: &str, reply: &str| {
        let task = format!("name = 'product'\nanswer = {{ kind = 'smiles', ignore = [{ignore}] }}");
        graded(&own(&task, truth), &format!("Answer: {reply}")).score == Some(1.0)
    };
    for (truth, reply, needs) in [
        ("Oc1ccccn1", "O=c1cccc[nH]1", "'tautomers'"),
        ("CC(=O)O", "CC(=O)[O-].[Na+]", "'salts'"),
        ("C[C@H](N)c1ccccc1", "C[C@H]([NH3+])c1ccccc1.[Cl-]", "'salts'"),
        ("Oc1ccccn1", "O=c1cccc[nH]1.Cl", "'salts', 'tautomers'"),
    ] {
        for ignore in ["", "'tautomers'", "'salts'", "'salts', 'tautomers'"] {
            assert_eq!(is_same(ignore, truth, reply), ignore.contains(needs), "{reply}, {ignore}");
        }
    }
    assert!(!is_same("'salts'", "[Na+].[Cl-]", "[K+].[Cl-]"));
    assert!(!is_same("'salts', 'tautomers'", "Oc1ccccn1", "Oc1cccnc1"));
    assert!(!is_same("'salts'", "C[C@H](N)c1ccccc1", "C[C@@H](N)c1ccccc1.Cl"));
}

#[test]
fn a_salt_is_its_compound_whichever_part_is_larger() {
    let is_same = |truth: &str, reply: &str| {
        let task = own("name = 'product'\nanswer = { kind = 'smiles', ignore = ['salts'] }", truth);
        graded(&task, &format!("Answer: {reply}")).score == Some(1.0)
    };
    let ethylamine_tosylate = "CC[NH3+].Cc1ccc(cc1)S(=O)(=O)[O-]";
    for (truth, reply) in [
        ("CCN", ethylamine_tosylate),
        ("CCN.Cl", ethylamine_tosylate),
        ("CCN", "CCN.CCN.OC(=O)[C@H](O)[C@@H](O)C(=O)O.O"),
        ("CCN", "CC[NH3+].[O-]c1c(cc(cc1[N+](=O)[O-])[N+](=O)[O-])[N+](=O)[O-]"),
        ("CCN(CC)CC", "CC[NH+](CC)CC.CC(=O)[O-]"),
        ("CCC(=O)O", "CCC(=O)[O-].CCCC[N+](CCCC)(CCCC)CCCC"),
        ("CC(=O)O", "CC(=O)[O-].CC(=O)[O-].[Ca+2]"),
        ("C[n+]1ccccc1.[I-]", "C[n+]1ccccc1.[Cl-]"),
        ("Oc1ccc(cc1)[N+](=O)[O-]", "[O-]c1ccc(cc1)[N+](=O)[O-].[Na+]"),
    ] {
        assert!(is_same(truth, reply), "{truth} and {reply}");
    }
    for (truth, reply) in [
        ("Cc1ccc(cc1)S(=O)(=O)O", ethylamine_tosylate),
        ("CN.Cc1ccc(cc1)S(=O)(=O)O", ethylamine_tosylate),
        ("[Na+].[Na+].[O-]C([O-])=O", "[K+].[K+].[O-]C([O-])=O"),
        ("[Na+].[C-]#N", "[K+].[C-]#N"),
        // Two guesses are no salt.
        ("CCCCCCO", "CCCCCCO.CCCCO"),
    ] {
        assert!(!is_same(truth, reply), "{truth} and {reply}");
    }
}

#[test]
fn a_task_file_can_name_synonyms_of_items() {
    let task = "name = 'solvents'\nanswer = { kind = 'list', synonyms = { ethanol = ['EtOH', 'spirit'] } }";
    let grade = graded(&own(task, "spirit/acetone"), "Answer: acetone, EtOH and ethanol");
    assert_eq!((grade.extracted.as_deref(), grade.score), (Some("acetone / ethanol"), Some(1.0)));

    let without = own("name = 'solvents'\nanswer = { kind = 'list' }", "ethanol");
    assert_eq!(graded(&without, "Answer: EtOH").score, Some(0.0));
}

#[test]
fn kinds_without_the_new_keys_are_stored_as_before() {
    for stored in [r#"{"kind":"smiles"}"#, r#"{"kind":"list","items":"names","counterpart":null}"#]
    {
        let kind: crate::dataset::AnswerKind = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_string(&kind).unwrap(), stored);
    }
}

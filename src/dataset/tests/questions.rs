//! Questions, and selecting them.

use std::collections::{BTreeMap, HashSet};

use super::{assert_refused, open};
use crate::dataset::{Dataset, Question, Selection, Split};

fn select(change: impl FnOnce(&mut Selection)) -> Result<Vec<Question>, crate::error::BadInput> {
    let mut selection = Selection::default();
    change(&mut selection);
    Dataset::built_in().select(&selection, 0)
}

#[test]
fn the_test_split_has_the_papers_1280_questions_in_its_groups() {
    let questions = select(|all| all.splits = vec![Split::Test]).unwrap();
    assert_eq!(questions.iter().map(|one| &one.id).collect::<HashSet<_>>().len(), 1280);
    let mut sizes = BTreeMap::new();
    for question in &questions {
        let task = question.task();
        for group in [&task.output, &task.paradigm, &task.complexity] {
            *sizes.entry(group.as_deref().unwrap()).or_insert(0) += 1;
        }
        assert_eq!(question.rubric.key().is_some(), task.answer.takes_numbers(), "{}", question.id);
    }
    let outputs = [("NL", 120), ("NE", 680), ("VL", 200), ("VE", 280)];
    let paradigms = [("Ar", 80), ("Sp", 200), ("Li", 240), ("Co", 280), ("Un", 480)];
    let complexities = [("none", 800), ("one", 360), ("multiple", 120)];
    assert_eq!(sizes, outputs.into_iter().chain(paradigms).chain(complexities).collect());
}

/// Stored runs and published figures rest on these. They were computed apart from this code:
/// the first 8 bytes of the length-prefixed SHA-256, modulo 5.
#[test]
fn keys_are_the_same_on_every_machine_and_in_every_release() {
    let dataset =
        open("name,mp,logp\naspirin,135,1.19\nurea,133,-2.11\ncaféine,235,-0.07\n").unwrap();
    let keys = |seed| {
        let questions = dataset.select(&Selection::default(), seed).unwrap();
        questions.iter().map(|one| one.rubric.key().unwrap().to_string()).collect::<String>()
    };
    assert_eq!([keys(0), keys(1)], ["DDECEE", "EBADDE"]);
}

#[test]
fn a_question_states_identity_known_givens_and_the_form_of_its_answer() {
    let dataset = open("name,smiles,mw,logp,drugability\nurea,NC(N)=O,60.06,,No\n").unwrap();
    let question = dataset.question("UREA", "drugability", 0).unwrap();
    assert_eq!(
        question.text,
        "Name: urea\nSMILES: NC(N)=O\nGiven: molecular weight 60.06 g/mol\nIs it an approved drug?\n\
         End with a line \"Answer: \" followed by Yes or No."
    );
    assert_eq!(question.inputs, ["name", "smiles", "molecular_weight"]);
    assert_eq!(question.traits["weight"].label, "below 100");

    let weight = dataset.question("NC(N)=O", "molecular_weight", 0).unwrap();
    assert!(weight.text.contains(&format!("\n{}) 60 to 70 g/mol\n", weight.rubric.key().unwrap())));
    assert_eq!(weight.rubric.answer_text().as_deref(), Some("60.06 g/mol"));
    let unknown = dataset.question("urea", "logp", 0).unwrap();
    assert_eq!((unknown.rubric.truth, unknown.rubric.options), (None, None));
}

#[test]
fn a_reaction_keeps_its_other_side() {
    let dataset = open("enzyme,EC,substrate,product\nurease,3.5.1.5,urea,CO2/NH3\n").unwrap();
    let rubric = dataset.question("3.5.1.5", "product", 0).unwrap().rubric;
    assert_eq!(rubric.answer_text().as_deref(), Some("CO2, NH3"));
    assert_eq!(rubric.counterpart.as_deref(), Some("urea"));
}

#[test]
fn a_shared_formula_is_told_apart_and_an_exact_one_wins() {
    let table = "mp_id,formula,band_gap\nmp-1,TiO2,1.8\nmp-2,TiO2,2.1\nmp-3,Co,0\nmp-4,CO,7\n";
    let dataset = open(table).unwrap();
    assert_refused(dataset.question("tio2", "band_gap", 0), "TiO2 (mp-1), TiO2 (mp-2)");
    let name = |asked| dataset.question(asked, "band_gap", 0).unwrap().material.name.clone();
    assert_eq!(["MP-2", "CO", "Co"].map(name), ["TiO2 (mp-2)", "CO", "Co"]);
    let materials = &dataset.domains[0].materials;
    assert_eq!(materials[0].aliases(), ["TiO2 (mp-1)", "TiO2", "mp-1"]);
    assert!(materials[0].same_as(&materials[1]) && !materials[2].same_as(&materials[3]));
}

#[test]
fn every_built_in_material_answers_to_its_own_name() {
    for domain in &Dataset::built_in().domains {
        for material in &domain.materials {
            assert_eq!(domain.named(&material.name.to_uppercase())[0], material);
        }
    }
}

#[test]
fn a_sample_is_spread_and_grows_without_changing() {
    let sample = |limit| select(|all| all.limit = Some(limit)).unwrap();
    let small = sample(32);
    let large = sample(100);
    assert_eq!(small.iter().map(|one| &one.task().id).collect::<HashSet<_>>().len(), 32);
    assert!(small.iter().map(|one| &one.material.name).collect::<HashSet<_>>().len() >= 28);
    assert_eq!(large.into_iter().filter(|one| small.contains(one)).collect::<Vec<_>>(), small);
    assert_eq!(sample(usize::MAX), select(|_| ()).unwrap());
}

#[test]
fn wrong_names_get_suggestions() {
    assert_refused(select(|all| all.domains = vec!["enzymes".into()]), "mean \"enzyme\"?");
    assert_refused(select(|all| all.tasks = vec!["band_gab".into()]), "mean \"band_gap\"?");
    assert_refused(select(|all| all.materials = vec!["asprin".into()]), "mean \"aspirin\"?");
    assert_refused(Dataset::built_in().question("aspirin", "band_gap", 0), "molecule tasks are");
    let elsewhere = |all: &mut Selection| {
        all.materials = vec!["aspirin".into()];
        all.splits = vec![Split::Test];
    };
    assert_refused(select(elsewhere), "Add --split dev");
}

#[test]
fn an_id_selects_only_its_own_task() {
    let questions = select(|all| all.tasks = vec!["density".into()]).unwrap();
    assert!(questions.iter().all(|one| one.domain == "molecule"));
}

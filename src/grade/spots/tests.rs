//! Simulations of false and of planted weak spots, and the groups of each domain.

use rand::Rng;

use super::*;
use crate::dataset::{Dataset, Form, Selection};
use crate::grade::grade;
use crate::seed;

fn questions(task: &str, split: Split) -> Vec<Question> {
    let selection =
        Selection { tasks: vec![task.into()], splits: vec![split], ..Selection::default() };
    Dataset::built_in().in_form(Form::Value).select(&selection, 0).unwrap()
}

fn groups_of(questions: &[Question]) -> Vec<Group> {
    groups::of(&questions.iter().collect::<Vec<_>>(), &[])
}

fn normal(rng: &mut impl Rng) -> f64 {
    (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
}

fn with_errors(questions: &[Question], mut error: impl FnMut(usize) -> f64) -> Vec<Outcome<'_>> {
    let outcome =
        |(at, question)| Outcome { question, score: 0.0, error: Some(error(at)), value: Some(0.0) };
    questions.iter().enumerate().map(outcome).collect()
}

#[test]
fn noise_of_any_shape_yields_a_spot_in_at_most_one_of_twenty() {
    let questions = questions("logp", Split::Dev);
    let groups = groups_of(&questions);
    let mut rng = seed::rng(1, &[]);

    for shape in ["normal", "heavy tails", "biased", "right or wrong"] {
        let mut found = 0;
        for _ in 0..300 {
            let mut outcomes = with_errors(&questions, |_| match shape {
                "heavy tails" => normal(&mut rng) / normal(&mut rng),
                "biased" => 2.0 + normal(&mut rng),
                _ => normal(&mut rng),
            });
            if shape == "right or wrong" {
                for one in &mut outcomes {
                    one.score = f64::from(one.error.take() < Some(0.7));
                }
            }
            found += usize::from(!spots_among(&outcomes, groups.clone(), 1).is_empty());
        }
        println!("{shape}: {found} of 300");
        assert!(found <= 15, "{shape}: {found} of 300");
    }
}

#[test]
fn a_planted_weakness_comes_first_in_nine_of_ten() {
    let questions = questions("logp", Split::Dev);
    let groups = groups_of(&questions);
    let plantable: Vec<_> = groups.iter().filter(|g| (8..=16).contains(&g.members.len())).collect();
    let mut rng = seed::rng(2, &[]);

    let mut first = 0;
    for round in 0..100 {
        let planted = plantable[round % plantable.len()];
        let shift = if round % 2 == 0 { 3.0 } else { -3.0 };
        let outcomes = with_errors(&questions, |at| {
            normal(&mut rng) + if planted.members.contains(&at) { shift } else { 0.0 }
        });
        let spots = spots_among(&outcomes, groups.clone(), 1);
        let is_planted =
            |spot: &WeakSpot| spot.group == planted.name || spot.also.contains(&planted.name);
        first += usize::from(spots.first().is_some_and(is_planted));
    }
    println!("first in {first} of 100, among {} materials", questions.len());
    assert!(first >= 90, "{first} of 100");
}

#[test]
fn the_only_group_that_is_right_is_no_weak_spot_and_twins_are_folded() {
    let questions = questions("logp", Split::Dev);
    let group = |name: &str, members: std::ops::Range<usize>| Group {
        name: name.into(),
        pattern: None,
        members: members.collect(),
    };
    let groups = vec![group("ten", 0..10), group("eleven", 0..11), group("twenty", 0..20)];

    let right = with_errors(&questions, |at| if at < 10 { -0.1 } else { 2.0 });
    assert_eq!(spots_among(&right, groups.clone(), 1), []);

    let wrong = with_errors(&questions, |at| if at < 10 { -2.0 } else { 0.1 });
    let spots = spots_among(&wrong, groups, 1);
    assert_eq!(spots.len(), 1, "{spots:?}");
    assert_eq!(spots[0].to_string(), "ten, 10, too low by 2.00");
    assert_eq!(spots[0].also, ["eleven"]);
}

#[test]
fn spots_come_from_dev_alone() {
    let found = |split| {
        let questions = questions("logp", split);
        let reply = |question: &Question| {
            let has_nitrogen = question.material.value("molecular_formula").unwrap().contains('N');
            let truth = question.rubric.measured().unwrap().value;
            let text = format!("Answer: {}", truth + if has_nitrogen { 2.0 } else { 0.0 });
            grade(&question.rubric, &text, false)
        };
        let grades: Vec<_> = questions.iter().map(reply).collect();
        let results = questions.iter().zip(&grades);
        let results: Vec<_> =
            results.map(|(question, grade)| Scored { question, grade: Some(grade) }).collect();
        weak_spots(&results, &[], 1)
    };
    assert_eq!(found(Split::Dev)[0].group, "compounds with N");
    assert_eq!(found(Split::Test), []);
}

#[test]
fn each_domain_has_the_groups_of_its_chemistry() {
    let expected = [
        ("logp", "carboxylic acids;compounds with Cl;scaffold c1ccccc1;heavy atoms or more;truth "),
        ("band_gap", "oxides;compounds with Fe;cubic crystals;elements 2"),
        ("amino_acids", "hydrolases;length below 300"),
        ("metallic", "truth Yes"),
    ];
    for (task, names) in expected {
        let groups = groups_of(&questions(task, Split::Dev));
        for name in names.split(';') {
            assert!(groups.iter().any(|group| group.name.contains(name)), "{task}: {name}");
        }
        for pattern in groups.iter().filter_map(|group| group.pattern.as_ref()) {
            assert!(crate::chem::Smarts::parse(pattern).is_ok(), "{pattern}");
        }
    }
}

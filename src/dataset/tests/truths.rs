//! No wrong truth in silence: units, relations, ids, conditions and replicates in plain tables.

use super::*;
use crate::dataset::{Form, Severity};

fn open_fixture(name: &str) -> Dataset {
    open_among(&[(name, &fixture(name))], name).unwrap()
}

fn names(dataset: &Dataset) -> Vec<&str> {
    dataset.domains[0].materials.iter().map(|material| material.name.as_str()).collect()
}

#[test]
fn an_assumed_unit_is_said_and_a_stated_one_is_not() {
    let dataset = open_fixture("kelvin.csv");
    assert_noted(&dataset, "\"MeltingPoint\": it states no unit, so °C is assumed");
    assert_eq!(dataset.domains[0].assumed_unit("melting_point"), Some("°C"));

    for stated in
        ["name,mp (K)\niron,1811\n", "name,mp\niron,1811 K\n", "name,mp,unit\niron,1811,K\n"]
    {
        let dataset = open(stated).unwrap();
        assert_eq!(dataset.domains[0].assumed_unit("melting_point"), None);
        assert_eq!(truths(&dataset), ["1537.85"]);
    }

    let dataset = open("formula,angle_alpha (°)\nNaCl,60\n").unwrap();
    assert_eq!(dataset.domains[0].assumed_unit("angle_alpha"), None);
}

#[test]
fn a_column_that_contradicts_its_assumed_unit_is_not_scored() {
    let tables =
        [fixture("log_solubility.csv"), b"name,density\nwater,997\nethanol,789\n".to_vec()];
    for table in tables {
        let dataset = open(table).unwrap();
        assert_noted(&dataset, "not scored: it states no unit");
        assert_refused(dataset.select(&Selection::default(), 0), "no truth");
        assert_eq!(dataset.check(0)[0].severity, Severity::Error);
    }
}

#[test]
fn unit_and_relation_columns_apply_row_by_row() {
    assert_eq!(truths(&open_fixture("mixed_units.csv")), ["83000", "526", "1790"]);

    let table =
        "name,relation,solubility,unit\na,>,2,g/L\nb,=,3,mol/L\nc,=,4,\nd,,5,mg/L\ne,<=,1,mg/L\n";
    let dataset = open(table).unwrap();
    assert_eq!(truths(&dataset), ["5"]);
    assert_eq!(truths(&dataset.in_form(Form::Value)), [">2000", "5", "<1"]);
    assert_noted(&dataset, "\"mol/L\" cannot be converted to mg/L");
    assert_noted(&dataset, "its row gives no unit");
}

#[test]
fn rows_that_differ_in_an_id_are_separate_questions() {
    let polymorphs = open_fixture("polymorphs.csv");
    assert_eq!(truths(&polymorphs), ["1.78", "2.06", "2.02", "2.08"]);
    assert_eq!(names(&polymorphs)[1], "TiO2 (mp-9000002)");

    let proteins = open_fixture("uniprot_entry.tsv");
    assert_eq!(truths(&proteins), ["402", "326", "581", "917"]);
    assert_eq!(names(&proteins)[1], "Example lipase (EC 3.1.1.3)");

    let batches = open("Sample ID,name,logp\nS1,urea,-2.1\nS2,urea,-1.9\n").unwrap();
    assert_eq!(names(&batches), ["urea (S1)", "urea (S2)"]);
}

#[test]
fn a_condition_is_stated_in_place_of_room_temperature() {
    let dataset = open("name,Temp (K),solubility (g/L)\nurea,298,1200\nurea,353,4000\n").unwrap();
    let hot = &questions(&dataset)[1];

    assert_eq!(hot.material.name, "urea (353 K)");
    assert!(
        hot.text.contains("Given: temperature 353 K\nWhat is its solubility in water?"),
        "{}",
        hot.text
    );
    assert_eq!(hot.rubric.truth.as_deref(), Some("4000000"));
}

#[test]
fn replicates_give_their_median_or_their_commonest_class() {
    let table =
        "name,logp,is drug\na,1,yes\na,1,no\na,7,no\nb,1,yes\nb,2,no\nc,>3,\nc,>5,\nd,>3,\nd,4,\n";
    let dataset = open(table).unwrap().in_form(Form::Value);
    assert_eq!(truths(&dataset), ["1", "No", "1.5", ">3", "4"]);
    assert_noted(&dataset, "the median of its rows counts");
}

#[test]
fn a_users_column_inherits_no_claim() {
    let text = &questions(&open_fixture("experimental_gap.csv"))[0].text;
    assert!(text.contains("What is its band gap?\n"), "{text}");
}

#[test]
fn nan_is_a_formula_and_none_is_no_number() {
    assert_eq!(names(&open_fixture("sodium_nitride.csv")), ["NaN", "NaCl", "NO", "NiO"]);
    assert_eq!(open("name,logp\na,None\nb,1\n").unwrap().check(0), []);
}

#[test]
fn a_spare_copy_of_a_task_file_does_not_stand_in_the_way() {
    let sound = "domain = \"d\"\ntable = \"t.csv\"\nidentity = [{ id = \"name\", name = \"Name\" }]\n\
        [[tasks]]\nid = \"x\"\nname = \"x\"\nquestion = \"x?\"\nanswer = { kind = \"text\" }\n";
    let broken = sound.replace("kind", "knid");
    let with = |own: &str, spare: &str, target: &str| {
        let table = ("t.csv", &b"name,x\na,b\n"[..]);
        open_among(
            &[table, ("t.toml", own.as_bytes()), ("copy of t.toml", spare.as_bytes())],
            target,
        )
    };

    for (spare, target) in [(&*broken, "t.csv"), (&broken, ""), (sound, "t.csv")] {
        assert_noted(&with(sound, spare, target).unwrap(), "copy of t.toml: skipped");
    }
    assert_refused(with(&broken, sound, "t.csv"), "kind");
}

//! Pools: what they find, and what they must never give.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::feature::PROFILES;
use super::{Pool, sources};
use crate::dataset::{Dataset, Domain, Material, Split};

fn material(split: Split, values: &[(&str, &str)]) -> Arc<Material> {
    let known = values.iter().filter(|(_, value)| !value.is_empty());
    let values: std::collections::BTreeMap<String, String> =
        known.map(|(id, value)| ((*id).into(), (*value).into())).collect();
    let name = ["name", "formula", "smiles"].iter().find_map(|id| values.get(*id)).unwrap().clone();
    Arc::new(Material { name, split, values })
}

/// A built-in task's domain with other materials.
fn dataset(task: &str, materials: Vec<Arc<Material>>) -> Dataset {
    let mut dataset = Dataset::built_in().clone();
    dataset.domains.retain(|domain| domain.task(task).is_some());
    dataset.domains[0].materials = materials;
    dataset
}

fn pool(dataset: &Dataset, task: &str, further: &[&Dataset]) -> Pool {
    let domain = dataset.domains.iter().find(|domain| domain.task(task).is_some()).unwrap();
    Pool::new(domain, domain.task(task).unwrap(), further).unwrap()
}

fn names(pool: &Pool, material: &Material, count: usize) -> Vec<String> {
    pool.nearest(material, count).analogues.iter().map(|one| one.material.name.clone()).collect()
}

/// A user's table, with the identity, further columns and task that the TOML gives.
fn own(definition: &str, table: &str) -> Dataset {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("t.csv"), table).unwrap();
    std::fs::write(folder.path().join("t.toml"), format!("domain = \"own\"\n{definition}"))
        .unwrap();
    Dataset::open(&folder.path().join("t.toml")).unwrap()
}

fn number_task(more: &str) -> String {
    let answer = "answer = { kind = \"number\", tolerance = 1 }";
    format!("\n[[tasks]]\nid = \"y\"\nname = \"y\"\nquestion = \"What is y?\"\n{answer}\n{more}")
}

/// Each compound's names, its CAS number, and ways to write it, its salts and its stereoisomers.
const COMPOUNDS: [([&str; 3], &str, [&str; 4]); 5] = [
    (
        ["alanine", "L-Alanine", "2-aminopropanoic acid"],
        "56-41-7",
        ["CC(N)C(=O)O", "C[C@H](N)C(=O)O", "[O-]C(=O)[C@H](C)[NH3+]", "Cl.NC(C)C(O)=O"],
    ),
    (
        ["ibuprofen", "Ibuprofen sodium", "Advil"],
        "15687-27-1",
        [
            "CC(C)Cc1ccc(cc1)C(C)C(=O)O",
            "CC(C)CC1=CC=C(C=C1)[C@H](C)C(=O)O",
            "[Na+].CC(C)Cc1ccc(cc1)C(C)C([O-])=O.O",
            "CC(C)Cc1ccc(cc1)C(C)C(=O)O[K]",
        ],
    ),
    (
        ["amphetamine", "(S)-amphetamine hydrochloride", "Benzedrine"],
        "300-62-9",
        [
            "CC(N)Cc1ccccc1",
            "C[C@H]([NH3+])Cc1ccccc1.[Cl-]",
            "CC(N)Cc1ccccc1.Cc1ccc(cc1)S(=O)(=O)O",
            "[2H]C([2H])([2H])C(N)Cc1ccccc1",
        ],
    ),
    (
        ["crotonic acid", "trans-crotonic acid", "isocrotonic acid"],
        "107-93-7",
        ["CC=CC(=O)O", "C/C=C/C(=O)O", "C/C=C\\C(=O)O", "CC=CC(=O)[O-].[NH4+]"],
    ),
    (
        ["2-pyridone", "2-Pyridone", "2-hydroxypyridine"],
        "142-08-5",
        ["O=c1cccc[nH]1", "Oc1ccccn1", "O=C1NC=CC=C1", "[O-]c1ccccn1.[Li+]"],
    ),
];

/// A row about one of the compounds, whose truth is the compound's index.
fn any_row() -> impl Strategy<Value = Arc<Material>> {
    let split =
        prop_oneof![5 => Just(Split::Dev), 2 => Just(Split::Example), 1 => Just(Split::Test)];
    (0..COMPOUNDS.len(), 0..4_usize, 0..4_usize, any::<bool>(), split).prop_map(
        |(index, name, form, has_id, split)| {
            let (names, cas, forms) = COMPOUNDS[index];
            let name = names.get(name).copied().unwrap_or_default();
            let cas = if has_id { cas } else { "" };
            material(
                split,
                &[
                    ("name", name),
                    ("smiles", forms[form]),
                    ("cas", cas),
                    ("logp", &index.to_string()),
                ],
            )
        },
    )
}

proptest! {
    #![proptest_config(Config {
        cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn analogues_are_all_compounds_but_the_material_itself_and_those_in_test(
        own in prop::collection::vec(any_row(), 1..8),
        further in prop::collection::vec(any_row(), 0..6),
        asked in any_row(),
    ) {
        let compound = |row: &Material| row.value("logp").unwrap().to_owned();
        let rows = || own.iter().chain(&further);
        let held_out: Vec<String> = rows().filter(|row| row.split == Split::Test).map(|row| compound(row)).collect();
        let mut expected: Vec<String> = rows().map(|row| compound(row)).collect();
        expected.retain(|one| *one != compound(&asked) && !held_out.contains(one));
        expected.sort();
        expected.dedup();

        let pool = pool(&dataset("logp", own), "logp", &[&dataset("logp", further)]);
        let analogues = pool.nearest(&asked, usize::MAX).analogues;
        prop_assert!(analogues.is_sorted_by(|one, other| one.similarity >= other.similarity));
        prop_assert!(analogues.iter().all(|one| (0.0..=1.0).contains(&one.similarity)));

        let mut found: Vec<String> = analogues.into_iter().map(|one| one.truth).collect();
        found.sort();
        prop_assert_eq!(found, expected);
    }
}

#[test]
fn a_name_or_an_id_alone_keeps_a_test_material_out() {
    let row = |name, smiles, cas| {
        material(Split::Dev, &[("name", name), ("smiles", smiles), ("cas", cas), ("logp", "1")])
    };
    let rows = vec![
        material(Split::Test, &[("name", "(S)-Amphetamine hydrochloride")]),
        material(Split::Test, &[("name", "X-1"), ("cas", "64-17-5")]),
        row("amphetamine", "CC(N)Cc1ccccc1", ""),
        row("Benzedrine", "c1ccccc1CC(C)N", ""),
        row("ethanol", "CCO", "64-17-5"),
        row("propanol", "CCCO", ""),
    ];
    let pool = pool(&dataset("logp", rows), "logp", &[]);
    assert_eq!(names(&pool, &row("butanol", "CCCCO", ""), 9), ["propanol"]);
}

#[test]
fn the_shipped_pool_holds_no_benchmark_material_and_no_handbook_density() {
    let parents =
        |one: &Material| Some(PROFILES.get(one.value("smiles")?).unwrap().parents.clone());
    for domain in &Dataset::built_in().domains {
        let structures: Vec<_> = domain.materials.iter().filter_map(|one| parents(one)).collect();
        let aliases: Vec<&str> = domain.materials.iter().flat_map(|one| one.aliases()).collect();
        let shipped = sources::shipped(domain);
        assert!(shipped.len() > 20, "{}", domain.id);

        for material in shipped {
            assert!(
                material.aliases().iter().all(|alias| !aliases.contains(alias)),
                "{material:?}"
            );
            assert!(parents(material).is_none_or(|own| !structures.contains(&own)), "{material:?}");
            assert!(
                material
                    .values
                    .keys()
                    .all(|id| id != "density" && domain.column_ids().any(|own| own == id))
            );
        }
    }
}

#[test]
fn no_built_in_task_offers_a_test_material_or_the_material_itself() {
    for domain in &Dataset::built_in().domains {
        for task in domain.tasks.iter().step_by(8) {
            let pool = Pool::new(domain, task, &[]).unwrap();
            assert!(pool.entries.iter().all(|entry| entry.material.split != Split::Test));

            for material in domain.materials.iter().step_by(9) {
                let analogues = pool.nearest(material, 5).analogues;
                assert_eq!(analogues.len(), 5, "{} {}", task.id, material.name);
                assert!(analogues.iter().all(|one| !one.material.same_as(material)));
            }
        }
    }
}

#[test]
fn the_neighbours_halve_the_error_of_a_constant_on_dev() {
    for id in ["logp", "formation_energy"] {
        let (domain, _): (&Domain, _) = Dataset::built_in().task(id).unwrap();
        let pool = pool(Dataset::built_in(), id, &[]);
        let dev = domain.materials.iter().filter(|one| one.split == Split::Dev);
        let number = |text: &str| text.parse::<f64>().unwrap();
        let mut pairs: Vec<(f64, f64)> = dev
            .filter_map(|one| Some((number(one.value(id)?), number(&pool.baseline(one).unwrap()))))
            .collect();
        pairs.sort_by(|one, other| one.0.total_cmp(&other.0));

        let median = pairs[pairs.len() / 2].0;
        let constant: f64 = pairs.iter().map(|(truth, _)| (truth - median).abs()).sum();
        let neighbours: f64 = pairs.iter().map(|(truth, answer)| (truth - answer).abs()).sum();
        assert!(neighbours < constant / 2.0, "{id}: {neighbours} against {constant}");
    }
}

#[test]
fn a_polymorph_a_multiple_or_a_hydrate_is_the_crystal_itself() {
    let row = |formula| material(Split::Dev, &[("formula", formula), ("band_gap", "3")]);
    let rows = ["TiO2", "Ti4O8", "O2Ti·H2O", "NaCl", "Ti2O3"].map(row).to_vec();
    let pool = pool(&dataset("band_gap", rows), "band_gap", &[]);
    assert_eq!(names(&pool, &row("TiO2"), 9), ["Ti2O3", "NaCl"]);
}

#[test]
fn what_is_far_or_unreadable_is_unlike_anything_measured() {
    let row = |smiles| material(Split::Dev, &[("smiles", smiles), ("logp", "1")]);
    let pool = pool(&dataset("logp", ["CCCO", "CCCCO", "CCCCCCO"].map(row).to_vec()), "logp", &[]);
    let is_unlike = |smiles| pool.nearest(&row(smiles), 1).is_unlike;
    assert_eq!(["CCCCCO", "Clc1ccc2ccccc2c1Cl", "C(("].map(is_unlike), [false, true, true]);
    assert_eq!(pool.baseline(&row("C((")), None);
}

#[test]
fn a_condition_picks_the_row_of_each_substance_and_a_shared_id_joins_nothing() {
    let definition = r#"identity = [{ id = "smiles", name = "SMILES" }]
        columns = [{ id = "t", name = "t" }, { id = "assay", name = "assay", names_material = true }]"#;
    let mut dataset = own(
        &(definition.to_owned() + &number_task("givens = [\"t\"]")),
        "smiles,t,assay,y\nC,1,A,1\n",
    );
    let row =
        |smiles, t| material(Split::Dev, &[("smiles", smiles), ("t", t), ("assay", "A"), ("y", t)]);
    let compounds = ["CCO", "CCCO", "CCCCO", "CCCCCO"];
    dataset.domains[0].materials =
        compounds.iter().flat_map(|smiles| ["300", "400"].map(|t| row(smiles, t))).collect();

    let pool = pool(&dataset, "y", &[]);
    let nearest = pool.nearest(&row("CCCO", "390"), 9);
    assert_eq!(nearest.analogues.iter().map(|one| &one.truth).collect::<Vec<_>>(), ["400"; 3]);
    assert!(!nearest.is_unlike && pool.nearest(&row("CCCO", "900"), 1).is_unlike);
}

#[test]
fn the_general_measure_goes_by_givens_and_leaves_bounds_out() {
    let definition = r#"identity = [{ id = "name", name = "Name" }]
        columns = [{ id = "t", name = "t" }]"#;
    let table = "name,t,y\nrun a,10,1\nrun b,21,>5\nrun c,30,100\nrun d,90,7\nrun e,22,4\n";
    let dataset =
        own(&(definition.to_owned() + &number_task("givens = [\"t\"]\nlog = true")), table);
    let pool = pool(&dataset, "y", &[]);
    let asked = &dataset.domains[0].materials[4];

    assert_eq!(names(&pool, asked, 9), ["run c", "run a", "run d"]);
    assert_eq!(pool.baseline(asked).as_deref(), Some("7"));
    assert_eq!(pool.nearest(asked, 2).answer(&pool.task).as_deref(), Some("10"));
}

#[test]
fn the_most_common_class_wins_and_then_the_nearest() {
    let row =
        |name, ec, class| material(Split::Dev, &[("name", name), ("ec", ec), ("category", class)]);
    let rows = vec![row("c", "2.1.1.1", "B"), row("b", "1.2.1.1", "B"), row("a", "1.1.1.2", "A")];
    let pool = pool(&dataset("category", rows), "category", &[]);
    let answer = |count| pool.nearest(&row("x", "1.1.1.1", ""), count).answer(&pool.task);
    assert_eq!([0, 2, 3].map(answer), [None, Some("A".into()), Some("B".into())]);
}

#[test]
fn a_further_pool_is_converted_or_refused() {
    let table = |unit: &str, rows: &str| {
        let definition = r#"identity = [{ id = "smiles", name = "SMILES" }]"#.to_owned();
        own(
            &(definition + &number_task(&format!("unit = \"{unit}\""))),
            &format!("smiles,y\n{rows}\n"),
        )
    };
    let ours = table("°C", "CCO,5");
    let (domain, task) = ours.task("y").unwrap();
    let with = |further: &Dataset| Pool::new(domain, task, &[further]).map_err(|error| error.0);

    let converted = with(&table("K", "CCCO,300")).unwrap();
    assert_eq!(converted.baseline(&domain.materials[0]).as_deref(), Some("26.85"));
    assert!(with(&table("eV", "CCCO,3")).unwrap_err().contains("cannot be converted to °C"));
    assert!(with(Dataset::built_in()).unwrap_err().contains("no task \"y\""));
}

#[test]
fn a_pool_can_be_searched_from_another_thread() {
    let pool = Arc::new(pool(Dataset::built_in(), "band_gap", &[]));
    let salt = material(Split::Dev, &[("formula", "NaCl")]);
    let here = pool.nearest(&salt, 5);
    assert_eq!(std::thread::spawn(move || pool.nearest(&salt, 5)).join().unwrap(), here);
}

//! Each check, on a row that fails it and on a sound one.

use super::open;
use crate::dataset::Severity;
use crate::dataset::finding::Check;

fn checks(table: &str) -> Vec<(Severity, Check)> {
    let findings = open(table).unwrap().check(0);
    let faults = findings.iter().filter(|one| one.severity != Severity::Note);
    faults.map(|one| (one.severity, one.check)).collect()
}

/// The table is sound, and each change gives just the one error.
#[track_caller]
fn assert_errors(table: &str, changes: &[(&str, &str, Check)]) {
    assert_eq!(checks(table), []);
    for &(sound, wrong, check) in changes {
        assert_eq!(checks(&table.replace(sound, wrong)), [(Severity::Error, check)], "{wrong}");
    }
}

#[test]
fn a_molecule_must_agree_with_its_smiles() {
    let table = "name,split,smiles,formula,mw,mp,hbd\nethanol,dev,CCO,C2H6O,46.07,-114,1\n\
                 ether,test,COC,CH3OCH3,46,-141,0\n";
    assert_errors(
        table,
        &[
            ("C2H6O", "C2H4O", Check::Formula),
            ("46.07", "46.7", Check::Weight),
            ("CCO", "C(CO", Check::Unreadable),
            ("-114", "-300", Check::Impossible),
            ("COC,CH3OCH3,46,-141,0", "OCC,,,,", Check::SplitOverlap),
            ("ether,test,COC,CH3OCH3,46,-141,0", "ethanol,test,CCO,,,,", Check::SplitOverlap),
        ],
    );
    assert_eq!(
        checks(&table.replace("-114,1", "-114,2")),
        [(Severity::Warning, Check::HydrogenBonds)]
    );
}

#[test]
fn an_enzyme_must_agree_with_its_ec_number() {
    let table = "enzyme,ec,class,length,active site\nurease,3.5.1.5,hydrolase,567,H-320\n";
    assert_errors(
        table,
        &[
            ("hydrolase", "lyase", Check::EcClass),
            ("3.5.1.5", "9.5.1.5", Check::Impossible),
            ("567", "567.5", Check::Impossible),
            ("H-320", "H-620", Check::Impossible),
        ],
    );
}

#[test]
fn a_crystal_must_agree_with_itself() {
    let table = "formula,a,b,c,alpha,beta,gamma,z,density,ehull,stability,gap,metallic,direct gap\n\
                 LiCoO2,2.816,2.816,14.054,90,90,120,3,5.05,0,Yes,0.7,No,Yes\n";
    assert_errors(
        table,
        &[
            ("5.05", "4.37", Check::Density),
            ("3,5.05", ",4.37", Check::Density),
            ("90,90,120", "30,30,120", Check::Impossible),
            ("0,Yes", "0.05,Yes", Check::Stability),
            ("0,Yes", "0,No", Check::Stability),
            ("0.7,No", "0.7,Yes", Check::Metallicity),
            ("0.7,No,Yes", "0,No,No", Check::Metallicity),
            ("0.7,No", "0,Yes", Check::DirectGap),
        ],
    );
    assert_eq!(checks(&table.replace("3,5.05", ",5.05")), []);
}

#[test]
fn a_task_that_a_constant_answer_solves_is_pointed_out() {
    let table = |drugs: usize| {
        let rows = (0..10).map(|n| format!("m{n},{}\n", n < drugs));
        format!("name,drugability\n{}", rows.collect::<String>())
    };
    assert_eq!(checks(&table(6)), []);
    let findings = open(table(8)).unwrap().check(0);
    assert!(
        findings[0].message.starts_with("always answering \"Yes\" scores 0.80"),
        "{findings:?}"
    );
}

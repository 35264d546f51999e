//! Files as people save them.

use super::{assert_noted, assert_refused, open, open_among, questions};
use crate::dataset::Split;

pub(super) const CLEAN: &str = "\
name,smiles,melting_point,density
caféine,CN1C=NC2=C1C(=O)N(C(=O)N2C)C,235,1.23
\"1,2-dichloroethene\",Cl/C=C/Cl,-49.8,1.257
urea,NC(N)=O,133,
";

const TASK_FILE: &str = r#"
domain = "acid"
table = "t.csv"
decimal = ","
identity = [{ id = "name", name = "Acid" }]
columns = [{ id = "t", name = "temperature", unit = "°C" }]
[[tasks]]
id = "logp"
name = "pKa"
question = "What is its pKa?"
givens = ["t"]
answer = { kind = "number", tolerance = 0.3 }
"#;

#[test]
fn other_ways_to_save_a_table_give_the_same_questions() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let semicolons = "Compound;SMILES;m.p.;Density\r\n\
        caféine;CN1C=NC2=C1C(=O)N(C(=O)N2C)C;235;1,23\r\n\
        1,2-dichloroethene;Cl/C=C/Cl;-49,8;1,257\r\nurea;NC(N)=O;133;N/A\r\n;;;\r\n";
    let units = "name,smiles,Melting point (K),density [kg/m3]\n\
        cafe\u{301}ine,CN1C=NC2=C1C(=O)N(C(=O)N2C)C,508.15,1230\n\
        \"1,2-dichloroethene\",Cl/C=C/Cl,−49.8 °C,1.257 g/mL\nurea,NC(N)=O,406.15,-\n";
    let json = r#"// exported
        {"name": "caféine", "smiles": "CN1C=NC2=C1C(=O)N(C(=O)N2C)C", "mp": 235, "density": 1.23}
        {"density": 1.257, "name": "1,2-dichloroethene", "smiles": "Cl/C=C/Cl", "mp": -49.8}
        {"name": "urea", "smiles": "NC(N)=O", "mp": "133 ℃", "density": NaN}"#;

    let variants: [Vec<u8>; 12] = [
        semicolons.into(),
        encoding_rs::WINDOWS_1252.encode(semicolons).0.into(),
        utf16(&format!("\u{feff}{}", semicolons.replace(';', "\t"))),
        format!("\u{feff}{CLEAN}").into(),
        format!("Our measurements, 2024\n\n{CLEAN}\n\nTotal,,318.2,2.487\n").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace('\n', " \n  ").into(),
        CLEAN.replacen('\n', "\n,,°C,g/cm³\n", 1).into(),
        units.into(),
        units.replace(" (K)", "_K").replace(" [kg/m3]", " in kg/m3").into(),
        units.replace(" (K)", "（K）").into(),
        json.into(),
    ];

    let expected = questions(&open(CLEAN).unwrap());
    assert_eq!(expected.len(), 5);
    for variant in variants {
        let shown = String::from_utf8_lossy(&variant);
        assert_eq!(
            open(&variant).map(|dataset| questions(&dataset)),
            Ok(expected.clone()),
            "{shown}"
        );
    }
}

#[test]
fn a_table_gives_only_its_own_domain_and_tasks_all_in_dev() {
    let dataset = open("SMILES,LogP\nCCO,-0.31\nc1ccccc1,2.13\nC1CCCCC1,3.44\n").unwrap();
    let [domain] = &dataset.domains[..] else { panic!("{dataset:?}") };
    assert_eq!(
        (domain.id.as_str(), domain.tasks.len(), domain.materials.len()),
        ("molecule", 1, 3)
    );
    assert!(domain.materials.iter().all(|material| material.split == Split::Dev));
    assert_eq!(dataset.notes, [""; 0]);
}

#[test]
fn nothing_is_dropped_or_changed_in_silence() {
    let dataset = open(
        "name,mp (K),densty,split\na,300,1,dev\n\nb,>573,1,train\nA,300,1,dev\nc,dec.,1,test\n\
         ,400,1,dev\nd,400-402,1,dev\nd,500,1,dev\ne,1\n",
    )
    .unwrap();
    for saying in [
        "1 column not used: \"densty\". Did you mean \"density\"?",
        "column \"mp (K)\": converted from K to °C",
        "row 4, column \"mp (K)\": \">573\" is a bound, so it is scored only in value form",
        "\"train\" is read as dev",
        "row 5: skipped: it repeats \"a\" of row 2",
        "row 6, column \"mp (K)\": left unknown: \"dec.\" is not a number",
        "row 7: skipped: it has no value that identifies",
        "\"400-402\" is a range; read as 127.85",
        "\"d\" has \"226.85\" here and \"127.85\" in row 8; the median of its rows counts",
        "row 10: has 2 cells where the header has 4",
    ] {
        assert_noted(&dataset, saying);
    }
}

#[test]
fn repeated_notes_are_counted() {
    let rows: String = (0..50).map(|n| format!("m{n},>300\n")).collect();
    let dataset = open(format!("name,mp (°C)\n{rows}")).unwrap();
    assert_eq!(dataset.notes.len(), 4);
    assert_noted(&dataset, "47 more");
}

#[test]
fn what_is_ambiguous_or_too_large_is_refused_with_its_place() {
    let cases = [
        ("name;solubility\na;1,234\n", "t.csv, row 2, column \"solubility\": \"1,234\" may have"),
        ("name,mp\n2,4-xylenol,25\nb,3\n", "row 2: has 3 cells where the header has 2"),
        ("name,mp\n\n\"a,25\nb,3\n", "row 3: a cell opens with a quotation mark"),
        ("name,mp\n\"a,25\n\"b\",3\n", "row 2: a cell opens with a quotation mark"),
        ("name,mp (K),mp (°C)\na,300,27\n", "both hold melting_point"),
        ("name,solubility (mol/L)\na,1\n", "\"mol/L\" cannot be converted to mg/L"),
        ("name,solubility (log S)\na,1\n", "cannot be converted"),
        ("name,mp,split\na,1,tset\n", "row 2, column \"split\": \"tset\" is no split"),
        ("name,smiles,pKa,class\na,C,4,weak\n", "data init"),
        ("name,mp\n", "no row below the header"),
        (" \n", "empty"),
        ("{\"name\": \"a\"}\n{\"name\": \n", "row 2: not one JSON object"),
        (&"\0".repeat(99), "not text"),
        (&format!("name,mp\n{},1\n", "a".repeat(100_001)), "limit of 100000 bytes"),
        (&format!("name,mp{}\n", ",x".repeat(2000)), "limit is 2000 columns"),
    ];
    for (table, saying) in cases {
        assert_refused(open(table), saying);
    }

    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(257 << 20).unwrap();
    assert_refused(crate::dataset::Dataset::open(huge.path()), "limit of 256 MiB");
}

#[test]
fn a_task_file_is_found_by_itself_its_table_or_its_folder() {
    let files: [(&str, &[u8]); 3] = [
        ("own.toml", TASK_FILE.as_bytes()),
        ("t.csv", b"Acid;pKa;temperature (K)\nacetic;4,756;298,15\n"),
        ("config.toml", b"model = \"x\""),
    ];
    for target in ["own.toml", "t.csv", ""] {
        let questions = questions(&open_among(&files, target).unwrap());
        assert_eq!(questions[0].id, "acid/acetic/logp");
        assert_eq!(questions[0].rubric.truth.as_deref(), Some("4.756"));
        assert!(
            questions[0].text.contains("\nGiven: temperature 25 °C\n"),
            "{}",
            questions[0].text
        );
    }
    assert_refused(open_among(&files[..1], "own.toml"), "t.csv: there is no such file");
    let faulty = TASK_FILE.replace("tolerance", "tolerence");
    assert_refused(open_among(&[("own.toml", faulty.as_bytes()), files[1]], "t.csv"), "tolerence");
}

#[test]
fn the_tables_of_a_folder_are_joined_by_domain() {
    let files: [(&str, &[u8]); 5] = [
        ("a.csv", b"name,mp\nurea,133\n"),
        ("b.TSV", b"name\tlogp\nurea\t-2.11\n"),
        ("c.csv", b"formula,band gap\nSi,0.6\n"),
        ("d.csv", b"x,y\n1,2\n"),
        ("notes.md", b""),
    ];
    let dataset = open_among(&files, "").unwrap();
    let ids: Vec<String> = questions(&dataset).into_iter().map(|one| one.id).collect();
    assert_eq!(ids, ["molecule/urea/melting_point", "molecule/urea/logp", "crystal/Si/band_gap"]);
    assert_noted(&dataset, "d.csv: skipped");
    assert_noted(&dataset, "notes.md");
}

#[test]
fn a_draft_guesses_each_kind_and_reads_its_own_table() {
    let table = "Screen of 2024\n\nNo.;Probe;IC50 (nM);Yield;Rings;Active?;Colour;Salt;Uses;Answer;Notes\n\
        1;p1;0,5;12 %;1;yes;red;CuSO4;a/b;one two;x\n2;p2;20;45 %;2;no;blue;K2CO3;b;three;y\n\
        3;p3;3000;80 %;0;no;red;H2O;c/d;four;z\n4;p4;>9000;91 %;3;yes;Blue;FeCl3;a;five;w\n";
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("2024 screen.csv");
    std::fs::write(&path, table).unwrap();

    let draft = super::draft_of(&path);
    std::fs::write(&draft.path, &draft.text).unwrap();

    let dataset = crate::dataset::Dataset::open(&path).unwrap();
    let domain = &dataset.domains[0];
    assert_eq!(
        (domain.id.as_str(), &domain.identity[..]),
        ("domain_2024_screen", &["probe".to_owned()][..])
    );

    let kinds = domain.tasks.iter().map(|task| {
        let kind = serde_json::to_value(&task.answer).unwrap()["kind"].clone();
        let truth = task.stated(domain.materials[0].value(&task.id).unwrap());
        format!("{} {} {truth}", task.id, kind.as_str().unwrap())
    });
    let expected = [
        "ic50 number 0.5 nM",
        "yield number 12 %",
        "active class Yes",
        "colour class red",
        "salt formula CuSO4",
        "uses list a, b",
        "answer_2 text one two",
    ];
    assert_eq!(kinds.collect::<Vec<_>>(), expected);
}

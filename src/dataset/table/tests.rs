//! Each format, from a file to its rows.

use std::io::Write;
use std::path::Path;

use super::{OutputCell, OutputFormat, Table, is_table};
use crate::chem::Molecule;
use crate::dataset::Dataset;

const MOL: &str = "ethanol\n\n\n  3  2  0  0  0  0  0  0  0  0999 V2000
    0.0000    0.0000    0.0000 C   0  0
    1.2990    0.7500    0.0000 C   0  0
    2.5981    0.0000    0.0000 O   0  0
  1  2  1  0
  2  3  1  0
M  END
";
const POSCAR: &str = "any title\n1.0\n0 2.106 2.106\n2.106 0 2.106\n2.106 2.106 0\nMg O\n1 1
Direct\n0 0 0\n0.5 0.5 0.5\n";
const CUBE: &str = "_cell_length_a 4.212(3)\n_cell_length_b 4.212\n_cell_length_c 4.212
_cell_angle_alpha 90\n_cell_angle_beta 90\n_cell_angle_gamma 90\n";
const SITES: &str = "loop_\n_symmetry_equiv_pos_as_xyz\nx,y,z\nx,1/2+y,1/2+z\n1/2+x,y,1/2+z
1/2+x,1/2+y,z\nloop_\n_atom_site_label\n_atom_site_type_symbol\n_atom_site_fract_x
_atom_site_fract_y\n_atom_site_fract_z\nMg1 Mg 0 0 0\nO1 O 0.5 0.5 0.5\n";

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/formats").join(name))
        .unwrap()
}

fn read(name: &str, content: impl AsRef<[u8]>) -> Result<Table, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    Table::read(&path).map(|mut tables| tables.remove(0)).map_err(|error| error.0)
}

/// Each row with `|` between its cells.
fn lines(table: &Table) -> Vec<String> {
    let line =
        |row: &super::Row| row.cells.iter().map(|cell| cell.text()).collect::<Vec<_>>().join("|");
    table.rows.iter().map(line).collect()
}

fn rows(name: &str, content: impl AsRef<[u8]>) -> Vec<String> {
    lines(&read(name, content).unwrap())
}

#[track_caller]
fn assert_refused(name: &str, content: impl AsRef<[u8]>, saying: &str) {
    let error = read(name, content).unwrap_err();
    assert!(error.contains(saying), "{error}");
}

fn gzipped(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn structures_that_rdkit_wrote_come_back_with_charges_isotopes_and_stereochemistry() {
    for name in ["v2000.sdf", "v3000.sdf"] {
        let table = read(name, fixture(name)).unwrap();
        assert_eq!((lines(&table)[0].as_str(), table.rows.len()), ("name|smiles|source", 12));
        for row in &table.rows[1..] {
            let canonical =
                |index: usize| Molecule::parse(&row.cells[index].text()).unwrap().canonical();
            assert_eq!(canonical(1), canonical(2), "{name}: {:?}", row.cells[0]);
        }
    }
}

#[test]
fn an_sdf_keeps_its_fields_in_order_even_where_a_structure_is_bad() {
    let bad = MOL.replace("ethanol", "X-2").replace(" O ", " ? ");
    let sdf = format!(
        "{MOL}> <NAME> (1)\nethanol\n\n> <id>\n007\n\n> <mp>\n>300\n\n$$$$\n\
         {bad}> <NAME>\nother\n\n> <mp>\n1.50\n\n$$$$\n"
    );
    let table = read("t.sdf", sdf.replace('\n', "\r\n")).unwrap();
    assert_eq!(
        lines(&table),
        ["smiles|NAME|id|mp|title", "CCO|ethanol|007|>300", "|other||1.50|X-2"]
    );
    assert!(table.findings[0].to_string().contains("row 2: its structure cannot be read"));

    assert_eq!(rows("no extension", MOL), ["name|smiles", "ethanol|CCO"]);
    assert_refused("t.sdf", &sdf[..sdf.len() - 50], "row 2: this record has no line \"M  END\"");
}

#[test]
fn a_smi_file_loses_no_molecule_to_a_header() {
    for (text, expected) in [
        ("CCO\nCCN\n", "smiles;CCO;CCN"),
        ("C1CC x\nCCN y\n", "smiles|name;C1CC|x;CCN|y"),
        ("CCO ethanol\nCC(=O)O acetic acid\n", "smiles|name;CCO|ethanol;CC(=O)O|acetic acid"),
        ("ClCCCl 1,2-dichloroethane\n", "smiles|name;ClCCCl|1,2-dichloroethane"),
        ("CCO,CPD1,6.9\nCCN,CPD2,5.20\n", "smiles|name|column 3;CCO|CPD1|6.9;CCN|CPD2|5.20"),
        ("# ours\nCCO\t-0.31\n", "smiles|column 2;CCO|-0.31"),
        (
            "CO wood spirit -0.8\nCCO ethanol -0.3\n",
            "smiles|name|column 3;CO|wood spirit|-0.8;CCO|ethanol|-0.3",
        ),
        ("SMILES Name logP\nCO wood spirit -0.8\n", "SMILES|Name|logP;CO|wood spirit|-0.8"),
        ("structure\tid\nCO\t007\n", "structure|id;CO|007"),
        ("C[C@H](N)O |&1:1| x\n", "smiles|name;C[C@H](N)O |&1:1||x"),
    ] {
        assert_eq!(rows("t.smi", text).join(";"), expected);
    }
}

#[test]
fn a_fasta_heading_becomes_columns() {
    let uniprot = ">sp|P00698|LYSC_CHICK Lysozyme C OS=Gallus gallus GN=LYZ\nMRSLL\nILVL*\n";
    let expected = [
        "uniprot_id|name|organism|gene|sequence|length",
        "P00698|Lysozyme C|Gallus gallus|LYZ|MRSLLILVL*|9",
    ];
    assert_eq!(rows("t.txt", uniprot), expected);
    assert_eq!(
        rows("t.fa", ">s1 TARGET=1.50\nACGT\n"),
        ["id|name|TARGET|sequence|bases", "s1|s1|1.50|ACGT|4"]
    );
    assert_refused("t.fasta", "MRSLL\n", "not a readable FASTA");
}

#[test]
fn parquet_is_read_in_its_usual_compressions() {
    let expected = [
        "id|logP|count|key|active|tags|mass|day",
        "007|-0.31|3|12345678901234567|true|a/b|46.07|2024-01-02",
        "008|||1|false|||",
    ];
    for name in ["snappy.parquet", "zstd.parquet", "gzip.parquet"] {
        assert_eq!(rows(name, fixture(name)), expected);
    }
    assert_refused("t.parquet", fixture("brotli.parquet"), "snappy, zstd or gzip");
    assert_refused("t.parquet", fixture("swollen.parquet"), "the limit is 2000000 rows");
}

#[test]
fn no_damage_to_a_file_causes_a_panic() {
    let cif = format!("data_x\n{CUBE}{SITES}");
    for (name, sound) in [
        ("t.parquet", fixture("snappy.parquet")),
        ("t.sdf", MOL.into()),
        ("t.cif", cif.into()),
        ("POSCAR", POSCAR.into()),
        ("t.smi", "SMILES Name x\nCCO a b 1\n".into()),
    ] {
        let mut refused = 0;
        for at in (0..sound.len()).step_by(sound.len() / 60 + 1) {
            let mut changed = sound.clone();
            changed[at] ^= 0x55;
            refused += usize::from(read(name, changed).is_err());
            refused += usize::from(read(name, &sound[..at]).is_err());
        }
        assert!(refused > 0, "{name}");
    }
}

#[test]
fn an_array_of_objects_is_read_and_other_json_is_named() {
    let array =
        "[\n  {\"id\": \"007\", \"mp\": 1.5},\n  {\"mp\": NaN, \"n\": 12345678901234567890}\n]";
    assert_eq!(rows("t.json", array), ["id|mp|n", "007|1.5", "|NaN|12345678901234567890"]);
    assert_eq!(rows("t.csv", "[Na+],mp\n1,2\n"), ["[Na+]|mp", "1|2"]);

    assert_refused(
        "t.json",
        "{\n\"a\": 1,\n\"b\": 2\n}",
        "one JSON object, with the keys \"a\", \"b\"",
    );
    assert_refused("t.json", "{\"data\": [{\"a\": 1}]}", "one JSON object, with the keys \"data\"");
    assert_refused("t.json", "[[1, 2]]", "item 1 of this JSON array is not an object");
    assert_refused("t.json", "[{\"a\": 1},\n{\"a\": }]", "line 2");
}

#[test]
fn a_cif_gives_formula_and_z_however_it_states_them() {
    let group = "_symmetry_Int_Tables_number 225\n";
    for stated in [
        format!("_chemical_formula_sum 'Mg O'\n_cell_formula_units_Z 4\n{group}"),
        format!("_chemical_formula_sum\n'Mg1 O1'\n{group}{SITES}"),
        format!("_chemical_formula_sum 'Mg4 O4'\n_cell_formula_units_Z 4\n{group}{SITES}"),
        format!("_chemical_formula_sum 'Mg4 O4'\n{group}{SITES}"),
        format!("_publ_section_title\n;\n_cell_length_a 9\ndata_no\n;\n{group}{SITES}"),
    ] {
        let cif = format!("# a comment\ndata_global\ndata_x\n{CUBE}{stated}");
        assert_eq!(rows("t.cif", cif)[1..], ["MgO|4.212|4.212|4.212|90|90|90|4|225"], "{stated}");
    }

    let exported = format!("data_x\n{CUBE}_symmetry_Int_Tables_number 1\n{SITES}");
    assert_eq!(rows("t.cif", exported)[1], "MgO|4.212|4.212|4.212|90|90|90|4");
    assert_refused("t.cif", format!("data_x\n{CUBE}"), "neither a readable _chemical_formula_sum");
    assert_refused("t.cif", "data_x\n_cell_length_a 4\n", "it lacks _cell_length_b");
}

#[test]
fn a_folder_of_structures_is_one_table() {
    let folder = tempfile::tempdir().unwrap();
    let write =
        |name: &str, content: &[u8]| std::fs::write(folder.path().join(name), content).unwrap();
    std::fs::create_dir(folder.path().join("run 1")).unwrap();
    write("run 1/POSCAR", POSCAR.as_bytes());
    write("periclase.cif.gz", &gzipped(format!("data_x\n{CUBE}{SITES}").as_bytes()));
    write("broken.cif", b"data_x\n");
    write("settings.json", b"{\n\"a\": 1\n}");

    let table = Table::read(folder.path()).unwrap().remove(0);
    let expected = [
        "periclase|MgO|4.212|4.212|4.212|90|90|90|4",
        "run 1|MgO|2.978334|2.978334|2.978334|60|60|60|1",
    ];
    assert_eq!(lines(&table)[1..], expected);
    assert!(table.findings[0].message.contains("broken.cif: not a readable CIF"));

    let dataset = Dataset::open(folder.path()).unwrap();
    let materials = &dataset.domain("crystal").unwrap().materials;
    let atoms: Vec<_> =
        materials.iter().map(|one| crate::chem::Site::of(&one.values).len()).collect();
    assert_eq!(atoms, [8, 2]);
}

#[test]
fn any_format_may_be_gzipped_within_the_limit() {
    for (name, content) in [
        ("t.csv", b"name,mp\na,1\n".to_vec()),
        ("t.smi", b"CCO ethanol\n".to_vec()),
        ("POSCAR", POSCAR.into()),
        ("t.parquet", fixture("snappy.parquet")),
    ] {
        assert!(is_table(Path::new(&format!("{name}.gz"))));
        assert_eq!(rows(&format!("{name}.gz"), gzipped(&content)), rows(name, content));
    }
    assert!(
        ["notes.txt", "a.tar.gz", "POSCAR.toml", "poscar.py"]
            .iter()
            .all(|name| !is_table(Path::new(name)))
    );

    let mebibyte = gzipped(&vec![b'a'; 1 << 20]);
    assert_refused("t.csv.gz", mebibyte.repeat(257), "unpacks to more than the limit of 256 MiB");
    assert_refused("t.csv.gz", &mebibyte[..100], "damaged or cut short");
}

#[test]
fn the_encodings_that_excel_writes_are_told_apart() {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
    let mut wrong = Vec::new();
    for (encoding, text) in [
        (GBK, "名称,熔点\n苯甲酸,122\n水杨酸,159\n阿司匹林,135\n"),
        (SHIFT_JIS, "名前,融点\nアスピリン,135\n安息香酸,122\n"),
        (WINDOWS_1251, "название,температура\nмочевина,133\n"),
        (WINDOWS_1252, "name,mp (°C)\nurea,133\n"),
        (WINDOWS_1252, "name,mp\nurea,133 °C\niron,1538 °C\ntin,232°C\n"),
        (WINDOWS_1252, "name,IC50 (µM)\nurea,133\n"),
        (WINDOWS_1252, "name,IC50\nurea,133 µg/mL\ntin,3 µM\n"),
        (WINDOWS_1252, "name,density (g/cm³)\nurea,1.3\n"),
        (WINDOWS_1252, "name,a (Å)\nurea,5.6\n"),
        (WINDOWS_1252, "name,a (Å),V (Å³),mp (°C)\nurea,5.6,150,133 ± 2\n"),
        (WINDOWS_1252, "name,mp\nurea,133±2\ntin,231–232\n"),
        (WINDOWS_1252, "name,mp\nEssigsäure,17\ncaféine,235\n"),
    ] {
        let (bytes, ..) = encoding.encode(text);
        let read = rows("t.csv", bytes).join("\n").replace('|', ",");
        if read != text.trim_end() {
            wrong.push(read);
        }
    }

    assert_eq!(wrong, [""; 0]);
}

fn predictions() -> (Vec<String>, Vec<Vec<OutputCell>>) {
    use OutputCell::{Empty, Number, Own, Text};
    let header = ["id", "mp", "note", "prediction", "note"].map(String::from).to_vec();
    let own = |text: &str| Own(text.into());
    let rows = vec![
        vec![own("007"), own("1.5"), own("=own, \"x\""), Number(-2.5), Text("=1+1".into())],
        vec![own("12"), own("-3"), Empty, Number(4.0)],
    ];
    (header, rows)
}

#[test]
fn written_text_keeps_own_cells_and_holds_no_formula_of_a_model() {
    let (header, rows) = predictions();
    let written = |name: &str| {
        let bytes = OutputFormat::of(Path::new(name)).unwrap().write(&header, &rows).unwrap();
        String::from_utf8(bytes).unwrap()
    };
    assert_eq!(
        written("p.CSV"),
        "id,mp,note,prediction,note\n007,1.5,\"=own, \"\"x\"\"\",-2.5,'=1+1\n12,-3,,4,\n"
    );
    assert_eq!(
        written("p.jsonl").lines().collect::<Vec<_>>(),
        [
            r#"{"id":"007","mp":"1.5","note":"=own, \"x\"","prediction":-2.5,"note_2":"=1+1"}"#,
            r#"{"id":"12","mp":"-3","note":null,"prediction":4,"note_2":null}"#
        ]
    );
    assert!(OutputFormat::of(Path::new("p.xls")).is_err());
}

#[test]
fn a_written_workbook_has_numbers_as_numbers_and_the_rest_as_text() {
    use OutputCell::{Empty, Number, Own};
    let (header, rows) = predictions();
    let table = read("p.xlsx", OutputFormat::Xlsx.write(&header, &rows).unwrap()).unwrap();

    let cells = |row: usize| table.rows[row].cells.iter().map(OutputCell::from).collect::<Vec<_>>();
    let own = |text: &str| Own(text.into());
    assert_eq!(cells(1), [own("007"), Number(1.5), own("=own, \"x\""), Number(-2.5), own("=1+1")]);
    assert_eq!(cells(2), [own("12"), Number(-3.0), Empty, Number(4.0)]);
}

//! XLSX workbooks, built here part by part.

use std::io::{Cursor, Write};

use super::files::CLEAN;
use super::{assert_noted, assert_refused, open, open_among, questions};

/// Cell styles: 0 is general, 1 a date, 2 to 4 percentages, 5 a mere % sign and 6 three digits.
const STYLES: &str = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0.0%_)"/><numFmt numFmtId="165" formatCode="0.0%;-0.0%;&quot;-&quot;"/><numFmt numFmtId="166" formatCode="0.0&quot;%&quot;"/><numFmt numFmtId="167" formatCode="000"/></numFmts><cellXfs count="7"><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="9"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="166"/><xf numFmtId="167"/></cellXfs></styleSheet>"#;

/// Hides the sheet whose rows hold it.
const HIDDEN: &str = "<!-- hidden -->";

fn workbook(sheets: &[String]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, content: &str| {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    };

    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let mut list = String::new();
    let mut links = String::new();
    for (n, rows) in (1..).zip(sheets) {
        let state = if rows.contains(HIDDEN) { "hidden" } else { "visible" };
        list += &format!(r#"<sheet name="S{n}" sheetId="{n}" state="{state}" r:id="r{n}"/>"#);
        links += &format!(
            r#"<Relationship Id="r{n}" Type="{kind}/worksheet" Target="worksheets/{n}.xml"/>"#
        );
        add(
            &format!("xl/worksheets/{n}.xml"),
            &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        );
    }

    let root =
        format!(r#"<Relationship Id="r" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>"#);
    add("_rels/.rels", &format!("<Relationships>{root}</Relationships>"));
    add(
        "xl/workbook.xml",
        &format!(r#"<workbook xmlns:r="{kind}"><sheets>{list}</sheets></workbook>"#),
    );
    add("xl/_rels/workbook.xml.rels", &format!("<Relationships>{links}</Relationships>"));
    add("xl/styles.xml", STYLES);
    archive.finish().unwrap().into_inner()
}

/// A row whose cells are numbers where they can be, and as they stand where they are XML.
fn row<'a>(cells: impl IntoIterator<Item = &'a str>) -> String {
    let cell = |text: &str| match text.parse::<f64>() {
        Ok(_) => format!("<c><v>{text}</v></c>"),
        _ if text.starts_with('<') => text.to_owned(),
        _ => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
    };
    format!("<row>{}</row>", cells.into_iter().map(cell).collect::<String>())
}

#[test]
fn a_sheet_gives_the_same_questions_as_its_csv() {
    let noisy = CLEAN.replace("1.23", "1.2300000000000002");
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(noisy.as_bytes());
    let rows: String = reader.records().map(|record| row(&record.unwrap())).collect();
    let far = r#"<row r="1048576"><c r="ZZ1048576"><v>1</v></c></row>"#;
    let dataset = open(workbook(&[row(["Read me"]), row(["Title"]) + &rows + far])).unwrap();
    assert_eq!(questions(&dataset), questions(&open(CLEAN).unwrap()));
    assert_noted(&dataset, "sheet S1: skipped");
    assert_noted(&dataset, "sheet S2, row 1048576: skipped");
}

#[test]
fn a_date_a_percentage_or_an_error_is_not_taken_for_its_number() {
    let cells = [
        r#"<c s="1"><v>45293</v></c>"#,
        r#"<c s="2"><v>0.12</v></c>"#,
        r#"<c t="e"><v>#DIV/0!</v></c>"#,
    ];
    let rows: String =
        ["a", "b", "c"].into_iter().zip(cells).map(|(name, cell)| row([name, cell])).collect();
    let dataset = open(workbook(&[row(["name", "mp"]) + &rows])).unwrap();
    for saying in ["\"2024-01-02\" is not a number", "\"12%\"", "#DIV/0! is a spreadsheet's error"]
    {
        assert_noted(&dataset, saying);
    }
}

#[test]
fn a_damaged_or_swelling_workbook_is_refused() {
    let sound = workbook(&[row(["name", "mp"])]);
    assert_refused(open(&sound[..sound.len() / 2]), "not a readable XLSX");
    // The unpacked size of the first part, in the archive's directory.
    let at = sound.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap() + 24;
    for (size, saying) in [(2u32 << 30, "limit of 1024 MiB"), (5, "not a readable XLSX")] {
        let mut changed = sound.clone();
        changed[at..at + 4].copy_from_slice(&size.to_le_bytes());
        assert_refused(open(changed), saying);
    }
}

/// The melting point of each material, from a sheet with these cells under `mp`.
fn melting_points(cells: &[&str]) -> (Vec<Option<String>>, crate::dataset::Dataset) {
    let rows = (1..).zip(cells).map(|(n, cell)| row([&format!("m{n}"), *cell]));
    let dataset = open(workbook(&[row(["name", "mp"]) + &rows.collect::<String>()])).unwrap();
    let materials = dataset.domains[0].materials.iter();
    (materials.map(|one| one.value("melting_point").map(str::to_owned)).collect(), dataset)
}

#[test]
fn a_superscript_is_no_further_digit() {
    let raised = |base: &str, mark: &str| {
        let run = format!(r#"<r><rPr><vertAlign val="superscript"/></rPr><t>{mark}</t></r>"#);
        format!(r#"<c t="inlineStr"><is><r><t>{base}</t></r>{run}</is></c>"#)
    };
    let cells = [raised("1.5×10", "2"), raised("2.7", "3"), raised("135", "K"), raised("10", "1")];
    let (values, dataset) = melting_points(&cells.each_ref().map(String::as_str));

    assert_eq!(values[..3], [Some("150".to_owned()), None, None]);
    assert!(values[3].as_deref().is_none_or(|value| value == "10"), "{values:?}");
    assert_noted(&dataset, "2.7³");
}

#[test]
fn every_percent_format_is_a_percentage_but_a_quoted_sign_is_not() {
    let cell = |style: u8, value: &str| format!(r#"<c s="{style}"><v>{value}</v></c>"#);
    let cells = [cell(3, "0.12"), cell(4, "0.13"), cell(5, "14")];
    let (values, dataset) = melting_points(&cells.each_ref().map(String::as_str));

    assert_eq!(values, [None, None, Some("14".to_owned())]);
    assert_noted(&dataset, "\"12%\"");
    assert_noted(&dataset, "\"13%\"");

    let padded = open(workbook(&[row(["name", "mp"]) + &row([&*cell(6, "7"), "1"])])).unwrap();
    assert_eq!(padded.domains[0].materials[0].name, "007");
}

#[test]
fn a_formula_without_a_saved_value_is_noted() {
    let (values, dataset) =
        melting_points(&["<c><f>1+1</f><v>2</v></c>", "<c><f>1+2</f><v/></c>", "<c><f>A1</f></c>"]);
    assert_eq!(values, [Some("2".to_owned()), None, None]);
    assert_noted(&dataset, "row 3: left unknown: 2 formulas with no saved value");
}

#[test]
fn a_hidden_sheet_counts_only_where_a_task_file_names_it() {
    let sheet = |mp: &str| row(["name", "mp"]) + &row(["urea", mp]);
    let book = workbook(&[sheet("1") + HIDDEN, sheet("133")]);
    let dataset = open(&book).unwrap();
    assert_eq!(dataset.domains[0].materials[0].value("melting_point"), Some("133"));
    assert_noted(&dataset, "skipped 1 hidden sheet: S1");

    let task_file = r#"domain = "own"
        table = "t.xlsx"
        sheet = "S1"
        identity = [{ id = "name", name = "Name" }]
        tasks = [{ id = "mp", name = "mp", question = "?", answer = { kind = "text" } }]"#;
    let named = open_among(&[("t.xlsx", &book), ("t.toml", task_file.as_bytes())], "t.toml");
    assert_eq!(named.unwrap().domains[0].materials[0].value("mp"), Some("1"));
}

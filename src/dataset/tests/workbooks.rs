//! XLSX workbooks, built here part by part.

use std::io::{Cursor, Write};

use super::files::CLEAN;
use super::{assert_noted, assert_refused, open, questions};

/// Cell styles: 0 is general, 1 a date and 2 a percentage.
const STYLES: &str = r#"<styleSheet><cellXfs count="3"><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="9"/></cellXfs></styleSheet>"#;

fn workbook(sheets: &[String]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, content: &str| {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    };
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let (mut list, mut links) = (String::new(), String::new());
    for (n, rows) in (1..).zip(sheets) {
        list += &format!(r#"<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>"#);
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

use kondor_protocol::limits::{MAX_ITEM_BYTES, MAX_ITEM_ROWS};

use crate::{Format::*, builder::MAX_ROW_BYTES, *};

fn table(names: &[&str], cells: &[&str]) -> Result<Table, Error> {
    Ok(Table {
        names: names.iter().map(ToString::to_string).collect(),
        cells: cells.iter().flat_map(|cell| cell.bytes().chain([0])).collect(),
    })
}

#[test]
fn a_file_gives_the_same_items_however_it_was_saved() {
    for (format, text) in [
        (Csv, "name,rate\nnorth,0.10\nsüd,1e-3\n"),
        (Csv, "\u{feff}name,rate\r\nnorth,0.10\r\nsüd,1e-3"),
        (Csv, "name,rate\rnorth,0.10\rsüd,1e-3\r"),
        (Csv, ";\nname;rate\n;;\nnorth;0.10\n\n \nsüd;1e-3\n;\n"),
        (Csv, "name\trate\nnorth\t0.10\n\t\nsüd\t1e-3\n"),
        (Csv, "\u{feff}sep=|\r\nname|rate\r\nnorth|0.10\r\n|\r\nsüd|1e-3\r\n"),
        (Csv, "\"SEP=;\"\nname;rate\nnorth;0.10\nsüd;1e-3"),
        (Csv, " name , \" rate\" \nnorth, 0.10\n,,\n\"\",\"\"\n\"süd\",\"1e-3\""),
        (Csv, "name,,rate,\nnorth,,0.10,\nsüd,,1e-3,\n"),
        (Tsv, "name\trate\r\nnorth\t0.10\r\n\"süd\"\t1e-3\r\n"),
        (
            JsonLines,
            "\u{feff}{\"name\":\"north\",\"rate\":0.10}\r\n\r\n\
             { \"rate\": 1e-3 , \"name\": \"s\\u00fcd\" }",
        ),
    ] {
        let items = parse(text.as_bytes(), format);
        assert_eq!(items, table(&["name", "rate"], &["north", "0.10", "süd", "1e-3"]), "{text:?}");
        assert_eq!(rows(&items.unwrap()), 2);
    }
}

#[test]
fn files_that_were_joined_lose_each_byte_order_mark() {
    let text = "\u{feff}a\r\n\u{feff}\u{feff}b\r\u{feff}c\u{feff}d";
    assert_eq!(parse(text.as_bytes(), Lines), table(&["item"], &["a", "b", "c\u{feff}d"]));
    let text = "\u{feff}{\"a\":1}\n\u{feff}{\"a\":2}";
    assert_eq!(parse(text.as_bytes(), JsonLines), table(&["a"], &["1", "2"]));
}

#[test]
fn values_keep_their_text() {
    for (format, text, cells) in [
        (Csv, "a,b\r\n\" x,\"\"y\"\"\r\n\r\nz\",5\" disk", [" x,\"y\"\n\nz", "5\" disk"]),
        (Csv, "a;b\n0,5;\n", ["0,5", ""]),
        (Csv, "a,b\n;,x;y;z\n", [";", "x;y;z"]),
        (Tsv, "a\tb\n\t\"x,y\"\n", ["", "x,y"]),
        (JsonLines, r#"{"a":null,"b":true}"#, ["", "true"]),
        (JsonLines, r#"{"a":12345678901234567890123,"b":" "}"#, ["12345678901234567890123", " "]),
    ] {
        assert_eq!(parse(text.as_bytes(), format), table(&["a", "b"], &cells), "{text:?}");
    }
    assert_eq!(parse(b"\"a,b,c\";d\n1;2", Csv), table(&["a,b,c", "d"], &["1", "2"]));
    assert_eq!(parse(b"a\n;;\nx;y\n", Csv), table(&["a"], &["x;y"]));
    assert_eq!(parse(b"a, \"b\r\n\r\n c \r,", Lines), table(&["item"], &["a, \"b", "c", ","]));
}

#[test]
fn a_fault_is_named_with_its_line() {
    let name = String::from;
    let cases: [(_, &[u8], _, _); _] = [
        (Csv, b"sep=,\r\ra,b\r\"1\r2\",3\r4\r", 6, Fault::Ragged { found: 1, expected: 2 }),
        (Csv, b"a;b\r\n\r\n1;2;\r\n", 3, Fault::Ragged { found: 3, expected: 2 }),
        (Csv, b"a,b\n1,2\n3,\"4\n5,6\n", 3, Fault::UnclosedQuote),
        (Csv, b"a,b\n1,\"2\n3,\"4\"\n", 2, Fault::TextAfterQuote { closed: 3 }),
        (Csv, b"\na, a\n1,2", 2, Fault::RepeatedName(name("a"))),
        (Csv, b",a\n0,1\n", 1, Fault::UnnamedColumn { column: 1, filled: 2 }),
        (Csv, b"\"a\nb\",c\n0,1\n", 1, Fault::BadName(name("a\nb"))),
        (Csv, b"a\r1\r\x002\r", 3, Fault::Nul),
        (Csv, b"a\r\n1\r\ns\xfcd\r\n", 3, Fault::NotUtf8),
        (Csv, b"\xff\xfea\0\n\0", 1, Fault::WideEncoding),
        (Lines, b"a\0b\0\n\0", 1, Fault::WideEncoding),
        (JsonLines, b"{}", 1, Fault::EmptyObject),
        (JsonLines, b"{\"\":1}", 1, Fault::BadName(name(""))),
        (JsonLines, b"{\"a\":1}\n\n{\"a\":[1]}", 3, Fault::NotScalar(name("a"))),
        (JsonLines, b"{\"a\":1}\n{\"a\":1,\"a\":2}", 2, Fault::RepeatedName(name("a"))),
        (JsonLines, b"{\"a\":1}\n{\"a\":1,\"b\":2}", 2, Fault::ExtraVariable(name("b"))),
        (JsonLines, b"{\"a\":1}\n{}", 2, Fault::MissingVariable(name("a"))),
        (JsonLines, b"{\"a\":1}\n{\"a\":\"\\u0000\"}", 2, Fault::Nul),
        (JsonLines, b"{\"a\":1}\n{\"a\":2},", 2, Fault::NotAnObject(name("trailing characters"))),
    ];
    for (format, bytes, line, fault) in cases {
        assert_eq!(parse(bytes, format), Err(fault.at(line)), "{}", bytes.escape_ascii());
    }
    assert_eq!(
        parse(b"a,b\n1\n", Csv).unwrap_err().to_string(),
        "line 2: the row has 1 column, but the header has 2"
    );
}

#[test]
fn a_file_without_items_is_refused() {
    for (format, text) in
        [(Csv, ""), (Csv, "a,b\n,\n"), (Tsv, "sep=;"), (JsonLines, "\n"), (Lines, "\u{feff} \r\n")]
    {
        assert_eq!(parse(text.as_bytes(), format), Err(Error::NoRows), "{text:?}");
    }
}

#[test]
fn the_limits_are_exact() {
    let lines = |count| parse("x\n".repeat(count).as_bytes(), Lines).map(|table| rows(&table));
    assert_eq!(lines(MAX_ITEM_ROWS), Ok(MAX_ITEM_ROWS));
    assert_eq!(lines(MAX_ITEM_ROWS + 1), Err(Error::TooManyRows));
    assert_eq!(parse(&vec![b'x'; MAX_ITEM_BYTES + 1], Csv), Err(Error::TooLarge));
    assert!(parse(&vec![b'x'; MAX_ROW_BYTES - 1], Lines).is_ok());
    assert_eq!(parse(&vec![b'x'; MAX_ROW_BYTES], Lines), Err(Fault::LongRow.at(1)));
}

#[test]
fn the_extension_gives_the_format() {
    let names = ["a.b.CSV", "a.tsv", "a.jsonl", "a.ndjson", "a.txt", "csv", "a.csv/b"];
    assert_eq!(names.map(Format::of_file), [Csv, Tsv, JsonLines, JsonLines, Lines, Lines, Lines]);
}

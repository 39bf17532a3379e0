//! Zip files that hold all the signed files, but that two readers could see differently.

use crate::raw_zip::{self, RawEntry};
use crate::support::{Lab, Unpacked};

/// Each case changes the list of entries, the first of which is `SHA256SUMS`, or else the finished bytes.
macro_rules! refused {
    ($($name:ident: $stage:ident($change:expr) => $expected:literal;)*) => {$(
        #[test]
        fn $name() {
            let lab = Lab::new();
            lab.refuses($stage(Unpacked::from(&lab.bundle()).entries(), $change), $expected);
        }
    )*};
}

fn entries(mut entries: Vec<RawEntry>, change: impl FnOnce(&mut Vec<RawEntry>)) -> Vec<u8> {
    change(&mut entries);
    raw_zip::write(&entries)
}

fn bytes(entries: Vec<RawEntry>, change: impl FnOnce(&mut Vec<u8>, usize)) -> Vec<u8> {
    let mut bytes = raw_zip::write(&entries);
    let end_record = bytes.len() - 22;
    change(&mut bytes, end_record);
    bytes
}

fn forged(name: &str) -> RawEntry {
    RawEntry::new(name, b"forged")
}

fn hidden() -> RawEntry {
    RawEntry { hidden: true, ..forged("report.html") }
}

refused! {
    duplicate_entry: entries(|all| all.push(forged("report.html"))) => "report.html is a duplicate entry";
    names_that_differ_in_case: entries(|all| all.push(forged("Report.html"))) => "only in case";
    file_used_as_a_folder: entries(|all| all.push(forged("report.html/x"))) => "needs a folder where report.html";
    parent_path: entries(|all| all.push(forged("../evil"))) => "../evil is a path that leaves";
    parent_path_with_backslashes: entries(|all| all.push(forged("..\\evil"))) => "is a path that leaves";
    absolute_path: entries(|all| all.push(forged("/tmp/evil"))) => "is a path that leaves";
    drive_path: entries(|all| all.push(forged("C:evil"))) => "is a path that leaves";
    dot_path: entries(|all| all.push(forged("./report.html"))) => "read differently";
    nul_in_a_name: entries(|all| all.push(forged("report.html\0x"))) => "read differently";
    folder_with_content: entries(|all| all.push(forged("frames/"))) => "is a folder with content";
    symlink: entries(|all| all[0].attributes = 0o120_777 << 16) => "SHA256SUMS is a symlink";
    file_marked_as_a_folder: entries(|all| all[0].attributes = 0x10) => "special file";
    local_name_differs: entries(|all| all[0].local.name = "SHA256SUMZ".into()) => "two zip headers that disagree";
    local_size_differs: entries(|all| all[0].local.size -= 1) => "two zip headers that disagree";
    local_method_differs: entries(|all| all[0].local.method = 8) => "two zip headers that disagree";
    wrong_checksum: entries(|all| all[2].both(|it| it.crc ^= 1)) => "VERIFY.txt was altered or damaged";
    encrypted: entries(|all| all[0].both(|it| it.flags = 1)) => "is encrypted";
    other_compression: entries(|all| all[0].both(|it| it.method = 12)) => "a method other than deflate";
    unicode_path_field: entries(|all| all[0].central.extra = b"\x75\x70\x06\0\x01crc!x".into()) => "(0x7075)";
    unknown_extra_field: entries(|all| all[0].local.extra = b"\x34\x12\x02\0hi".into()) => "(0x1234)";
    zip64_size_differs: entries(|all| all[0].central.extra = b"\x01\0\x08\0\x01\0\0\0\0\0\0\0".into()) => "(0x0001)";
    entry_comment: entries(|all| all[0].comment = "Approved".into()) => "has a comment";
    entry_hidden_before: entries(|all| all.insert(0, hidden())) => "bytes before its first entry";
    entry_hidden_between: entries(|all| all.insert(1, hidden())) => "bytes that belong to no entry";
    entry_hidden_after: entries(|all| all.push(hidden())) => "bytes that belong to no entry";
    overlapping_entries: entries(|all| all[1].offset = Some(0)) => "overlaps another entry";
    bytes_after_a_deflate_stream: entries(|all| all[2].deflate(b"hidden")) => "bytes follow its compressed data";
    unfinished_deflate_stream: entries(|all| {
        all[2].deflate(b"");
        all[2].data[0] &= !1;
    }) => "its compressed data is broken";
    more_content_than_declared: entries(|all| {
        all[2].deflate(b"");
        all[2].both(|it| it.size = 1);
    }) => "its size is not the one that the zip declares";
    descriptor_differs: entries(|all| {
        all[0].both(|it| it.flags = 8);
        all[0].data.extend(b"PK\x07\x08crc!lengsize");
    }) => "bytes that belong to no entry";
    bytes_before: bytes(|zip, _| drop(zip.splice(..0, *b"#!/bin/sh\n"))) => "has had bytes put in or taken out";
    bytes_after: bytes(|zip, _| zip.extend(b"more")) => "bytes after its end";
    archive_comment: bytes(|zip, end| drop(zip.splice(end + 20.., *b"\x02\0hi"))) => "has a comment";
    two_zips_joined: bytes(|zip, _| zip.extend_from_within(..)) => "has had bytes put in or taken out";
    cut_short: bytes(|zip, _| zip.truncate(zip.len() / 2)) => "it was cut short";
    short_entry_count: bytes(|zip, end| [8, 10].into_iter().for_each(|at| zip[end + at] -= 1)) => "its entry count";

    past_the_expansion_limit: entries(|all| all[2].both(|it| it.size = 2 << 30)) => "the zip file expands to";
    past_a_size_limit: entries(|all| all[1].both(|it| it.size = 2 << 20)) => "SHA256SUMS.sig has 2097152 bytes, which";
    past_the_folder_limit: entries(|all| all.push(forged(&["a"; 9].join("/")))) => "9 folders deep, which is past";
    past_the_name_limit: entries(|all| all.push(forged(&"a".repeat(513)))) => "513 bytes, which is past";
    past_the_entry_limit: bytes(|zip, end| {
        let long = [1_000_001, 1_000_001, 0, 0].map(u64::to_le_bytes).concat();
        let locator = [&b"PK\x06\x07\0\0\0\0"[..], &(end as u64).to_le_bytes(), b"\x01\0\0\0"].concat();
        let short = [&b"PK\x05\x06\0\0\0\0"[..], &[0xFF; 12], &[0; 2]].concat();
        zip.truncate(end);
        zip.extend([&b"PK\x06\x06"[..], &44u64.to_le_bytes(), &[0; 12], &long, &locator, &short].concat());
    }) => "1000001 entries, which is past the limit";
}

#[test]
fn the_same_entries_left_alone_verify() {
    let lab = Lab::new();
    let zip = entries(Unpacked::from(&lab.bundle()).entries(), |all| all[2].deflate(b""));
    lab.open(&lab.write("b.zip", zip)).unwrap().require_trusted().unwrap();
}

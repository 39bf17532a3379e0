//! Any bytes as a zip. Whatever passes must hold the golden bundle's files for another reader too.
#![no_main]

use reenact_fuzz::{GOLDEN, open, unzip};

libfuzzer_sys::fuzz_target!(|zip: &[u8]| {
    open(zip, |_| {
        for (name, content) in unzip(zip) {
            let inside_top_folder = || GOLDEN.get(name.split_once('/')?.1);
            assert_eq!(GOLDEN.get(&name).or_else(inside_top_folder), Some(&content), "{name}");
        }
    });
});

//! Damage anywhere in a zip either fails or leaves every file as it was.

use std::io::{Seek, SeekFrom, Write};

use rayon::prelude::*;
use reenact_bundle_format::Action;

use crate::support::{Lab, Scene, Unpacked};

/// Some bits, such as those of an entry's date, are no part of any file. Another reader is the judge of that.
#[test]
fn no_single_flipped_bit_passes_with_different_content() {
    let lab = Lab::new();
    let path = lab.record("bundle.zip", vec![Scene::new(Action::Reload, &[])]);
    let (original, files) = (std::fs::read(&path).unwrap(), Unpacked::from(&path));
    let passes = |bit: u8| {
        let path = lab.write(&format!("flipped-{bit}.zip"), &original);
        let mut copy = std::fs::File::options().write(true).open(&path).unwrap();
        let mut set = |at: usize, byte: u8| copy.seek(SeekFrom::Start(at as u64)).and_then(|_| copy.write_all(&[byte]));
        let mut passed = 0;
        for (at, byte) in original.iter().enumerate() {
            set(at, byte ^ 1 << bit).unwrap();
            if lab.open(&path).is_ok() {
                assert_eq!(Unpacked::from(&path), files, "bit {bit} of byte {at}");
                passed += 1;
            }
            set(at, *byte).unwrap();
        }
        passed
    };
    let passed: usize = (0..8).into_par_iter().map(passes).sum();
    assert!((1..original.len()).contains(&passed), "{passed} of {} bits are free", original.len() * 8);
}

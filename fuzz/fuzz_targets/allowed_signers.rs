//! Any text as an `allowed_signers` line. One that is understood must mean the same once `key trust` has stored it.
#![no_main]

use reenact_verifier::{AllowedSigner, Trust};

libfuzzer_sys::fuzz_target!(|line: &str| {
    if let Ok(signer) = line.parse::<AllowedSigner>() {
        assert_eq!(signer.to_string().parse().as_ref(), Ok(&signer));
        let mut trust = Trust::default();
        trust.add_signer(signer);
        assert_eq!(trust.keys().len(), 1);
    }
});

//! Any bytes as an RFC 3161 response. Whatever is trusted must say what the golden one says.
#![no_main]

use reenact_fuzz::{GOLDEN, TRUST};

libfuzzer_sys::fuzz_target!(|response: &[u8]| {
    let check = |response| TRUST.check_timestamp(&GOLDEN["attestations/002/SHA256SUMS.sig"], response);
    if let Some(stamp) = check(response).ok().filter(|stamp| stamp.is_trusted()) {
        assert_eq!(Ok(stamp), check(&GOLDEN["attestations/003/timestamp.tsr"]));
    }
});

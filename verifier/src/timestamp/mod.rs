//! RFC 3161 timestamps over a bundle's latest signature. Whoever calls this carries the query to the authority.

mod authority;
mod token;

use std::path::Path;

use der::{Encode, Sequence};
use jiff::Timestamp;
use reenact_bundle_format::attestation::{self, Statement};
use reenact_bundle_format::salt;
use rustls_pki_types::CertificateDer;
use serde::Serialize;
use sha2::{Digest, Sha256};

use self::token::Imprint;
pub(crate) use self::token::Token;
use crate::{AmendError, Author, Bundle, Trust};

/// What a timestamp says, and whether to believe it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Stamp {
    /// The signatures before it were made no later than this.
    pub at: Timestamp,
    /// The subject of the authority's certificate, once that is found to be trusted.
    pub authority: Option<String>,
    /// Why it is not trusted. With no authority to check it against, it has neither this nor `authority`.
    pub fault: Option<String>,
}

impl Stamp {
    pub fn is_trusted(&self) -> bool {
        self.authority.is_some()
    }
}

impl std::fmt::Display for Stamp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self { at, authority: Some(name), .. } => write!(f, "Timestamped {at:.0} by {name:?}, trusted."),
            Self { at, fault: Some(fault), .. } => write!(f, "A timestamp claims {at:.0}, not trusted: {fault}."),
            Self { at, .. } => write!(f, "A timestamp claims {at:.0}, not checked: pass --tsa-ca FILE."),
        }
    }
}

impl Token {
    pub fn judge(&self, authorities: &[CertificateDer]) -> Stamp {
        let verdict = (!authorities.is_empty()).then(|| authority::check(self, authorities));
        Stamp { at: self.at, authority: verdict.clone().and_then(Result::ok), fault: verdict.and_then(Result::err) }
    }
}

impl Trust {
    /// Judges an RFC 3161 response on its own. It should be over `signature`, the content of a `SHA256SUMS.sig`.
    pub fn check_timestamp(&self, signature: &[u8], response: &[u8]) -> Result<Stamp, String> {
        Ok(Token::over(&Sha256::digest(signature).into(), response)?.judge(self.authorities()))
    }
}

/// A `TimeStampReq`.
#[derive(Sequence)]
pub struct TimestampQuery {
    version: u8,
    imprint: Imprint,
    nonce: u64,
    wants_certificate: bool,
}

impl TimestampQuery {
    /// The body of an `application/timestamp-query` request.
    pub fn body(&self) -> Vec<u8> {
        self.to_der().expect("a query encodes")
    }
}

impl Bundle {
    pub fn timestamp_query(&self) -> TimestampQuery {
        let nonce = u64::from_be_bytes(salt::random());
        TimestampQuery { version: 1, imprint: Imprint::sha256(&self.head), nonce, wants_certificate: true }
    }

    /// Writes the bundle to `output`, which may be its own path, with the authority's answer to `query`. Returns
    /// the time in that answer.
    pub fn add_timestamp(
        self,
        query: &TimestampQuery,
        answer: &[u8],
        author: &Author,
        output: &Path,
    ) -> Result<Timestamp, AmendError> {
        let token = Token::over(&self.head, answer).map_err(AmendError::Token)?;
        if token.nonce != Some(query.nonce) {
            return Err(AmendError::Token("is to another request".into()));
        }
        let mut draft = self.draft(Statement::Timestamp, author, output)?;
        draft.add(attestation::TOKEN, |out| out.write_all(answer))?;
        draft.sign(self)?;
        Ok(token.at)
    }
}

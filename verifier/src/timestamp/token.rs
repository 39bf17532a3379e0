//! Takes a `TimeStampResp` apart. Nothing here says whether it is genuine.

use cms::content_info::ContentInfo;
use cms::signed_data::SignedData;
use der::asn1::{Any, ObjectIdentifier, OctetString};
use der::{Decode, Sequence, Tag, Tagged};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use x509_cert::spki::AlgorithmIdentifierOwned;

use crate::archive::Digest;

pub(super) const SHA_256: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.2.1");
pub(super) const TST_INFO: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.16.1.4");
const SIGNED_DATA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.7.2");

#[derive(Sequence)]
pub(super) struct Imprint {
    algorithm: AlgorithmIdentifierOwned,
    digest: OctetString,
}

impl Imprint {
    pub fn sha256(digest: &Digest) -> Self {
        Self {
            algorithm: AlgorithmIdentifierOwned { oid: SHA_256, parameters: Some(Any::null()) },
            digest: OctetString::new(digest.as_slice()).expect("a digest is short"),
        }
    }
}

#[derive(Sequence)]
struct Response {
    /// A number, then perhaps texts that explain it and a failure code.
    status: Vec<Any>,
    token: Option<ContentInfo>,
}

pub(crate) struct Token {
    pub(super) signed: SignedData,
    /// The `TSTInfo`, as it was signed.
    pub(super) info: Vec<u8>,
    pub(super) at: Timestamp,
    pub(super) nonce: Option<u64>,
}

impl Token {
    /// Reads a response that should be over the SHA-256 `digest`. An error continues "the response ...".
    pub fn over(digest: &Digest, response: &[u8]) -> Result<Self, String> {
        let malformed = || "is not an RFC 3161 timestamp".to_owned();
        let response = Response::from_der(response).map_err(|_| malformed())?;
        let status: u8 = response.status.first().and_then(|status| status.decode_as().ok()).ok_or_else(malformed)?;
        // 0 is "granted" and 1 is "granted with changes".
        if status > 1 {
            let texts: Vec<String> = response.status.get(1).and_then(|it| it.decode_as().ok()).unwrap_or_default();
            return Err(format!("is a refusal (status {status}) {:?}", texts.join(" ")));
        }
        let (token, imprint) = response.token.and_then(Self::parse).ok_or_else(malformed)?;
        if imprint.algorithm.oid != SHA_256 || imprint.digest.as_bytes() != digest {
            return Err("is a timestamp of something other than the signature before it".into());
        }
        Ok(token)
    }

    fn parse(token: ContentInfo) -> Option<(Self, Imprint)> {
        let signed: SignedData = token.content.decode_as().ok().filter(|_| token.content_type == SIGNED_DATA)?;
        let content = &signed.encap_content_info;
        let info: OctetString =
            content.econtent.as_ref().filter(|_| content.econtent_type == TST_INFO)?.decode_as().ok()?;
        let fields = Vec::<Any>::from_der(info.as_bytes()).ok()?;
        let [version, _policy, imprint, _serial, time, optional @ ..] = fields.as_slice() else { return None };
        // Version 1 is the only one, and it defines no extension that this could honour.
        if version.decode_as() != Ok(1u8) || optional.iter().any(has_critical_extension) {
            return None;
        }
        let nonce = optional.iter().find_map(|field| field.decode_as().ok());
        Some((Self { at: parse_time(time)?, nonce, info: info.into_bytes(), signed }, imprint.decode_as().ok()?))
    }
}

fn has_critical_extension(field: &Any) -> bool {
    let is_extensions = field.tag().is_context_specific() && field.tag().number() == der::TagNumber::N1;
    let extensions = || Any::new(Tag::Sequence, field.value())?.decode_as::<x509_cert::ext::Extensions>();
    is_extensions && !extensions().is_ok_and(|all| all.iter().all(|extension| !extension.critical))
}

/// `der`'s own time type refuses the fractions of a second that RFC 3161 allows.
fn parse_time(time: &Any) -> Option<Timestamp> {
    let time =
        DateTime::strptime("%Y%m%d%H%M%S%.fZ", time.value()).ok().filter(|_| time.tag() == Tag::GeneralizedTime)?;
    TimeZone::UTC.to_timestamp(time).ok()
}

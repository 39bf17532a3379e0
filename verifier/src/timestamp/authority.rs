//! Whether a trusted authority made a token, by RFC 3161 section 2.4.2 and RFC 5816.

use std::time::Duration;

use aws_lc_rs::digest;
use cms::cert::CertificateChoices;
use cms::signed_data::{SignedAttributes, SignerInfo};
use der::asn1::{Any, ObjectIdentifier, OctetString};
use der::{Decode, Encode};
use rustls_pki_types::{CertificateDer, UnixTime};
use webpki::{ALL_VERIFICATION_ALGS, EndEntityCert, KeyUsage};
use x509_cert::Certificate;
use x509_cert::ext::pkix::ExtendedKeyUsage;
use x509_cert::spki::AlgorithmIdentifierOwned;

use super::token::{SHA_256, TST_INFO, Token};

const CONTENT_TYPE: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.3");
const MESSAGE_DIGEST: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.4");
const SIGNING_CERTIFICATE: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.16.2.12");
const SIGNING_CERTIFICATE_V2: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.16.2.47");
static TIME_STAMPING: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.3.8");
const SHA_384: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.2.2");
const SHA_512: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.2.3");

/// Returns the authority's name, or the reason not to trust the token.
pub(super) fn check(token: &Token, trusted: &[CertificateDer]) -> Result<String, String> {
    let [signer] = token.signed.signer_infos.0.as_slice() else { return Err("it needs exactly one signer".into()) };
    let attributes = attributes_over(&token.info, signer).ok_or("its signature is not over its content")?;
    let carried = token.signed.certificates.iter().flat_map(|set| set.0.iter()).filter_map(|choice| match choice {
        CertificateChoices::Certificate(certificate) => certificate.to_der().ok().map(CertificateDer::from),
        CertificateChoices::Other(_) => None,
    });
    let known: Vec<_> = carried.chain(trusted.iter().cloned()).collect();
    let certificate = signing_certificate(attributes, &known).ok_or("it does not hold its signer's certificate")?;

    let unusable = |error: &dyn std::fmt::Display| format!("its signer's certificate cannot be used: {error}");
    let leaf = EndEntityCert::try_from(certificate).map_err(|error| unusable(&error))?;
    let message = attributes.to_der().map_err(|error| error.to_string())?;
    let signature = signer.signature.as_bytes();
    // The key decides the scheme, and every hash on this list is a strong one.
    if !ALL_VERIFICATION_ALGS.iter().any(|algorithm| leaf.verify_signature(*algorithm, &message, signature).is_ok()) {
        return Err("its signature is wrong, or of a kind that cannot be checked".into());
    }
    // Certificates are judged at the token's time, so that a timestamp outlives them.
    let at = Duration::try_from(token.at.as_duration()).unwrap_or_default();
    let name = check_purpose(&Certificate::from_der(certificate).map_err(|error| unusable(&error))?, at)?;
    if !trusted.contains(certificate) {
        check_chain(&leaf, &known, trusted, at)?;
    }
    Ok(name)
}

/// The signed attributes, if they bind the signature to `info`.
fn attributes_over<'a>(info: &[u8], signer: &'a SignerInfo) -> Option<&'a SignedAttributes> {
    let attributes = signer.signed_attrs.as_ref()?;
    let digest: OctetString = attribute(attributes, MESSAGE_DIGEST)?.decode_as().ok()?;
    let binds = attribute(attributes, CONTENT_TYPE)?.decode_as() == Ok(TST_INFO)
        && digest.as_bytes() == digest::digest(hash(signer.digest_alg.oid)?, info).as_ref();
    binds.then_some(attributes)
}

/// The value of an attribute that is there once, with one value.
fn attribute(attributes: &SignedAttributes, oid: ObjectIdentifier) -> Option<&Any> {
    let mut values = attributes.iter().filter(|it| it.oid == oid).flat_map(|it| it.values.iter());
    values.next().filter(|_| values.next().is_none())
}

fn hash(oid: ObjectIdentifier) -> Option<&'static digest::Algorithm> {
    let known = [(SHA_256, &digest::SHA256), (SHA_384, &digest::SHA384), (SHA_512, &digest::SHA512)];
    known.into_iter().find(|(known, _)| *known == oid).map(|(_, algorithm)| algorithm)
}

/// The certificate that the signed attributes name by its hash. That hash only selects, so SHA-1 will do.
fn signing_certificate<'a>(
    attributes: &SignedAttributes,
    known: &'a [CertificateDer<'a>],
) -> Option<&'a CertificateDer<'a>> {
    let (value, default) = match attribute(attributes, SIGNING_CERTIFICATE_V2) {
        Some(value) => (value, &digest::SHA256),
        None => (attribute(attributes, SIGNING_CERTIFICATE)?, &digest::SHA1_FOR_LEGACY_USE_ONLY),
    };
    let fields = |sequence: &Any| sequence.decode_as::<Vec<Any>>().ok();
    let id = fields(fields(fields(value)?.first()?)?.first()?)?;
    let (algorithm, wanted) = match id.first()?.decode_as::<AlgorithmIdentifierOwned>() {
        Ok(stated) => (hash(stated.oid)?, id.get(1)?),
        Err(_) => (default, id.first()?),
    };
    known.iter().find(|certificate| digest::digest(algorithm, certificate).as_ref() == wanted.value())
}

/// Returns the subject of a certificate that was valid at the time, for timestamps and nothing else.
fn check_purpose(certificate: &Certificate, at: Duration) -> Result<String, &'static str> {
    let certificate = &certificate.tbs_certificate;
    if !matches!(certificate.get::<ExtendedKeyUsage>(), Ok(Some((true, usage))) if usage.0 == [TIME_STAMPING]) {
        return Err("its signer's certificate is not one for timestamps");
    }
    let validity = certificate.validity;
    if !(validity.not_before.to_unix_duration()..=validity.not_after.to_unix_duration()).contains(&at) {
        return Err("its signer's certificate was not valid at that time");
    }
    Ok(certificate.subject.to_string())
}

fn check_chain(
    leaf: &EndEntityCert,
    known: &[CertificateDer],
    trusted: &[CertificateDer],
    at: Duration,
) -> Result<(), String> {
    let anchors: Vec<_> = trusted.iter().filter_map(|root| webpki::anchor_from_trusted_cert(root).ok()).collect();
    let usage = KeyUsage::required_if_present(TIME_STAMPING.as_bytes());
    leaf.verify_for_usage(ALL_VERIFICATION_ALGS, &anchors, known, UnixTime::since_unix_epoch(at), usage, None, None)
        .map(drop)
        .map_err(|error| format!("its signer's certificate does not lead to a trusted one ({error})"))
}

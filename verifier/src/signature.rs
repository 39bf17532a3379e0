//! SSHSIG signatures, checked more strictly than `ssh-keygen -Y verify` does.

use ed25519_dalek::{Signature, VerifyingKey};
use ssh_key::{LineEnding, PublicKey, SshSig};

/// Returns the key that signed `message`. Whether that key is trusted is another question.
pub(crate) fn check(armoured: &[u8], namespace: &str, message: &[u8]) -> Result<PublicKey, String> {
    let parsed = SshSig::from_pem(armoured).map_err(|error| format!("is not an SSH signature: {error}"))?;
    let key = parsed.public_key();
    // Writing it again from only the parts that are checked leaves no byte in which anything else could hide.
    let rebuilt = SshSig::new(key.clone(), parsed.namespace(), parsed.hash_alg(), parsed.signature().clone());
    if !rebuilt.and_then(|rebuilt| rebuilt.to_pem(LineEnding::LF)).is_ok_and(|pem| pem.as_bytes() == armoured) {
        return Err("was altered: it is not laid out as ssh-keygen writes a signature".into());
    }
    if parsed.namespace() != namespace {
        return Err(format!("was made for the namespace {:?}, not {namespace:?}", parsed.namespace()));
    }
    let Some(point) = key.ed25519().filter(|_| parsed.algorithm().is_ed25519()) else {
        return Err("is not an Ed25519 signature".into());
    };
    let signed = SshSig::signed_data(namespace, parsed.hash_alg(), message).map_err(|error| error.to_string())?;
    // The strict check refuses weak keys, for which one signature fits any message.
    VerifyingKey::from_bytes(point.as_ref())
        .and_then(|point| point.verify_strict(&signed, &Signature::from_slice(parsed.signature_bytes())?))
        .map_err(|_| "is not a valid signature of SHA256SUMS: one of the two was altered")?;
    Ok(key.clone().into())
}

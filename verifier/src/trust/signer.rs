//! What is known of a key that signed something.

use jiff::Timestamp;
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Signer {
    /// As in a `.pub` file: `ssh-ed25519 AAAA...`.
    pub key: String,
    /// As `ssh-keygen -l` prints it: `SHA256:...`.
    pub fingerprint: String,
    /// The name that the verifier's own list gives the key. It never comes from the bundle.
    pub name: Option<String>,
    #[serde(flatten)]
    pub standing: Standing,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "standing", rename_all = "snake_case")]
pub enum Standing {
    Trusted,
    Unknown,
    Revoked,
    OtherNamespace { namespace: String },
    NotYetValid { from: Timestamp },
    Expired { since: Timestamp },
}

impl Signer {
    pub fn is_trusted(&self) -> bool {
        self.standing == Standing::Trusted
    }

    /// Why it is not trusted, and what to do about that.
    pub(crate) fn doubt(&self, role: &str) -> Option<(String, String)> {
        let hint = match &self.standing {
            Standing::Trusted => return None,
            Standing::Unknown => format!(
                "Ask the signer for the output of `reenact key show`. If it has this key, trust it with \
                 `reenact key trust 'NAME {}'`, or put that line in a file and pass --signers FILE.",
                self.key
            ),
            Standing::Revoked => "Do not rely on what a revoked key signed.".into(),
            Standing::OtherNamespace { namespace } => {
                format!("If the key may sign this, add {namespace} to `namespaces` in its allowed_signers line.")
            }
            Standing::NotYetValid { .. } => "Check `valid-after` in the key's allowed_signers line.".into(),
            Standing::Expired { .. } => "Only a timestamp can show that it signed in time: if the bundle has one, \
                                         pass --tsa-ca FILE. Otherwise check `valid-before` in its allowed_signers line."
                .into(),
        };
        Some((format!("{role} {self} is {}", self.standing), hint))
    }
}

/// The name if there is one, and the fingerprint.
impl std::fmt::Display for Signer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{name} ({})", self.fingerprint),
            None => f.write_str(&self.fingerprint),
        }
    }
}

impl std::fmt::Display for Standing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Trusted => f.write_str("trusted"),
            Self::Unknown => f.write_str("not trusted"),
            Self::Revoked => f.write_str("not trusted: the key is revoked"),
            Self::OtherNamespace { namespace } => write!(f, "not trusted for the namespace {namespace}"),
            Self::NotYetValid { from } => write!(f, "not trusted: the key is valid only from {from}"),
            Self::Expired { since } => write!(f, "not trusted: the key expired at {since}"),
        }
    }
}

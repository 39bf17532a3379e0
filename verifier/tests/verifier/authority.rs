//! A timestamp authority made with `openssl ts`, in a folder of its own.

use std::path::{Path, PathBuf};

use crate::support::{Lab, author};

pub const P256: &str = "ec -pkeyopt ec_paramgen_curve:P-256";

/// Its `root.pem` certifies `middle.pem`, which certifies `tsa.pem`.
pub struct Authority(pub Lab);

impl Authority {
    /// `settings` are lines of OpenSSL's `tsa` section.
    pub fn new(key: &str, settings: &str) -> Self {
        let lab = Lab::new();
        lab.write(
            "tsa.cnf",
            format!(
                "[req]\ndistinguished_name = req\n[ca]\nbasicConstraints = critical,CA:TRUE\n\
                 [stamping]\nextendedKeyUsage = critical,timeStamping\n[serving]\nextendedKeyUsage = serverAuth\n\
                 [tsa]\ndefault_tsa = tsa\nserial = serial\nsigner_cert = tsa.pem\nsigner_key = tsa.key\n\
                 certs = middle.pem\ndefault_policy = 1.2.3\ndigests = sha256\nsigner_digest = sha256\n{settings}\n"
            ),
        );
        let authority = Self(lab);
        authority.certify("root", P256, "-extensions ca");
        authority.certify("middle", P256, "-extensions ca -CA root.pem -CAkey root.key");
        authority.certify("tsa", key, "-extensions stamping -CA middle.pem -CAkey middle.key");
        authority
    }

    pub fn certify(&self, name: &str, key: &str, options: &str) {
        let files = format!("-keyout {name}.key -out {name}.pem");
        self.0.shell(&format!(
            "openssl req -x509 -config tsa.cnf -newkey {key} -nodes -subj /CN={name} {files} {options}"
        ));
    }

    pub fn root(&self) -> PathBuf {
        self.0.path("root.pem")
    }

    pub fn answer(&self, query: &[u8]) -> Vec<u8> {
        self.0.write("query.tsq", query);
        self.0.shell("openssl ts -reply -config tsa.cnf -queryfile query.tsq -out answer.tsr");
        std::fs::read(self.0.path("answer.tsr")).unwrap()
    }

    /// Timestamps the bundle in place, with the answer as `change` leaves it.
    pub fn stamp(&self, lab: &Lab, path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
        let bundle = lab.open(path).unwrap();
        let query = bundle.timestamp_query();
        let mut answer = self.answer(&query.body());
        change(&mut answer);
        bundle.add_timestamp(&query, &answer, &author("ada", &lab.key), path).unwrap();
    }
}

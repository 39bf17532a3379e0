//! What the fuzz targets share: the golden bundle, and an ordinary zip reader to compare with.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use reenact_verifier::{Bundle, Trust};

pub type Files = BTreeMap<String, Vec<u8>>;

/// The files of the golden bundle, which has a timestamp, a sign-off and a redaction.
pub static GOLDEN: LazyLock<Files> = LazyLock::new(|| unzip(&std::fs::read(golden("attested.zip")).unwrap()));

pub static TRUST: LazyLock<Trust> = LazyLock::new(|| {
    let mut trust = Trust::default();
    trust.add_signers(&golden("allowed_signers")).unwrap();
    trust.add_authorities(&golden("authority.pem")).unwrap();
    trust
});

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../verifier/golden").join(name)
}

/// Verifies a zip of these bytes and, if it is intact, hands it to `inspect`.
pub fn open(zip: &[u8], inspect: impl FnOnce(Bundle)) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, zip).unwrap();
    if let Ok(bundle) = Bundle::open(file.path(), &TRUST) {
        inspect(bundle);
    }
}

/// The files of a zip as the `zip` crate sees them.
pub fn unzip(bytes: &[u8]) -> Files {
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let files = (0..zip.len()).map(|index| {
        let (mut file, mut content) = (zip.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut content).unwrap();
        (String::from_utf8_lossy(file.name_raw()).into_owned(), content)
    });
    files.filter(|(name, _)| !name.ends_with('/')).collect()
}

//! The report as a paged document, printed by Chromium.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reenact_browser::{Browser, LaunchOptions, Session};
use reenact_bundle_format::Timestamp;
use reenact_report::{Custody, Options};
use reenact_verifier::Bundle;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::output::{Output, scratch};
use crate::{ExportError, Notices, Result};

/// In inches.
const A4: (f64, f64) = (8.27, 11.69);

pub async fn pdf(bundle: &Bundle, path: &Path, launch: &LaunchOptions) -> Result<Notices> {
    let mut output = Output::create(bundle, path)?;
    let work = scratch()?;
    let document = write_document(bundle, work.path())?;
    let browser = Browser::launch(launch).await?;
    let printed = print(&browser, &document, bundle.digest(), &mut output).await;
    browser.close().await;
    printed.and_then(|()| output.finish()).map(|()| Notices::new())
}

/// The document is made from the steps. The bundle's own report is its signer's HTML, and is never run here.
fn write_document(bundle: &Bundle, folder: &Path) -> Result<PathBuf> {
    bundle.unpack_report(folder)?;
    let signer = bundle.signer();
    let custody = Custody {
        digest: bundle.digest().into(),
        signer: signer.name.clone().unwrap_or_default(),
        fingerprint: signer.fingerprint.clone(),
        attestations: bundle.attestations().iter().map(ToString::to_string).collect(),
        checked_at: Timestamp::now(),
    };
    let options = Options {
        custody: Some(custody),
        ..Options::after(bundle.attestations().iter().map(|it| &it.attestation), "")
    };
    let path = folder.join("document.html");
    let write = || {
        let mut out = BufWriter::new(File::create(&path)?);
        let records = bundle.records().map(|record| record.map_err(io::Error::other));
        reenact_report::write(&mut out, bundle.manifest(), records, &options)?;
        out.flush()
    };
    write().map_err(ExportError::writing(&path))?;
    Ok(path)
}

async fn print(browser: &Browser, document: &Path, digest: &str, output: &mut Output<'_>) -> Result<()> {
    #[derive(Deserialize)]
    struct Printed {
        stream: String,
    }
    let page = browser.default_context().current().await?;
    page.navigate(Url::from_file_path(document).expect("a temporary folder's path is absolute").as_str()).await?;
    page.context().settle(None, |_, _| {}).await?;
    page.eval("new Promise((loaded) => document.readyState === 'complete' ? loaded() : onload = () => loaded())")
        .await?;
    let options = json!({
        "paperWidth": A4.0,
        "paperHeight": A4.1,
        "printBackground": true,
        "displayHeaderFooter": true,
        "headerTemplate": "<span></span>",
        "footerTemplate": format!(include_str!("../templates/footer.html"), digest = digest),
        "generateTaggedPDF": true,
        "generateDocumentOutline": true,
        "transferMode": "ReturnAsStream",
    });
    let session = page.session()?;
    let Printed { stream } = page.unless_blocked(session.call("Page.printToPDF".into(), &options)).await?;
    copy(&session, &stream, output).await
}

async fn copy(session: &Session, stream: &str, output: &mut Output<'_>) -> Result<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Chunk {
        data: String,
        #[serde(default)]
        base64_encoded: bool,
        eof: bool,
    }
    loop {
        let chunk: Chunk = session.call("IO.read".into(), &json!({ "handle": stream, "size": 1 << 20 })).await?;
        let bytes = if chunk.base64_encoded { STANDARD.decode(chunk.data) } else { Ok(chunk.data.into_bytes()) };
        output.write(|out| out.write_all(&bytes.map_err(io::Error::other)?))?;
        if chunk.eof {
            return Ok(());
        }
    }
}

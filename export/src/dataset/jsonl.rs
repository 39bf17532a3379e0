//! Writes rows as an image folder: the frames as files, and a line of `metadata.jsonl` for each row.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::Sink;
use super::row::Row;

pub(super) const METADATA: &str = "metadata.jsonl";

pub(super) struct ImageFolder {
    folder: PathBuf,
    /// Opened with the first row, because `datasets` refuses an empty one.
    metadata: Option<BufWriter<File>>,
}

#[derive(Serialize)]
struct Line<'a> {
    /// The one key that every reader of image folders knows.
    file_name: Option<&'a str>,
    #[serde(flatten)]
    row: &'a Row,
}

impl ImageFolder {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, metadata: None }
    }
}

impl Sink<Row> for ImageFolder {
    fn push(&mut self, row: &Row) -> io::Result<()> {
        for image in row.screenshot.iter().chain(&row.screenshot_after) {
            let path = self.folder.join(&image.name);
            if !path.exists() {
                std::fs::create_dir_all(path.parent().expect("an image is in a folder"))?;
                std::fs::write(path, &image.bytes)?;
            }
        }
        let out = match &mut self.metadata {
            Some(out) => out,
            none => {
                std::fs::create_dir_all(&self.folder)?;
                none.insert(BufWriter::with_capacity(256 << 10, File::create(self.folder.join(METADATA))?))
            }
        };
        let file_name = row.screenshot.as_ref().map(|image| image.name.as_str());
        serde_json::to_writer(&mut *out, &Line { file_name, row })?;
        out.write_all(b"\n")
    }

    fn finish(self) -> io::Result<()> {
        self.metadata.map_or(Ok(()), |mut out| out.flush())
    }
}

//! One bundle, as a data set may see it: less what was withheld, and masked.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io::Cursor;
use std::rc::Rc;

use image::ImageDecoder;
use image::codecs::jpeg::JpegDecoder;
use reenact_bundle_format::{Entry, Outline, Rect, Step};
use reenact_verifier::Bundle;
use url::{Host, Url};

use super::column::Image;
use super::folder::IMAGES;
use super::mask::{self, Masker};
use super::settings::{Settings, SplitBy};
use crate::{ExportError, Result};

pub(super) struct Episode<'a> {
    pub bundle: Bundle,
    /// Files that another copy of the same bundle withholds.
    withheld_elsewhere: HashSet<String>,
    masker: Option<&'a Masker>,
    /// One step's frame from after is mostly the next one's from before.
    last: RefCell<Option<Shown>>,
}

/// A frame, and what was painted over in it.
struct Shown {
    file: String,
    cover: Vec<Rect>,
    image: Rc<Image>,
}

/// The page before a step.
#[derive(Default)]
pub(super) struct View {
    pub screenshot: Option<Rc<Image>>,
    pub outline: Outline,
    /// Image pixels to the CSS pixel.
    pub scale: f64,
}

impl<'a> Episode<'a> {
    pub fn new(bundle: Bundle, masker: Option<&'a Masker>) -> Self {
        Self { bundle, withheld_elsewhere: HashSet::new(), masker, last: RefCell::default() }
    }

    /// A redacted copy has the digest of its original. Whichever is read, the redaction holds.
    pub fn honour(&mut self, copy: &Bundle) {
        let files = copy.entries().iter().flat_map(|entry| entry.files.iter());
        self.withheld_elsewhere.extend(files.filter(|name| copy.is_withheld(name)).map(String::from));
    }

    pub fn is_masked(&self) -> bool {
        self.masker.is_some()
    }

    pub fn text(&self, text: &str) -> String {
        self.masker.map_or_else(|| text.into(), |masker| masker.text(text).into_owned())
    }

    /// The goal in force at a step, or else the bundle's.
    pub fn goal(&self, step: &Step) -> String {
        step.goal.clone().unwrap_or_else(|| self.text(self.bundle.manifest().goal.as_deref().unwrap_or_default()))
    }

    /// `None` if it was withheld.
    pub fn step(&self, entry: &Entry) -> Result<Option<Step>> {
        let step = self.bundle.record(entry)?.step.filter(|_| !self.withheld_elsewhere.contains(&entry.files.step));
        Ok(step.map(|step| match self.masker {
            Some(masker) => masker.step(step),
            None => step,
        }))
    }

    pub fn view(&self, entry: &Entry, step: &Step) -> Result<View> {
        let allowed = entry.files.page.as_ref().is_some_and(|name| !self.withheld_elsewhere.contains(name));
        let mut outline = if allowed { self.bundle.outline(entry)? } else { None };
        let cover = match (self.masker, &mut outline) {
            (None, _) => Some(Vec::new()),
            (Some(masker), Some(outline)) => Some(masker.outline(outline)),
            // With no outline, nothing says where in the frame to paint.
            (Some(_), None) => None,
        };
        let frame = entry.files.before.as_ref().zip(cover).map(|(name, cover)| self.frame(name, cover, step));
        let screenshot = frame.transpose()?.flatten();
        let scale = screenshot.as_ref().map_or(step.viewport.scale, |image| scale(image.width, step));
        Ok(View { screenshot, outline: outline.unwrap_or_default(), scale })
    }

    /// The frame from after a step. It has no outline, so a masked episode does not show it.
    pub fn after(&self, entry: &Entry, step: &Step) -> Result<Option<Rc<Image>>> {
        let name = entry.files.after.as_ref().filter(|_| !self.is_masked());
        Ok(name.map(|name| self.frame(name, Vec::new(), step)).transpose()?.flatten())
    }

    fn frame(&self, file: &str, cover: Vec<Rect>, step: &Step) -> Result<Option<Rc<Image>>> {
        if let Some(last) = self.last.borrow().as_ref().filter(|last| last.file == file && last.cover == cover) {
            return Ok(Some(last.image.clone()));
        }
        let Some(bytes) = self.bundle.read(file)?.filter(|_| !self.withheld_elsewhere.contains(file)) else {
            return Ok(None);
        };
        let bad = |source| ExportError::Frame { path: self.bundle.path().into(), name: file.into(), source };
        let (width, _) = JpegDecoder::new(Cursor::new(&bytes)).map_err(bad)?.dimensions();
        let stem = file.trim_start_matches("frames/").trim_end_matches(".jpg");
        let stem = format!("{IMAGES}/{}/{stem}", &self.bundle.digest()[..16]);
        let image = Rc::new(if cover.is_empty() {
            Image { name: format!("{stem}.jpg"), bytes, width }
        } else {
            // Another step may paint the same frame elsewhere, so this copy has a name of its own.
            let name = format!("{stem}-{}.jpg", step.number);
            Image { name, bytes: mask::paint(&bytes, &cover, scale(width, step)).map_err(bad)?, width }
        });
        self.last.replace(Some(Shown { file: file.into(), cover, image: image.clone() }));
        Ok(Some(image))
    }

    /// The first site that the episode visits, or nothing.
    pub fn site(&self) -> Result<String> {
        for entry in self.bundle.entries() {
            let step = self.step(entry)?;
            if let Some(site) = step.and_then(|step| site_of(&step.url_after).or_else(|| site_of(&step.url))) {
                return Ok(site);
            }
        }
        Ok(String::new())
    }

    /// The index of its split.
    pub fn split(&self, settings: &Settings) -> Result<usize> {
        // A replay is nearly a copy of its recording, and must not be on the other side of a split from it.
        let source = self.bundle.manifest().source.as_ref();
        let origin = source.map_or(self.bundle.digest(), |source| source.digest.as_ref().unwrap_or(&source.name));
        Ok(match settings.split_by {
            SplitBy::Episode => settings.split_of(origin),
            SplitBy::Site => settings.split_of(&self.site()?),
        })
    }
}

fn scale(image_width: u32, step: &Step) -> f64 {
    f64::from(image_width) / f64::from(step.viewport.width.max(1))
}

/// The host without `www.`. On a bare address or `localhost`, only the port tells applications apart.
fn site_of(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(match url.host()? {
        Host::Domain(name) if name != "localhost" => name.strip_prefix("www.").unwrap_or(name).into(),
        host => format!("{host}:{}", url.port_or_known_default()?),
    })
}

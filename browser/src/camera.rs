//! Pictures of the viewport, with secrets painted over.
//!
//! The paint goes on the picture, not on the page: a page could tell which of its texts we had covered, and so
//! test guesses at a password.

use std::io::Cursor;
use std::sync::Arc;
use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::future::{BoxFuture, FutureExt, ready, try_join_all};
use image::codecs::jpeg::JpegEncoder;
use reenact_bundle_format::{Rect, Viewport};
use serde::Deserialize;
use serde_json::json;

use crate::frames::to_top;
use crate::script::Document;
use crate::{Error, Page, Result};

/// Small text is still easy to read at this JPEG quality.
const QUALITY: u8 = 55;
const PAINT: image::Rgb<u8> = image::Rgb([40, 40, 40]);
/// Around each box, in CSS pixels, for glyphs and shadows that overhang it.
const MARGIN: f64 = 3.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ImageFormat {
    Jpeg,
    Png,
}

#[derive(Debug, Clone)]
pub struct Frame {
    pub image: Arc<[u8]>,
    /// Whether a secret was painted over.
    pub masked: bool,
}

/// A picture as the protocol gives it.
#[derive(Deserialize)]
pub(crate) struct Shot {
    data: String,
    #[serde(skip, default = "Instant::now")]
    came: Instant,
}

impl Shot {
    pub fn new(data: String) -> Self {
        Self { data, came: Instant::now() }
    }
}

type Pending = BoxFuture<'static, Result<Option<Shot>>>;

/// A picture that is still being drawn and encoded. What it shows no longer depends on the page.
pub struct Exposure {
    top: Document,
    format: ImageFormat,
    boxes: Vec<Rect>,
    viewport: Viewport,
    data: Pending,
}

impl Exposure {
    /// The frame and when it came, or none if the browser could not give one just then.
    pub async fn develop(self) -> Result<Option<(Frame, Instant)>> {
        let Document { page, world, .. } = self.top;
        let shot = page.unless_blocked(self.data).await?;
        // A document that has come since may be in the picture, with secrets that we have not looked for.
        let is_same = page.main_frame().await?.world.unique_id == world.unique_id;
        let Some(Shot { data, came }) = shot.filter(|_| is_same) else { return Ok(None) };
        let picture = STANDARD.decode(data).map_err(bad_picture)?;
        Ok(Some((Frame::painted(&picture, self.format, &self.boxes, self.viewport)?, came)))
    }
}

impl Page {
    /// The viewport as it is now. Secret fields that can be read, and any text that holds one of `needles` (in
    /// lower case), are painted over.
    pub async fn frame(&self, format: ImageFormat, needles: &[String]) -> Result<Frame> {
        loop {
            if let Some((frame, _)) = self.expose(format, needles).await?.develop().await? {
                return Ok(frame);
            }
        }
    }

    /// Begins a [`frame`](Self::frame), and returns as soon as the page may change without changing it.
    pub async fn expose(&self, format: ImageFormat, needles: &[String]) -> Result<Exposure> {
        let top = self.main_frame().await?;
        let (mut boxes, data) = self.unless_blocked(self.shoot(format, needles)).await?;
        if !needles.is_empty() || !boxes.is_empty() {
            boxes = swept(boxes, self.exposed_secrets(needles).await?);
        }
        Ok(Exposure { top, format, boxes, viewport: self.viewport(), data })
    }

    /// Gives the picture with where secrets were just before it.
    async fn shoot(&self, format: ImageFormat, needles: &[String]) -> Result<(Vec<Rect>, Pending)> {
        let format = if format == ImageFormat::Png { "png" } else { "jpeg" };
        let screenshot = json!({ "format": format, "quality": QUALITY, "optimizeForSpeed": true });
        // A frame's own picture has one pixel for each CSS pixel, whatever scale is emulated.
        if let Some(pace) = self.pace().filter(|_| self.viewport().scale == 1.0) {
            // A page paints in the task that runs its frame callbacks. So once ours has run, in the only frame that
            // is under way, the picture is of the page as it is now. If it does not run, the picture may be older.
            let turn = pace.turn().await;
            let painting = self.main_frame().await?.call::<(), _>("frameBegun", ());
            let boxes = self.exposed_secrets(needles).await?;
            let mut drawn = turn.draw(&json!({ "screenshot": screenshot })).boxed();
            tokio::select! {
                biased;
                Ok(()) = painting => return Ok((boxes, drawn)),
                _ = &mut drawn => {}
            }
        }
        let (boxes, _full_rate) = (self.exposed_secrets(needles).await?, self.context.full_rate());
        let shot = self.session()?.call("Page.captureScreenshot".into(), &screenshot).await?;
        Ok((boxes, ready(Ok(Some(shot))).boxed()))
    }

    /// Where secrets can be read now, in the top viewport. A frame that does not answer counts whole.
    pub async fn exposed_secrets(&self, needles: &[String]) -> Result<Vec<Rect>> {
        let documents = self.documents().await?;
        let asked = documents
            .iter()
            .map(|placed| placed.answer(placed.document.call::<Vec<Rect>, _>("exposedSecrets", (needles,))));
        let mut all = Vec::new();
        for (placed, answer) in documents.iter().zip(try_join_all(asked).await?) {
            match (answer, placed.owners.split_last()) {
                (Some(boxes), _) => all.extend(boxes.into_iter().map(|rect| to_top(&placed.owners, rect))),
                (None, Some((owner, outer))) if !needles.is_empty() => all.push(to_top(outer, owner.place.rect)),
                (None, _) => {}
            }
        }
        Ok(all)
    }
}

/// Covers where each box was before the picture and after it, and the way between.
pub(crate) fn swept(mut before: Vec<Rect>, after: Vec<Rect>) -> Vec<Rect> {
    if before.len() != after.len() {
        before.extend(after);
        return before;
    }
    let spanning = |(a, b): (Rect, Rect)| {
        let (x, y) = (a.x.min(b.x), a.y.min(b.y));
        Rect { x, y, width: (a.x + a.width).max(b.x + b.width) - x, height: (a.y + a.height).max(b.y + b.height) - y }
    };
    before.into_iter().zip(after).map(spanning).collect()
}

impl Frame {
    /// Paints `boxes`, in CSS pixels, onto a picture of `viewport`.
    pub fn painted(picture: &[u8], format: ImageFormat, boxes: &[Rect], viewport: Viewport) -> Result<Self> {
        let (width, height) = (f64::from(viewport.width), f64::from(viewport.height));
        let in_view =
            |rect: &&Rect| rect.x < width && rect.y < height && rect.x + rect.width > 0.0 && rect.y + rect.height > 0.0;
        if !boxes.iter().any(|rect| in_view(&rect)) {
            return Ok(Self { image: picture.into(), masked: false });
        }
        let mut pixels = image::load_from_memory(picture).map_err(bad_picture)?.into_rgb8();
        let scale = f64::from(pixels.width()) / width;
        let span = |start: f64, length: f64, limit: u32| {
            ((start - MARGIN) * scale) as u32..(((start + length + MARGIN) * scale).ceil() as u32).min(limit)
        };
        for rect in boxes.iter().filter(in_view) {
            for y in span(rect.y, rect.height, pixels.height()) {
                span(rect.x, rect.width, pixels.width()).for_each(|x| pixels.put_pixel(x, y, PAINT));
            }
        }
        let mut encoded = Cursor::new(Vec::new());
        match format {
            ImageFormat::Jpeg => pixels.write_with_encoder(JpegEncoder::new_with_quality(&mut encoded, QUALITY)),
            ImageFormat::Png => pixels.write_to(&mut encoded, image::ImageFormat::Png),
        }
        .map_err(bad_picture)?;
        Ok(Self { image: encoded.into_inner().into(), masked: true })
    }
}

pub(crate) fn bad_picture(error: impl std::fmt::Display) -> Error {
    Error::Protocol { method: "Page.captureScreenshot".into(), message: error.to_string() }
}

//! Pictures of the viewport, with secrets painted over.
//!
//! The paint goes on the picture, not on the page: a page could tell which of its texts we had covered, and so
//! test guesses at a password.

use std::io::Cursor;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::page::{CaptureScreenshotFormat, CaptureScreenshotParams};
use futures_util::future::try_join_all;
use image::codecs::jpeg::JpegEncoder;
use reenact_bundle_format::{Rect, Viewport};
use serde::Deserialize;

use crate::frames::to_top;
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

#[derive(Deserialize)]
struct Picture {
    data: String,
}

impl Page {
    /// The viewport as it is now. Secret fields that can be read, and any text that holds one of `needles` (in
    /// lower case), are painted over.
    pub async fn frame(&self, format: ImageFormat, needles: &[String]) -> Result<Frame> {
        let mut boxes = self.exposed_secrets(needles).await?;
        let capture = self.session()?.ask(CaptureScreenshotParams {
            format: Some(if format == ImageFormat::Png {
                CaptureScreenshotFormat::Png
            } else {
                CaptureScreenshotFormat::Jpeg
            }),
            quality: Some(QUALITY.into()),
            optimize_for_speed: Some(true),
            ..Default::default()
        });
        let picture: Picture = self.unless_blocked(capture).await?;
        if !needles.is_empty() || !boxes.is_empty() {
            boxes = swept(boxes, self.exposed_secrets(needles).await?);
        }
        Frame::painted(&STANDARD.decode(picture.data).map_err(bad_picture)?, format, &boxes, self.viewport())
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

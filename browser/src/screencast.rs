//! A tab's frames as it paints them, with secrets painted over.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::page::{ScreencastFrameAckParams, StopScreencastParams};
use reenact_bundle_format::Rect;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::camera::{bad_picture, swept};
use crate::model::Tab;
use crate::pace::FullRate;
use crate::{Frame, ImageFormat, Page, Result};

const QUALITY: u8 = 75;
/// How long after its last frame a page is taken to be at rest.
const REST: Duration = Duration::from_millis(200);

/// A frame that nobody has taken yet. Chromium sends no other until it is acknowledged.
pub(crate) struct Cast {
    data: String,
    id: i64,
}

pub(crate) fn frame_arrived(tab: &mut Tab, params: &Value) {
    let (data, id) = (crate::events::text(&params["data"]).into(), params["sessionId"].as_i64().unwrap_or_default());
    if let Some(older) = tab.cast.replace(Cast { data, id }) {
        tab.session.post(ScreencastFrameAckParams::new(older.id));
    }
}

/// It runs only as fast as its frames are taken, and stops on drop. A tab has one at a time.
pub struct Screencast {
    page: Page,
    /// Where secrets were at the last two looks. A frame that was held back may have been painted between them.
    earlier: [Vec<Rect>; 2],
    /// The last picture, and whether the page has been shot again since.
    last: String,
    rested: bool,
    _full_rate: FullRate,
}

impl Screencast {
    pub async fn start(page: Page, needles: &[String]) -> Result<Self> {
        let mut cast = Self {
            _full_rate: page.context.full_rate(),
            page,
            earlier: Default::default(),
            last: String::new(),
            rested: true,
        };
        cast.restart(needles).await?;
        Ok(cast)
    }

    /// Starting always brings a frame, even of a page that does not change.
    async fn restart(&mut self, needles: &[String]) -> Result<()> {
        let (page, session) = (&self.page, self.page.session()?);
        page.unless_blocked(session.send(StopScreencastParams::default())).await?;
        let boxes = page.exposed_secrets(needles).await?;
        page.with(|tab| tab.cast = None)?;
        (self.earlier, self.rested) = ([boxes.clone(), boxes], true);
        let start = json!({ "format": "jpeg", "quality": QUALITY, "maxFramesInFlight": 1, "sendLastFrame": true });
        page.unless_blocked(session.call::<IgnoredAny, _>("Page.startScreencast".into(), &start)).await.map(drop)
    }

    /// The next frame, masked as [`Page::frame`] would. After an error, start a new screencast.
    pub async fn next(&mut self, needles: impl Fn() -> Vec<String>) -> Result<Frame> {
        let Cast { data, id } = loop {
            let patience = if self.rested { Duration::MAX } else { REST };
            match tokio::time::timeout(patience, self.page.until(|tab| tab.cast.take())).await {
                Ok(cast) => break cast?,
                // The last frame of a burst may be masked where a secret no longer is, and an older browser drops it.
                Err(_) => self.restart(&needles()).await?,
            }
        };
        let now = self.page.exposed_secrets(&needles()).await?;
        self.page.session()?.post(ScreencastFrameAckParams::new(id));
        let [oldest, older] = std::mem::take(&mut self.earlier);
        let boxes = [swept(oldest, older.clone()), swept(older.clone(), now.clone())].concat();
        self.earlier = [older, now];
        self.rested &= data == self.last;
        let (picture, viewport) = (STANDARD.decode(&data).map_err(bad_picture)?, self.page.viewport());
        self.last = data;
        let paint = move || Frame::painted(&picture, ImageFormat::Jpeg, &boxes, viewport);
        tokio::task::spawn_blocking(paint).await.map_err(bad_picture)?
    }
}

impl Drop for Screencast {
    fn drop(&mut self) {
        if let Ok(session) = self.page.session() {
            session.post(StopScreencastParams::default());
        }
    }
}

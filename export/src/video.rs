//! The steps as a video. Frames go to ffmpeg as they are, and libass draws the captions and marks over them.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use image::codecs::jpeg::JpegEncoder;
use image::{Rgb, RgbImage};
use reenact_bundle_format::{Entry, Outcome, Point, Rect, Step, printable, shorten};
use reenact_report::words;
use reenact_verifier::Bundle;

use crate::output::{Output, scratch};
use crate::{ExportError, Notices, Result};

/// The height of the band for captions under the page.
const BAND: u32 = 80;
/// Captions need this much width, also beside a phone's narrow page.
const MIN_WIDTH: u32 = 960;

/// Each step is two slides of a second each: the frame from before with its marks, then the frame from after.
pub fn video(bundle: &Bundle, path: &Path) -> Result<Notices> {
    let mut output = Output::create(bundle, path)?;
    if bundle.entries().is_empty() {
        return Err(ExportError::Empty("the bundle has no steps"));
    }
    let work = scratch()?;
    let failed = ExportError::writing(work.path());
    let stage = Stage::for_bundle(bundle)?;
    std::fs::write(work.path().join("captions.ass"), stage.captions(bundle)?).map_err(&failed)?;
    let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default().to_ascii_lowercase();
    let container = ["webm", "gif", "mov", "mkv"].into_iter().find(|known| *known == extension).unwrap_or("mp4");
    let (name, log) = (format!("video.{container}"), work.path().join("log"));
    let mut ffmpeg = stage
        .command(container)
        .arg(&name)
        // Running there spares the filter a path, which has escaping rules of its own.
        .current_dir(work.path())
        .stderr(File::create(&log).map_err(&failed)?)
        .spawn()
        .map_err(ExportError::NoFfmpeg)?;
    let fed = feed(bundle, &mut ffmpeg.stdin.take().expect("its input is piped"));
    let status = ffmpeg.wait().map_err(ExportError::NoFfmpeg)?;
    fed?;
    if !status.success() {
        let said = std::fs::read_to_string(log).unwrap_or_default();
        return Err(ExportError::Ffmpeg(shorten(&format!("{status}. {said}"), 500)));
    }
    output.write(|out| io::copy(&mut File::open(work.path().join(name))?, out).map(drop))?;
    output.finish().map(|()| Notices::new())
}

fn feed(bundle: &Bundle, ffmpeg: &mut impl Write) -> Result<()> {
    let mut blank = Vec::new();
    let dark = RgbImage::from_pixel(16, 16, Rgb([0x19, 0x1d, 0x25]));
    JpegEncoder::new(&mut blank).encode_image(&dark).expect("a small image encodes");
    for Entry { files, .. } in bundle.entries() {
        for name in [files.before.as_ref().or(files.after.as_ref()), files.after.as_ref().or(files.before.as_ref())] {
            let shown = name.filter(|_| !bundle.is_withheld(&files.step));
            let frame = shown.map(|name| bundle.read(name)).transpose()?.flatten();
            // It stops reading only when it has failed, and then its own message is the one to give.
            if ffmpeg.write_all(frame.as_ref().unwrap_or(&blank)).is_err() {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// The part of the video that shows the page. Each frame is fitted into it, centred.
struct Stage {
    width: u32,
    height: u32,
}

impl Stage {
    fn for_bundle(bundle: &Bundle) -> Result<Self> {
        let (mut width, mut height) = (MIN_WIDTH, 0);
        for record in bundle.records() {
            let viewport = record?.step.map_or(bundle.manifest().viewport, |step| step.viewport);
            (width, height) = (width.max(viewport.width), height.max(viewport.height));
        }
        Ok(Self { width: width.min(3840).next_multiple_of(2), height: height.clamp(240, 2160).next_multiple_of(2) })
    }

    fn command(&self, container: &str) -> Command {
        let Self { width, height } = self;
        let filter = format!(
            "scale={width}:{height}:force_original_aspect_ratio=decrease:force_divisible_by=2:out_range=tv,\
             format=yuv420p,pad={width}:{}:(ow-iw)/2:({height}-ih)/2:0x191d25,setsar=1,ass=captions.ass",
            height + BAND
        );
        let mut command = Command::new("ffmpeg");
        command.args([
            "-v",
            "error",
            "-f",
            "image2pipe",
            "-framerate",
            "1",
            "-c:v",
            "mjpeg",
            "-i",
            "-",
            "-vf",
            &filter,
        ]);
        command.args(match container {
            "gif" => [].as_slice(),
            "webm" => &["-r", "5", "-deadline", "realtime", "-crf", "30", "-b:v", "0"],
            _ => &["-r", "5", "-preset", "veryfast", "-movflags", "+faststart"],
        });
        command.stdin(Stdio::piped()).stdout(Stdio::null());
        command
    }

    /// Subtitles in the ASS format, which can also draw.
    fn captions(&self, bundle: &Bundle) -> Result<String> {
        let mut script = format!(include_str!("../templates/captions.ass"), self.width, self.height + BAND);
        for (start, record) in (0..).step_by(2).zip(bundle.records()) {
            let record = record?;
            let mut show = |seconds, style, text: &str| {
                let (from, to) = (clock(start), clock(start + seconds));
                writeln!(script, "Dialogue: {from},{to},{style},{text}").expect("a string takes any text");
            };
            let (headline, details) = caption(&record.entry, record.step.as_ref(), bundle.entries().len());
            show(2, "Headline", &literal(&headline, self.width / 13));
            show(2, "Details", &literal(&details, self.width / 9));
            let marked = record.entry.files.before.as_ref().is_some_and(|frame| !bundle.is_withheld(frame));
            for drawing in record.step.iter().filter(|_| marked).flat_map(|step| self.marks(step)) {
                show(1, "Mark", &drawing);
            }
        }
        Ok(script)
    }

    fn marks(&self, step: &Step) -> Vec<String> {
        let (width, height) = (f64::from(step.viewport.width), f64::from(step.viewport.height));
        let scale = (f64::from(self.width) / width).min(f64::from(self.height) / height);
        let origin = ((f64::from(self.width) - width * scale) / 2.0, (f64::from(self.height) - height * scale) / 2.0);
        let at = |x: f64, y: f64| format!("{:.0} {:.0}", origin.0 + x * scale, origin.1 + y * scale);
        let mut marks = Vec::new();
        for target in step.target.iter().chain(&step.drop_target) {
            let Rect { x, y, width, height } = target.rect;
            let (left, top, right, bottom) = (x - 2.0, y - 2.0, x + width + 2.0, y + height + 2.0);
            let corners = [at(right, top), at(right, bottom), at(left, bottom)].join(" ");
            marks.push(format!(r"{{\pos(0,0)\1a&HFF&\p1}}m {} l {corners}", at(left, top)));
            if let Some(Point { x, y }) = target.point {
                let half = |side: f64| [at(x + 12.0 * side, y - 9.0 * side), at(x + 12.0 * side, y + 9.0 * side)];
                let (top, bottom) = (at(x, y - 9.0), at(x, y + 9.0));
                let circle = format!("m {top} b {} {bottom} b {} {top}", half(1.0).join(" "), half(-1.0).join(" "));
                marks.push(format!(r"{{\pos(0,0)\1a&HC0&\bord2\p1}}{circle}"));
            }
        }
        marks
    }
}

fn caption(entry: &Entry, step: Option<&Step>, steps: usize) -> (String, String) {
    let outcome = match entry.outcome {
        Outcome::Ok => "",
        Outcome::Healed => "Healed: ",
        Outcome::Failed => "Failed: ",
    };
    let (narration, url) = step.map_or(("Withheld", ""), |step| (&step.narration, &step.url));
    let (actor, at) = (words::actor(&entry.actor), words::time(&entry.at));
    (format!("{outcome}{narration}"), format!("Step {} of {steps} · {actor} · {at} · {url}", entry.number))
}

/// Text that libass shows as it is. A word joiner keeps a backslash from making an escape of what follows it.
fn literal(text: &str, limit: u32) -> String {
    printable(&shorten(text, limit as usize)).replace('\\', "\\\u{2060}").replace('{', "\\{").replace('}', "\\}")
}

fn clock(seconds: u32) -> String {
    format!("{}:{:02}:{:02}.00", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

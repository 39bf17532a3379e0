//! Masks e-mail addresses, phone numbers and card numbers: in text by pattern, and in frames by painting over the
//! boxes in which the page's outline shows that text.

mod patterns;

use std::borrow::Cow;
use std::ops::Range;

use image::codecs::jpeg::JpegEncoder;
use image::{ImageFormat, ImageResult, Rgb};
use reenact_bundle_format::{Effects, Node, Outline, Rect, Step};
use serde_json::Value;

use self::patterns::{Found, Patterns};
use super::Masks;
use crate::outline::descendants;

/// In CSS pixels. Glyphs can overhang their box.
const MARGIN: f64 = 2.0;
/// An outline cuts only texts far longer than this, and marks the cut with an ellipsis.
const CUT_TEXT_BYTES: usize = 1000;

pub(super) struct Masker(Patterns);

impl Masker {
    pub fn new(masks: Masks) -> Self {
        Self(Patterns::new(masks))
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        replace(text, 0, &self.0.find(text))
    }

    /// Masks every string, so that a field added to the format is masked too.
    pub fn step(&self, mut step: Step) -> Step {
        // No row uses these, and they are most of a step.
        step.effects = Effects::default();
        step.target.iter_mut().chain(&mut step.drop_target).for_each(|it| it.fingerprint.look_alikes.clear());
        let mut value = serde_json::to_value(&step).expect("a step is plain data");
        let at = value["at"].take();
        self.strings(&mut value);
        value["at"] = at;
        serde_json::from_value(value).expect("only free text has changed")
    }

    fn strings(&self, value: &mut Value) {
        match value {
            Value::String(text) => drop(self.in_place(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.strings(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.strings(field)),
            _ => {}
        }
    }

    /// Whether anything was masked.
    fn in_place(&self, text: &mut String) -> bool {
        let Cow::Owned(masked) = self.text(text) else { return false };
        *text = masked;
        true
    }

    /// Masks an outline's text, and returns the boxes to paint over in its frame.
    pub fn outline(&self, outline: &mut Outline) -> Vec<Rect> {
        let nodes = &mut outline.nodes;
        let mut covered = self.across_runs(nodes);
        for (index, covered) in covered.iter_mut().enumerate() {
            let node = &mut nodes[index];
            let unread =
                [&node.name, &node.value].iter().any(|text| text.len() > CUT_TEXT_BYTES && text.ends_with('…'));
            let in_name = self.in_place(&mut node.name);
            // A link's value is its address, which is not on the screen.
            let in_value = self.in_place(&mut node.value) && node.role != "link";
            // Where an element's text is listed, those smaller boxes are the ones to paint.
            let shows_name = in_name && !nodes[descendants(nodes, index)].iter().any(|inner| inner.role == "text");
            *covered |= shows_name || in_value || unread;
        }
        nodes.iter().zip(covered).filter_map(|(node, covered)| covered.then_some(node.rect)).collect()
    }

    /// Masks what only shows once neighbours on a line are read together: `<b>ann</b>@example.com`, or a card number
    /// in four fields. Returns which nodes had a part in it.
    fn across_runs(&self, nodes: &mut [Node]) -> Vec<bool> {
        let (mut page, mut spans) = (String::new(), Vec::<(usize, Range<usize>)>::new());
        for index in 0..nodes.len() {
            let is_leaf = nodes.get(index + 1).is_none_or(|next| next.depth <= nodes[index].depth);
            if is_leaf && !shown(&mut nodes[index]).is_empty() {
                page.push_str(spans.last().map_or("", |(last, _)| joint(nodes[*last].rect, nodes[index].rect)));
                let start = page.len();
                page.push_str(shown(&mut nodes[index]));
                spans.push((index, start..page.len()));
            }
        }
        let (found, mut covered) = (self.0.find(&page), vec![false; nodes.len()]);
        for (index, span) in spans {
            let first = found.partition_point(|(range, _)| range.end <= span.start);
            let last = found.partition_point(|(range, _)| range.start < span.end);
            if first < last {
                *shown(&mut nodes[index]) = replace(&page[span.clone()], span.start, &found[first..last]).into_owned();
                covered[index] = true;
            }
        }
        covered
    }
}

/// The text that a node puts on the screen.
fn shown(node: &mut Node) -> &mut String {
    if node.value.is_empty() || node.role == "link" { &mut node.name } else { &mut node.value }
}

/// What a reader sees between two boxes.
fn joint(left: Rect, right: Rect) -> &'static str {
    let same_line = (left.y..=left.y + left.height).contains(&right.center().y);
    match right.x - (left.x + left.width) {
        gap if same_line && gap.abs() < 1.5 => "",
        gap if same_line && (0.0..left.height).contains(&gap) => " ",
        _ => "\n",
    }
}

/// Replaces what was found in a longer text, of which `text` is the part from `offset` on.
fn replace<'a>(text: &'a str, offset: usize, found: &[Found]) -> Cow<'a, str> {
    if found.is_empty() {
        return text.into();
    }
    let (mut out, mut done) = (String::new(), 0);
    for (range, label) in found {
        out.extend([&text[done..range.start.saturating_sub(offset)], label]);
        done = (range.end - offset).min(text.len());
    }
    (out + &text[done..]).into()
}

/// A frame with boxes, given in CSS pixels, painted black.
pub(super) fn paint(jpeg: &[u8], boxes: &[Rect], scale: f64) -> ImageResult<Vec<u8>> {
    let mut image = image::load_from_memory_with_format(jpeg, ImageFormat::Jpeg)?.into_rgb8();
    let span = |start: f64, length: f64, limit: u32| {
        ((start - MARGIN) * scale) as u32..(((start + length + MARGIN) * scale).ceil() as u32).min(limit)
    };
    for rect in boxes {
        for y in span(rect.y, rect.height, image.height()) {
            span(rect.x, rect.width, image.width()).for_each(|x| image.put_pixel(x, y, Rgb([0; 3])));
        }
    }
    let mut painted = Vec::new();
    JpegEncoder::new_with_quality(&mut painted, 85).encode_image(&image)?;
    Ok(painted)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(depth: u32, role: &str, name: &str, value: &str, rect: [f64; 4]) -> Node {
        Node { depth, role: role.into(), name: name.into(), value: value.into(), rect: rect.into(), ..Node::default() }
    }

    fn mask(nodes: Vec<Node>) -> (Vec<String>, Vec<f64>) {
        let mut outline = Outline { nodes, truncated: false };
        let boxes = Masker::new("all".parse().unwrap()).outline(&mut outline);
        let texts = outline.nodes.iter().map(|node| format!("{}|{}", node.name, node.value));
        (texts.collect(), boxes.iter().map(|rect| rect.x).collect())
    }

    #[test]
    fn text_that_is_split_between_neighbours_is_masked_in_each() {
        let field = |x, digits| node(0, "textbox", "Card", digits, [x, 50.0, 40.0, 20.0]);
        let (texts, painted) = mask(vec![
            node(0, "text", "To: ann", "", [0.0, 0.0, 30.0, 16.0]),
            node(0, "text", "@example.com now", "", [30.0, 0.0, 90.0, 16.0]),
            field(1.0, "4111"),
            field(48.0, "1111"),
            field(96.0, "1111"),
            field(144.0, "1111"),
        ]);
        assert_eq!(texts[..3], ["To: [email]|", "[email] now|", "Card|[card]"]);
        assert_eq!(painted, [0.0, 30.0, 1.0, 48.0, 96.0, 144.0]);
    }

    #[test]
    fn only_the_box_that_shows_the_text_is_painted() {
        let (texts, painted) = mask(vec![
            node(0, "dialog", "Write to ann@example.com", "", [1.0, 0.0, 500.0, 500.0]),
            node(1, "text", "Write to ann@example.com", "", [2.0, 0.0, 200.0, 16.0]),
            node(1, "link", "Send", "mailto:ann@example.com", [3.0, 40.0, 50.0, 16.0]),
        ]);
        assert_eq!(texts, ["Write to [email]|", "Write to [email]|", "Send|mailto:[email]"]);
        assert_eq!(painted, [2.0]);
    }
}

//! Whether two rows or cards are the same record, although times, states and amounts in them change.

use reenact_bundle_format::Element;

use super::lexicon::Sense;
use super::words::{Words, timeless};

struct Cell {
    /// As written, in lower case.
    text: String,
    /// Less times and counters. Empty for a cell that says nothing of which record this is.
    key: String,
    is_status: bool,
}

impl Cell {
    fn new(text: &str) -> Self {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        let lasting = timeless(&text);
        let words = Words::new(&lasting);
        let is_status = words.list.len() <= 3 && words.list.iter().any(|word| word.sense == Sense::Status);
        let names = |sense| matches!(sense, Sense::Other | Sense::Scope);
        let named = words.list.iter().any(|word| {
            names(word.sense) && !word.is_figure() && !["in", "at", "on", "out", "last"].contains(&&*word.stem)
        });
        let is_quantity =
            words.list.first().is_some_and(|word| word.is_figure() && !word.stem.starts_with(char::is_alphabetic))
                && words.list.len() <= 3;
        let bare = lasting.trim_matches(|c: char| c.is_whitespace() || "#·•|,-–—:()".contains(c));
        let is_serial = !bare.contains([' ', '.', ',', '$', '€', '£', '%'])
            && bare.contains(|c: char| c.is_ascii_digit())
            && (bare.starts_with(char::is_alphabetic) || lasting.starts_with('#'));
        let key = if (named && !is_quantity) || is_serial { bare.to_owned() } else { String::new() };
        Self { text, key, is_status }
    }

    fn matches(&self, other: &Self) -> bool {
        self.text == other.text || (!self.key.is_empty() && self.key == other.key)
    }
}

fn cells(element: &Element) -> Vec<Cell> {
    element.context.row.iter().map(|text| Cell::new(text)).collect()
}

fn holds(row: &[Cell], cell: &Cell) -> bool {
    row.iter().any(|other| other.matches(cell))
}

/// A recorded row, and what set it apart from its neighbours.
pub(crate) struct Row {
    cells: Vec<Cell>,
    /// Indexes of the cells that name the record, the surest first.
    keys: Vec<usize>,
    /// For each neighbour, the indexes of the cells that it lacked.
    differences: Vec<Vec<usize>>,
}

impl Row {
    pub fn new<'a>(target: &Element, neighbours: impl Iterator<Item = &'a Element>) -> Option<Self> {
        let mut cells = cells(target);
        // A long number that leads a row is its serial number. Further along, it is a quantity.
        let first = cells.first_mut()?;
        if first.text.len() >= 3
            && first.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
            && !timeless(&first.text).is_empty()
        {
            first.key = first.text.clone();
        }
        let differences: Vec<Vec<_>> = neighbours
            .map(self::cells)
            .filter(|row| !row.is_empty())
            .map(|row| (0..cells.len()).filter(|&at| !holds(&row, &cells[at])).collect::<Vec<_>>())
            .filter(|difference| !difference.is_empty())
            .collect();
        let tells_apart =
            |at: &usize| differences.is_empty() || differences.iter().any(|difference| difference.contains(at));
        let mut keys: Vec<_> = (0..cells.len()).filter(|&at| !cells[at].key.is_empty()).collect();
        if keys.iter().any(tells_apart) {
            keys.retain(tells_apart);
        }
        if keys.is_empty() {
            let is_value = |cell: &Cell| !Words::new(&cell.text).list.iter().all(|word| word.is_verb());
            keys.extend((0..cells.len()).filter(tells_apart).find(|&at| is_value(&cells[at])));
        }
        Some(Self { cells, keys, differences })
    }

    /// The text that best names the record.
    pub fn key(&self) -> Option<&str> {
        self.keys.first().map(|&at| self.cells[at].text.as_str())
    }

    pub fn is_row_of(&self, candidate: &Element) -> bool {
        let row = cells(candidate);
        let kept = |at: &usize| holds(&row, &self.cells[*at]);
        self.keys.first().is_none_or(kept)
            && self.differences.iter().all(|difference| difference.iter().any(kept))
            && !self.key_continues_differently(&row)
    }

    /// "John | Smith" is not "John | Doe". A serial number or an address needs no second part.
    fn key_continues_differently(&self, row: &[Cell]) -> bool {
        let Some((&first, rest)) = self.keys.split_first() else { return false };
        if self.cells[first].key.contains(|c: char| c.is_ascii_digit() || c == '@') {
            return false;
        }
        let is_new_name = |cell: &Cell| !cell.key.is_empty() && !cell.is_status && !holds(&self.cells, cell);
        let mut lost = rest.iter().filter(|&&at| !self.cells[at].is_status && !holds(row, &self.cells[at]));
        row.iter().any(is_new_name) && lost.any(|&at| at == first + 1 || self.cells[at].key.contains('@'))
    }
}

/// The text that best names the record in an element's row.
pub(crate) fn key_of(element: &Element) -> Option<&str> {
    element.context.row.iter().map(String::as_str).find(|text| !Cell::new(text).key.is_empty())
}

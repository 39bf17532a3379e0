//! Whether two rows or cards are the same record, although times, states and amounts in them change.

use reenact_bundle_format::Element;

use super::lexicon::Sense;
use super::words::{Word, Words, timeless};

struct Cell {
    /// As written, in lower case.
    text: String,
    /// Less its times. Empty for a cell that says nothing of which record this is.
    key: String,
    is_status: bool,
    /// The name of a control, such as "Edit".
    is_action: bool,
}

impl Cell {
    fn new(text: &str) -> Self {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        let lasting = timeless(&text);
        let words = Words::of_name(&lasting);
        let is_short = words.list.len() <= 3;
        let names = |word: &Word| {
            matches!(word.sense, Sense::Other | Sense::Scope | Sense::Counted)
                && !word.is_figure()
                && !["in", "at", "on", "out", "last"].contains(&&*word.stem)
        };
        let bare = lasting.trim_matches(|c: char| c.is_whitespace() || "·•|,-–—:".contains(c));
        let starts_with_number = bare.starts_with(|c: char| c.is_numeric() || "$€£¥+".contains(c));
        // "3", "$12.00", "14 kg" and "2 in stock", but not "12 Main Street".
        let is_quantity = starts_with_number && words.list.iter().filter(|word| names(word)).count() <= 1;
        let is_serial = !starts_with_number && !bare.contains(' ') && bare.contains(char::is_numeric);
        let is_key = is_serial || (words.list.iter().any(names) && !is_quantity);
        Self {
            key: if is_key { bare.to_owned() } else { String::new() },
            is_status: is_short && words.list.iter().any(|word| word.sense == Sense::Status),
            is_action: is_short && words.has_verb() && words.content().all(Word::is_verb),
            text,
        }
    }

    fn matches(&self, other: &Self) -> bool {
        self.text == other.text || (!self.key.is_empty() && self.key == other.key)
    }

    /// A serial number or an address needs no second cell to make it unique.
    fn is_unique(&self) -> bool {
        self.key.contains(|c: char| c.is_numeric() || c == '@')
    }
}

/// The texts of an element's row, or else of what may be a lone card.
pub(crate) fn texts(element: &Element) -> &[String] {
    if element.context.row.is_empty() { &element.context.beside } else { &element.context.row }
}

fn cells(element: &Element) -> Vec<Cell> {
    texts(element).iter().map(|text| Cell::new(text)).collect()
}

fn column(row: &[Cell], cell: &Cell) -> Option<usize> {
    row.iter().position(|other| other.matches(cell))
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
        if first.text.len() >= 3 && first.text.bytes().all(|byte| byte.is_ascii_digit()) {
            first.key = first.text.clone();
        }
        let lacked_by = |row: Vec<Cell>| (0..cells.len()).filter(|&at| column(&row, &cells[at]).is_none()).collect();
        let mut differences: Vec<Vec<_>> =
            neighbours.filter(|other| !other.context.row.is_empty()).map(self::cells).map(lacked_by).collect();
        differences.retain(|difference| !difference.is_empty());
        let varies =
            |at: &usize| differences.is_empty() || differences.iter().any(|difference| difference.contains(at));
        let mut keys: Vec<_> = (0..cells.len()).filter(|&at| !cells[at].key.is_empty()).collect();
        // What every row says is a label, and a state comes last; but either is better than nothing.
        for preferred in [&varies as &dyn Fn(&usize) -> bool, &|at| !cells[*at].is_status] {
            if keys.iter().any(preferred) {
                keys.retain(preferred);
            }
        }
        if keys.is_empty() {
            keys.extend((0..cells.len()).filter(varies).find(|&at| !cells[at].is_action));
            keys.extend(differences.first().and_then(|difference| difference.first()).filter(|_| keys.is_empty()));
        }
        Some(Self { cells, keys, differences })
    }

    /// The text that best names the record.
    pub fn key(&self) -> Option<&str> {
        self.keys.first().map(|&at| self.cells[at].text.as_str())
    }

    pub fn is_row_of(&self, candidate: &Element) -> bool {
        // Most rows of a long table fail here, before their cells are read.
        if let Some(word) = self.keys.first().and_then(|&at| self.cells[at].key.rsplit(' ').next())
            && !texts(candidate).iter().any(|text| text.to_lowercase().contains(word))
        {
            return false;
        }
        let row = cells(candidate);
        let kept = |at: &usize| column(&row, &self.cells[*at]).is_some();
        self.keys.first().is_none_or(kept)
            && self.differences.iter().all(|difference| difference.iter().any(kept))
            && !self.key_continues_differently(&row)
    }

    /// "John | Smith" is not "John | Doe", and a payment "Ann | Joe" is not "Joe | Ann".
    fn key_continues_differently(&self, row: &[Cell]) -> bool {
        let Some(&first) = self.keys.first().filter(|&&at| !self.cells[at].is_unique()) else { return false };
        let is_name = |cell: &Cell| !cell.key.is_empty() && !cell.is_status;
        let has_new_name = row.iter().any(|cell| is_name(cell) && column(&self.cells, cell).is_none());
        self.cells.iter().enumerate().skip(first + 1).filter(|(_, cell)| is_name(cell)).any(|(at, cell)| {
            match column(row, cell) {
                None => has_new_name && (at == first + 1 || cell.key.contains('@')),
                Some(now) => now == first && column(row, &self.cells[first]) == Some(at) && !cell.is_unique(),
            }
        })
    }
}

/// The text that best names the record in an element's row.
pub(crate) fn key_of(element: &Element) -> Option<&str> {
    texts(element).iter().map(String::as_str).find(|text| !Cell::new(text).key.is_empty())
}

//! Typed rows as Parquet's columns. A row type is declared once, with [`columns!`], and its schema, its encoding and
//! the table in the data set's card all follow from that.
//!
//! Every Parquet field is optional, so a value's definition level is the number of levels above it that are present.

use std::rc::Rc;

use serde::{Serialize, Serializer};

pub(super) enum Shape {
    Text,
    Integer,
    Float,
    Boolean,
    Image,
    List(Box<Shape>),
    Struct(Vec<Field>),
}

pub(super) struct Field {
    pub name: &'static str,
    pub about: &'static str,
    pub shape: Shape,
}

/// Where a value stands in its row, in the terms of Dremel's encoding.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    definition: i16,
    repetition: i16,
    /// How many lists hold it.
    lists: i16,
}

impl Place {
    pub fn inside(self) -> Self {
        Self { definition: self.definition + 1, ..self }
    }
}

/// One primitive column's values in the row group being filled. A column uses the vectors of its own type only.
#[derive(Default)]
pub(super) struct Leaf {
    pub definitions: Vec<i16>,
    pub repetitions: Vec<i16>,
    pub integers: Vec<i64>,
    pub floats: Vec<f64>,
    pub booleans: Vec<bool>,
    /// Byte strings end to end, and the length of each.
    pub bytes: Vec<u8>,
    pub lengths: Vec<usize>,
}

impl Leaf {
    fn mark(&mut self, place: Place) -> &mut Self {
        self.definitions.push(place.definition);
        self.repetitions.push(place.repetition);
        self
    }

    fn push_bytes(&mut self, place: Place, bytes: &[u8]) {
        self.mark(place.inside()).bytes.extend_from_slice(bytes);
        self.lengths.push(bytes.len());
    }

    /// About how much memory it takes.
    pub fn size(&self) -> usize {
        self.bytes.len() + self.definitions.len() * 12
    }
}

pub(super) trait Column {
    const LEAVES: usize = 1;
    fn shape() -> Shape;
    /// Appends this value to its `LEAVES` columns.
    fn shred(&self, leaves: &mut [Leaf], place: Place);
}

impl Column for String {
    fn shape() -> Shape {
        Shape::Text
    }

    fn shred(&self, leaves: &mut [Leaf], place: Place) {
        leaves[0].push_bytes(place, self.as_bytes());
    }
}

macro_rules! primitive {
    ($type:ty, $shape:ident, $values:ident) => {
        impl Column for $type {
            fn shape() -> Shape {
                Shape::$shape
            }

            fn shred(&self, leaves: &mut [Leaf], place: Place) {
                leaves[0].mark(place.inside()).$values.push((*self).into());
            }
        }
    };
}

primitive!(u32, Integer, integers);
primitive!(f64, Float, floats);
primitive!(bool, Boolean, booleans);

fn mark_all(leaves: &mut [Leaf], place: Place) {
    for leaf in leaves {
        leaf.mark(place);
    }
}

impl<T: Column> Column for Option<T> {
    const LEAVES: usize = T::LEAVES;

    fn shape() -> Shape {
        T::shape()
    }

    fn shred(&self, leaves: &mut [Leaf], place: Place) {
        match self {
            Some(value) => value.shred(leaves, place),
            None => mark_all(leaves, place),
        }
    }
}

impl<T: Column> Column for Vec<T> {
    const LEAVES: usize = T::LEAVES;

    fn shape() -> Shape {
        Shape::List(Box::new(T::shape()))
    }

    fn shred(&self, leaves: &mut [Leaf], place: Place) {
        if self.is_empty() {
            mark_all(leaves, place.inside());
        }
        let mut item_place = Place { lists: place.lists + 1, ..place.inside().inside() };
        for item in self {
            item.shred(leaves, item_place);
            item_place.repetition = item_place.lists;
        }
    }
}

impl<T: Column> Column for Rc<T> {
    const LEAVES: usize = T::LEAVES;

    fn shape() -> Shape {
        T::shape()
    }

    fn shred(&self, leaves: &mut [Leaf], place: Place) {
        T::shred(self, leaves, place);
    }
}

/// A JPEG. In JSON it is its name, which is its path in the image folder.
pub(super) struct Image {
    pub name: String,
    pub bytes: Vec<u8>,
    pub width: u32,
}

impl Column for Image {
    const LEAVES: usize = 2;

    fn shape() -> Shape {
        Shape::Image
    }

    fn shred(&self, leaves: &mut [Leaf], place: Place) {
        leaves[0].push_bytes(place.inside(), &self.bytes);
        leaves[1].push_bytes(place.inside(), self.name.as_bytes());
    }
}

impl Serialize for Image {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.name.serialize(serializer)
    }
}

/// Declares a struct whose fields are columns. A field's doc comment, on one line, describes it in the card.
macro_rules! columns {
    (
        $(#[$attribute:meta])*
        struct $name:ident { $($(#[doc = $about:literal])? $(#[serde($($serde:tt)*)])? $field:ident: $type:ty,)* }
    ) => {
        $(#[$attribute])*
        #[derive(serde::Serialize)]
        pub(super) struct $name {
            $($(#[serde($($serde)*)])? pub $field: $type,)*
        }

        const _: () = {
            use super::column::{Column, Field, Leaf, Place, Shape};

            impl Column for $name {
                const LEAVES: usize = 0 $(+ <$type>::LEAVES)*;

                fn shape() -> Shape {
                    Shape::Struct(vec![
                        $(Field { name: stringify!($field), about: concat!($($about)?), shape: <$type>::shape() },)*
                    ])
                }

                fn shred(&self, mut leaves: &mut [Leaf], place: Place) {
                    $(
                        let own = leaves.split_off_mut(..<$type>::LEAVES).expect("each field has its leaves");
                        self.$field.shred(own, place.inside());
                    )*
                }
            }
        };
    };
}

pub(super) use columns;

/// The columns of a row type.
pub(super) fn fields<R: Column>() -> Vec<Field> {
    let Shape::Struct(fields) = R::shape() else { unreachable!("a row is a struct") };
    fields
}

/// Appends a row. The row itself is not a level of the schema, so its fields begin at level 0.
pub(super) fn shred_row(row: &impl Column, leaves: &mut [Leaf]) {
    row.shred(leaves, Place { definition: -1, ..Place::default() });
}

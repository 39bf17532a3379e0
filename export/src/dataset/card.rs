//! `README.md`, the data set's card. Every shard writes the same one, so only a run without shards puts counts in it.

use askama::Template;

use super::column::{Field, Shape};
use super::mind2web::TASK_ACTIONS;
use super::{Count, Format, Settings, SplitBy};

#[derive(Template)]
#[template(path = "card.md", escape = "none")]
pub(super) struct Card<'a> {
    pub settings: &'a Settings,
    pub fields: Vec<Field>,
    pub counts: Option<&'a [Count]>,
}

impl Card<'_> {
    fn kinds(&self) -> [(&'static str, &'static str, bool); 3] {
        let masks = self.settings.masks;
        [
            ("E-mail addresses", "[email]", masks.email),
            ("Phone numbers", "[phone]", masks.phone),
            ("Card numbers", "[card]", masks.card),
        ]
    }
}

fn type_of(shape: &Shape) -> String {
    match shape {
        Shape::Text => "string".into(),
        Shape::Integer => "int64".into(),
        Shape::Float => "float64".into(),
        Shape::Boolean => "bool".into(),
        Shape::Image => "image".into(),
        Shape::List(item) => format!("list of {}", type_of(item)),
        Shape::Struct(fields) => format!("{{{}}}", fields.iter().map(|it| it.name).collect::<Vec<_>>().join(", ")),
    }
}

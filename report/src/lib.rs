//! Steps, turned into what people read: a bundle's `report.html` and `VERIFY.txt`, and the page that explains a failed
//! replay. All of it works offline. Templates escape every value, and each page's policy runs only its own script.

pub mod divergence;
mod instructions;
mod report;
mod step;
mod summary;
pub mod words;

pub use instructions::instructions;
pub use report::{Custody, Options, Redaction, write};

const STYLE: &str = include_str!("../assets/style.css");

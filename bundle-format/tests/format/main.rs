mod golden;
mod journal;
mod properties;
mod support;

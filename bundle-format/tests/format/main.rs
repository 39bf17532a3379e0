mod journal;
mod properties;
mod support;

//! Exports of bundles made without a browser. The command line's tests load real recordings into each consumer.

mod dataset;
mod scripts;
mod support;

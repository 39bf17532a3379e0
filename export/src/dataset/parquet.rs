//! Writes rows to Parquet files of bounded size, one small row group at a time.

use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::ColumnPath;
use serde_json::json;

use super::Sink;
use super::column::{Column, Field, Leaf, Shape, fields, shred_row};

/// Readers load a whole row group, images and all, to get one row of it.
const GROUP_ROWS: usize = 100;
const GROUP_BYTES: usize = 12 << 20;
const FILE_BYTES: usize = 500 << 20;

pub(super) struct ParquetFiles<R> {
    /// The files' path, up to their number.
    stem: PathBuf,
    files: u32,
    writer: Option<SerializedFileWriter<File>>,
    leaves: Vec<Leaf>,
    rows: usize,
    row: PhantomData<R>,
}

impl<R: Column> ParquetFiles<R> {
    pub fn new(stem: PathBuf) -> Self {
        let leaves = (0..R::LEAVES).map(|_| Leaf::default()).collect();
        Self { stem, files: 0, writer: None, leaves, rows: 0, row: PhantomData }
    }

    fn next_file(&mut self) -> Result<SerializedFileWriter<File>> {
        let mut path = self.stem.clone().into_os_string();
        path.push(format!("-{:05}.parquet", self.files));
        self.files += 1;
        let fields = fields::<R>();
        let schema = parse_message_type(&format!("message row {{ {} }}", declare_all(&fields)))?;
        std::fs::create_dir_all(self.stem.parent().expect("the files are in a folder"))?;
        SerializedFileWriter::new(File::create(path)?, Arc::new(schema), Arc::new(properties(&fields)))
    }

    fn flush(&mut self) -> Result<()> {
        if std::mem::take(&mut self.rows) == 0 {
            return Ok(());
        }
        let mut writer = self.writer.take().map_or_else(|| self.next_file(), Ok)?;
        let mut group = writer.next_row_group()?;
        for leaf in &mut self.leaves {
            let mut column = group.next_column()?.expect("the schema has a column for each leaf");
            write(column.untyped(), std::mem::take(leaf))?;
            column.close()?;
        }
        group.close()?;
        if writer.bytes_written() < FILE_BYTES {
            self.writer = Some(writer);
            return Ok(());
        }
        writer.close().map(drop)
    }
}

impl<R: Column> Sink<R> for ParquetFiles<R> {
    fn push(&mut self, row: &R) -> io::Result<()> {
        shred_row(row, &mut self.leaves);
        self.rows += 1;
        if self.rows == GROUP_ROWS || self.leaves.iter().map(Leaf::size).sum::<usize>() >= GROUP_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        self.writer.map(SerializedFileWriter::close).transpose()?;
        Ok(())
    }
}

fn write(column: &mut ColumnWriter, leaf: Leaf) -> Result<usize> {
    let (definitions, repetitions) = (Some(leaf.definitions.as_slice()), Some(leaf.repetitions.as_slice()));
    match column {
        ColumnWriter::BoolColumnWriter(column) => column.write_batch(&leaf.booleans, definitions, repetitions),
        ColumnWriter::Int64ColumnWriter(column) => column.write_batch(&leaf.integers, definitions, repetitions),
        ColumnWriter::DoubleColumnWriter(column) => column.write_batch(&leaf.floats, definitions, repetitions),
        ColumnWriter::ByteArrayColumnWriter(column) => {
            let (all, mut end) = (ByteArray::from(leaf.bytes), 0);
            let values = leaf.lengths.iter().map(|&length| {
                end += length;
                all.slice(end - length, length)
            });
            column.write_batch(&values.collect::<Vec<_>>(), definitions, repetitions)
        }
        _ => unreachable!("no shape is stored as another type"),
    }
}

fn declare_all(fields: &[Field]) -> String {
    fields.iter().map(|field| declare(field.name, &field.shape)).collect()
}

fn declare(name: &str, shape: &Shape) -> String {
    match shape {
        Shape::Text => format!("optional binary {name} (STRING);"),
        Shape::Integer => format!("optional int64 {name};"),
        Shape::Float => format!("optional double {name};"),
        Shape::Boolean => format!("optional boolean {name};"),
        Shape::Image => format!("optional group {name} {{ optional binary bytes; optional binary path (STRING); }}"),
        Shape::Struct(fields) => format!("optional group {name} {{ {} }}", declare_all(fields)),
        Shape::List(item) => {
            format!("optional group {name} (LIST) {{ repeated group list {{ {} }} }}", declare("element", item))
        }
    }
}

fn properties(fields: &[Field]) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk);
    let mut features = serde_json::Map::new();
    for field in fields.iter().filter(|field| matches!(field.shape, Shape::Image)) {
        features.insert(field.name.into(), json!({ "_type": "Image" }));
        let bytes = ColumnPath::new(vec![field.name.into(), "bytes".into()]);
        properties = properties
            .set_column_compression(bytes.clone(), Compression::UNCOMPRESSED)
            .set_column_dictionary_enabled(bytes.clone(), false)
            .set_column_statistics_enabled(bytes, EnabledStatistics::None);
    }
    // Hugging Face's `datasets` decodes a column as images only if this key says so.
    let info = KeyValue::new("huggingface".into(), json!({ "info": { "features": features } }).to_string());
    properties.set_key_value_metadata(Some(vec![info])).build()
}

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use parquet::file::reader::SerializedFileReader;
use reenact_bundle_format::{Action, Actor, Annotation, Diagnostic, Exit, Failure, Outcome, Step};
use reenact_export::ExportError;
use reenact_export::dataset::{Export, Format, Settings, Summary};
use serde_json::{Value, json};

use crate::support::{Lab, Scene, fill, node};

fn jsonl() -> Settings {
    Settings { format: Format::Jsonl, ..Settings::default() }
}

impl Lab {
    fn export(&self, bundles: &[PathBuf], settings: Settings, shard: &str) -> Result<Summary, ExportError> {
        Export { bundles, trust: &self.trust, output: &self.path("out"), settings, shard: shard.parse()? }.run()
    }

    /// The lines of each `metadata.jsonl` under a part of the output.
    fn rows(&self, part: &str) -> Vec<Value> {
        let metadata = files(&self.path("out").join(part)).into_iter().filter(|path| path.ends_with("metadata.jsonl"));
        let text: String = metadata.map(|path| std::fs::read_to_string(path).unwrap()).collect();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn column(&self, part: &str, name: &str) -> Vec<Value> {
        self.rows(part).iter().map(|row| row[name].clone()).collect()
    }

    /// Twelve episodes of two steps, on three sites.
    fn many(&self) -> Vec<PathBuf> {
        let scene = |at: usize| {
            Scene::new(Action::Reload).with(|step| step.url_after = format!("https://www.site{}.example/", at % 3))
        };
        (0..12).map(|at| self.record(&format!("{at}.zip"), vec![scene(at), scene(at)])).collect()
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn boxes_are_in_the_images_pixels_and_images_are_copied() {
    let lab = Lab::new();
    let page = vec![
        node(0, "button", "button", "Save", [-2.0, 4.0, 12.0, 10.0]),
        node(0, "text", "", "Below", [0.0, 40.0, 9.0, 9.0]),
    ];
    let path = lab.record("a.zip", vec![Scene::on(Action::click(), page, 0)]);
    lab.export(std::slice::from_ref(&path), jsonl(), "1/1").unwrap();
    let (row, bundle) = (&lab.rows("")[0], lab.open(&path));
    assert_eq!(row["target_box"], json!({ "x": 0.0, "y": 8.0, "width": 20.0, "height": 20.0 }));
    assert_eq!(row["click_point"], json!({ "x": 10.0, "y": 18.0 }));
    assert_eq!(row["elements"].as_array().unwrap().len(), 1);
    assert_eq!((&row["bundle_digest"], &row["signer"]), (&json!(bundle.digest()), &json!("ada")));
    let image = std::fs::read(lab.path("out").join(row["file_name"].as_str().unwrap())).ok();
    assert_eq!(image, bundle.read(bundle.entries()[0].files.before.as_ref().unwrap()).unwrap());
}

#[test]
fn failures_corrections_gaps_and_annotations_are_marked() {
    let lab = Lab::new();
    let note = |text: &str| {
        Scene::new(Action::Annotation { annotation: Annotation { text: text.into(), ..Annotation::default() } })
    };
    let scenes = vec![
        Scene::new(Action::Reload),
        Scene::button(Action::click(), "Delete")
            .with(|step| (step.outcome, step.error) = (Outcome::Failed, Some(Failure::new("x", "covered", "")))),
        note("Wrong button"),
        Scene::button(Action::click(), "Save").with(|step| step.actor = Actor::Human),
        Scene(Step::gap(Actor::Agent, "crash", true), Vec::new()),
        Scene::new(Action::Back),
        note("Done"),
    ];
    lab.export(&[lab.record("a.zip", scenes)], Settings { history: 2, ..jsonl() }, "1/1").unwrap();
    assert_eq!(lab.column("", "step_id"), [1, 2, 4, 6]);
    assert_eq!(lab.column("", "error"), ["", "covered", "", ""]);
    assert_eq!(lab.column("", "was_corrected"), [false, true, false, false]);
    assert_eq!(lab.column("", "is_correction"), [false, false, true, false]);
    assert_eq!(lab.column("", "after_gap"), [false, false, false, true]);
    assert_eq!(lab.column("", "is_last"), [false, false, false, true]);
    let (rows, earlier) = (lab.rows(""), |row: &Value, at: usize| row["previous_actions"][at]["step_id"].clone());
    assert!(rows[2]["annotations"].as_str().unwrap().contains("Wrong button"));
    assert!(rows[3]["annotations"].as_str().unwrap().contains("Done"));
    assert_eq!([0, 1, 2].map(|at| earlier(&rows[3], at)), [json!(2), json!(4), Value::Null]);
}

#[test]
fn a_bad_bundle_is_named_and_a_duplicate_skipped_while_the_rest_are_exported() {
    let (lab, stranger) = (Lab::new(), Lab::new());
    let good = lab.record("good.zip", vec![Scene::new(Action::Reload)]);
    let mut bytes = std::fs::read(&good).unwrap();
    std::fs::write(lab.path("copy.zip"), &bytes).unwrap();
    let frame = bytes.windows(4).position(|window| window == b"JFIF").unwrap();
    bytes[frame] ^= 1;
    std::fs::write(lab.path("altered.zip"), bytes).unwrap();
    let untrusted = stranger.record("untrusted.zip", vec![Scene::new(Action::Reload)]);
    let summary = lab
        .export(&[lab.path("altered.zip"), good, lab.path("copy.zip"), untrusted, lab.path("none")], jsonl(), "1/1")
        .unwrap();
    assert_eq!((lab.rows("").len(), &summary.duplicates), (1, &vec![lab.path("copy.zip")]));
    let mut rejected: Vec<_> =
        summary.rejected.iter().map(|it| (it.path.file_name().unwrap().to_str().unwrap(), it.error.exit)).collect();
    rejected.sort_by_key(|(name, _)| *name);
    assert_eq!(rejected, [("altered.zip", Exit::Failed), ("none", Exit::Usage), ("untrusted.zip", Exit::Untrusted)]);
}

#[test]
fn a_redaction_holds_even_beside_the_original() {
    let lab = Lab::new();
    let scenes =
        vec![Scene::new(Action::Reload), Scene::button(fill("Grace Hopper"), "Name"), Scene::new(Action::Back)];
    let original = lab.record("a.zip", scenes);
    let redacted = lab.redact(&original, 2);
    for bundles in [vec![redacted.clone()], vec![original, redacted]] {
        lab.export(&bundles, jsonl(), "1/1").unwrap();
        let rows = lab.rows("");
        assert_eq!(lab.column("", "step_id"), [1, 3]);
        assert!(rows[0]["screenshot_after_file_name"].is_null() && rows[1]["file_name"].is_null());
        assert!(!json!(rows).to_string().contains("Grace"));
    }
}

#[test]
fn splits_keep_episodes_and_sites_whole_and_ignore_the_order_of_arguments() {
    let lab = Lab::new();
    let mut bundles = lab.many();
    for (unit, column) in [("episode", "episode_id"), ("site", "site")] {
        let settings =
            Settings { splits: "train=1,test=1".parse().unwrap(), split_by: unit.parse().unwrap(), ..jsonl() };
        let values = |split| lab.column(split, column).iter().map(Value::to_string).collect::<BTreeSet<_>>();
        lab.export(&bundles, settings.clone(), "1/1").unwrap();
        let first = lab.rows("train");
        assert!(values("train").is_disjoint(&values("test")));
        assert_eq!(first.len() + lab.rows("test").len(), 24);
        bundles.reverse();
        lab.export(&bundles, settings, "1/1").unwrap();
        assert_eq!(lab.rows("train"), first);
    }
}

#[test]
fn shards_write_each_row_once_even_if_one_runs_again() {
    let lab = Lab::new();
    let mut bundles = lab.many();
    std::fs::copy(&bundles[0], lab.path("copy.zip")).unwrap();
    bundles.push(lab.path("copy.zip"));
    for shard in ["3/3", "1/3", "2/3", "1/3"] {
        lab.export(&bundles, Settings::default(), shard).unwrap();
    }
    let readers =
        files(&lab.path("out/data")).into_iter().map(|path| SerializedFileReader::try_from(path.as_path()).unwrap());
    let ids = readers.flatten().map(|row| format!("{:?}", row.unwrap().get_column_iter().take(2).collect::<Vec<_>>()));
    let ids: Vec<_> = ids.collect();
    assert_eq!((ids.len(), BTreeSet::from_iter(&ids).len()), (24, 24));
    let masked = Settings { masks: "all".parse().unwrap(), ..Settings::default() };
    assert!(lab.export(&bundles, masked, "2/3").unwrap_err().to_string().contains("other options"));
}

#[test]
fn a_folder_of_other_files_is_left_alone() {
    let lab = Lab::new();
    let bundle = lab.record("out/README.md", vec![Scene::new(Action::Reload)]);
    assert_eq!(lab.export(std::slice::from_ref(&bundle), jsonl(), "1/1").unwrap_err().exit(), Exit::Usage);
    assert_eq!(files(&lab.path("out")), [bundle]);
}

#[test]
fn masking_reaches_text_and_pixels_and_shows_no_frame_that_it_could_not_read() {
    let lab = Lab::new();
    let mut field = node(0, "textbox", "input", "Mail", [4.0, 4.0, 20.0, 10.0]);
    let typed = Scene::on(fill("ann@example.com"), vec![field.clone()], 0)
        .with(|step| step.goal = Some("Call 415-555-0132".into()));
    field.value = "ann@example.com".into();
    let sent = Scene::on(Action::click(), vec![field], 0).with(|step| step.url_after += "?to=ann%40example.com");
    let settings = Settings { masks: "email,phone".parse().unwrap(), ..jsonl() };
    lab.export(&[lab.record("a.zip", vec![typed, sent])], settings, "1/1").unwrap();
    let rows = lab.rows("");
    assert_eq!((&rows[0]["value"], &rows[0]["goal"]), (&json!("[email]"), &json!("Call [phone]")));
    assert!(!json!(rows).to_string().contains("example.com"));
    assert_eq!(lab.column("", "screenshot_after_file_name"), [rows[1]["file_name"].clone(), Value::Null]);
    let image = image::open(lab.path("out").join(rows[1]["file_name"].as_str().unwrap())).unwrap().into_luma8();
    assert_eq!([(9, 9), (47, 27), (70, 40)].map(|(x, y)| image[(x, y)].0[0] < 30), [true, true, false]);
    let card = std::fs::read_to_string(lab.path("out/README.md")).unwrap();
    assert!(card.contains("| Phone numbers | `[phone]`") && card.contains("| Card numbers | **Not masked**"));
}

"""Loads a data set as its users do, and prints what they would get."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import datasets
import duckdb
from PIL import Image

TARGET_COLOUR = (0, 160, 0)


def coloured(image: Image.Image) -> list[int] | None:
    """The box around the pixels that have the colour of the test page's target."""
    near = [band.point(lambda value, wanted=wanted: 255 * (abs(value - wanted) < 60)) for band, wanted in zip(image.split(), TARGET_COLOUR)]
    return Image.merge("RGB", near).convert("L").point(lambda value: value == 255).getbbox()


def plain(value: object) -> object:
    return {"size": value.size, "coloured": coloured(value.convert("RGB"))} if isinstance(value, Image.Image) else str(value)


folder = Path(sys.argv[1])
splits = {name: list(split) for name, split in datasets.load_dataset(str(folder)).items()}
for row in splits.get("train", []):
    if "cleaned_html" in row:
        node_id = json.loads(row["pos_candidates"][0])["backend_node_id"]
        row["target_tag"] = ElementTree.fromstring(row["cleaned_html"]).find(f".//*[@backend_node_id='{node_id}']").tag
is_parquet = (folder / "data").exists()
rows = duckdb.read_parquet(str(folder / "data/*.parquet")).fetchall() if is_parquet else None
print(json.dumps({"splits": splits, "duckdb_rows": rows and len(rows)}, default=plain))

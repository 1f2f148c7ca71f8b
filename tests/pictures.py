"""Real photos with chosen metadata, and a tiny model, for tests."""

import json

from PIL import ExifTags, Image

from photolore.encoder.samples import sample_photos

LISBON = (38.7139, -9.1334)
SAMPLES = {"cat": "chelsea", "motorcycle": "motorcycle_left", "stars": "hubble_deep_field"}


def picture(name, crop=0):
    path = next(path for path in sample_photos() if path.stem == SAMPLES.get(name, name))
    image = Image.open(path).convert("RGB")
    return image.crop((crop, 0, image.width, image.height))


def save_photo(path, name, taken=None, position=None, caption=None, crop=0):
    exif = Image.Exif()
    if taken:
        exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Canon", "PowerShot S40"
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    if position:
        lat, lon = position
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(
            {1: "NS"[lat < 0], 2: (abs(lat), 0, 0), 3: "EW"[lon < 0], 4: (abs(lon), 0, 0)}
        )
    if caption:
        exif[ExifTags.Base.ImageDescription] = caption
    path.parent.mkdir(parents=True, exist_ok=True)
    picture(name, crop).save(path, "JPEG", exif=exif, quality=90)
    return path


def save_sidecar(path, date):
    path.write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" '
        f'photoshop:DateCreated="{date}"/></rdf:RDF></x:xmpmeta>'
    )


def save_tiny_clip(folder):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import CLIPConfig, CLIPModel

    letters = [*"abcdefghijklmnopqrstuvwxyz0123456789", "?", "<end>"]
    end = len(letters) - 1
    tokenizer = Tokenizer(models.BPE({c: i for i, c in enumerate(letters)}, [], unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="$A <end>", special_tokens=[("<end>", end)]
    )
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"pad_token": "<end>"}))
    images = {"size": {"shortest_edge": 32}, "resample": 3}
    images |= {"image_mean": [0.48, 0.46, 0.41], "image_std": [0.27, 0.26, 0.28]}
    (folder / "preprocessor_config.json").write_text(json.dumps(images))
    tower = dict(hidden_size=32, intermediate_size=64, num_hidden_layers=1, num_attention_heads=2)  # noqa: C408
    words = {"vocab_size": end + 1, "bos_token_id": 0, "eos_token_id": end, "pad_token_id": end}
    torch.manual_seed(0)
    config = CLIPConfig(
        text_config=tower | words | {"max_position_embeddings": 32},
        vision_config=tower | {"image_size": 32, "patch_size": 8},
        projection_dim=16,
    )
    CLIPModel(config).save_pretrained(folder)
    return folder

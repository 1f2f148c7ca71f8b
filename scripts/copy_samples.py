"""Copy the sample photos to a folder, for a first try."""

import shutil
import sys
from pathlib import Path

from photolore.encoder.samples import sample_photos


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for photo in sample_photos():
        shutil.copy(photo, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""The command `examples`."""

from pathlib import Path

from bcl.errors import InputError
from cbr.cli.arguments import Arguments
from cbr.files.write import write_file
from cbr.present.text.reply import Reply


def examples(given: Arguments) -> Reply:
    """Copy the example casebases into a folder."""

    package, folder = Path(__file__).parents[2], Path(given.folder)
    # A wheel carries them inside the package; a checkout keeps them beside it.
    source = next(
        place for place in (package / "examples", package.parent / "examples") if place.is_dir()
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot make it ({error.strerror}). Choose another folder."
        ) from None
    lines, files = [], sorted(path for path in source.iterdir() if path.is_file())
    for path in files:
        if not (kept := (folder / path.name).exists()):
            write_file(folder / path.name, path.read_bytes())
        lines.append(f"{'Kept the existing' if kept else 'Wrote'} {folder / path.name}")
    return Reply({"files": [str(folder / path.name) for path in files]}, lines)

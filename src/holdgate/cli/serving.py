"""Commands that use a promoted model."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from holdgate.cli.predictions import Decimal, Sheet
from holdgate.cli.shell import Json, Name, Reply, progress, refuse_overwriting, write_file
from holdgate.errors import counted, printable

VersionNumber = Annotated[int | None, Option(metavar="N", help="By default the champion.")]
DayFirst = Annotated[bool | None, Option("--day-first/--month-first", help="Where the file leaves it in doubt.")]


def predict(
    name: Name,
    file: Annotated[str, Argument(help="The rows to predict: a path or a URI.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Write .csv or .parquet here.")] = None,
    version: VersionNumber = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    as_json: Json = False,
) -> Reply:
    """Predict with the champion: a row out for each row in, as CSV."""
    refuse_overwriting(file, output)
    with progress("predicting"):
        from holdgate.config import Job, Overrides, parse_config
        from holdgate.workflows.predict import predict_file

        overrides = Overrides(path=file, sheet=sheet, decimal=decimal, day_first=day_first)
        predicted = predict_file(name, parse_config(Job, {}, overrides=overrides).data, version)
    for note in predicted.notes:
        print(printable(note), file=sys.stderr)
    frame = predicted.frame
    document = {"name": name, "version": predicted.version, "rows": len(frame), "notes": predicted.notes}
    if output:
        write_file(output, frame.to_parquet() if output.suffix.lower() == ".parquet" else predicted.as_csv())
        return Reply(document | {"output": str(output)}, [f"Wrote {counted(len(frame), 'prediction')} to {output}."])
    if not as_json:
        return Reply(document, raw=predicted.as_csv())
    columns = {column: values.astype(object).where(values.notna(), None).tolist() for column, values in frame.items()}
    return Reply(document | {"predictions": columns.pop("prediction"), "columns": columns})


def export(
    name: Name,
    directory: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    version: VersionNumber = None,
    as_json: Json = False,
) -> Reply:
    """Write the champion as a folder that predicts with no registry, no Airflow and no GX."""
    with progress("exporting"):
        from holdgate.workflows.predict import export_version

        number = export_version(name, directory, version)
    lines = [
        f"Exported version {number} of {name} to {directory}. To use it:",
        f"  pip install -r {directory / 'requirements.txt'}",
        f"  python {directory / 'predict.py'} FILE",
    ]
    return Reply({"name": name, "version": number, "directory": str(directory.absolute())}, lines)

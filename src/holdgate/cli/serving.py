"""Commands that use a promoted model."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from holdgate.cli.predictions import Sheet
from holdgate.cli.shell import Json, Name, Reply, progress, refuse_overwriting, write_file
from holdgate.errors import counted, printable


def predict(
    name: Name,
    file: Annotated[str, Argument(help="The rows to predict: a path or a URI.")],
    output: Annotated[Path | None, Option("--output", "-o", help="Write .csv or .parquet here.")] = None,
    sheet: Sheet = None,
    as_json: Json = False,
) -> Reply:
    """Predict with the champion: a row out for each row in, as CSV."""
    refuse_overwriting(file, output)
    with progress("predicting"):
        from holdgate.workflows.predict import predict_file

        version, frame, notes = predict_file(name, file, sheet)
    for note in notes:
        print(printable(note), file=sys.stderr)
    document = {"name": name, "version": version, "rows": len(frame), "notes": notes}
    if output:
        write_file(output, frame.to_parquet() if output.suffix.lower() == ".parquet" else _as_csv(frame))
        return Reply(document | {"output": str(output)}, [f"Wrote {counted(len(frame), 'prediction')} to {output}."])
    if not as_json:
        return Reply(document, raw=_as_csv(frame))
    columns = {column: values.astype(object).where(values.notna(), None).tolist() for column, values in frame.items()}
    return Reply(document | {"predictions": columns.pop("prediction"), "columns": columns})


def _as_csv(frame: Any) -> str:
    """A spreadsheet would run text that starts like a formula, so such text gets a leading apostrophe."""
    formula = re.compile(r"^(?=[=@\t\r]|[+-](?![\d.]*$))")
    text = {
        name: column.astype("str").str.replace(formula, "'", regex=True)
        for name, column in frame.items()
        if column.dtype.kind == "O"
    }
    return (
        frame.assign(**text)
        .rename(columns=lambda name: formula.sub("'", name))
        .to_csv(index=False, lineterminator="\n")
    )

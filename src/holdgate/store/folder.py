"""A folder of files, local or remote. Each file appears whole or not at all, stamped with its format."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

from upath import UPath

from holdgate.errors import HoldgateError, InputError, describe, redact
from holdgate.store.privacy import close_to_others, create_private
from holdgate.store.records.stored import Stored

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT = 2
_SCHEMES = ("file", "s3", "s3a", "gs", "gcs")  # where a write can be made whole or not at all
AnyStored = TypeVar("AnyStored", bound=Stored)


def home() -> Path:
    return Path(os.environ.get("HOLDGATE_HOME") or "~/.holdgate").expanduser().absolute()


def store_root() -> "Folder":
    url = os.environ.get("HOLDGATE_STORE_URL") or str(home())
    if "://" not in url:
        return Folder(UPath(Path(url).absolute()))
    if (scheme := url.partition("://")[0]) not in _SCHEMES:
        raise InputError(
            f"HOLDGATE_STORE_URL starts with {scheme[:20]}://, which is not supported: a file there might be read half "
            "written. Use s3://, gs://, or a folder that every worker mounts."
        )
    # Other workers write here too, so a cached listing would be wrong.
    return Folder(UPath(url, use_listings_cache=False, **_store_options()))


def _store_options() -> Mapping[str, Any]:
    try:
        return {**json.loads(os.environ.get("HOLDGATE_STORE_OPTIONS") or "{}")}
    except (ValueError, TypeError):
        raise InputError('HOLDGATE_STORE_OPTIONS should be a JSON object, such as {"profile": "ml"}.') from None


def runs_folder(name: str) -> "Folder":
    return store_root() / "runs" / name


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def stamped(document: Mapping[str, object]) -> bytes:
    return json.dumps({"format": FORMAT, **document}, allow_nan=False).encode()


@dataclass(frozen=True)
class Folder:
    path: Any

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.path / name)

    def __str__(self) -> str:
        return redact(str(self.path))

    def has(self, name: str) -> bool:
        with self._faults("look for", name):
            return (self.path / name).exists()

    def names(self) -> list[str]:
        with self._faults("list", ""):
            return sorted(child.name for child in self.path.iterdir()) if self.path.exists() else []

    def read(self, name: str) -> bytes:
        with self._faults("read", name):
            return (self.path / name).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        with self._writing(name) as file:
            file.write(content)

    def load(self, kind: type[AnyStored]) -> AnyStored:
        return self.parse(kind, self.read(kind.file))

    def parse(self, kind: type[AnyStored], content: bytes) -> AnyStored:
        with self._faults("read", kind.file):
            document = json.loads(content)
            written_as = document.pop("format")
        self._require_known(kind.file, written_as)
        with self._faults("read", kind.file):
            return kind.model_validate(kind.from_format_1(document) if written_as == 1 else document)

    def save(self, record: Stored) -> None:
        self.write_json(record.file, record.to_stored())

    def write_json(self, name: str, document: Mapping[str, object]) -> None:
        self.write(name, stamped(document))

    def read_table(self, name: str, columns: list[str] | None = None) -> "pa.Table":
        import pyarrow.parquet

        with self._faults("read", name), (self.path / name).open("rb") as file:
            table = pyarrow.parquet.ParquetFile(file, pre_buffer=False).read(columns)
        self._require_known(name, int((table.schema.metadata or {}).get(b"holdgate_format", FORMAT)))
        return table

    def write_table(
        self, name: str, table: "pa.Table", rows: Any = None, meta: Mapping[str, str] | None = None
    ) -> None:
        """`rows` picks and orders the rows, a block at a time so that the table is never copied whole."""
        import pyarrow.parquet

        schema = table.schema.with_metadata({"holdgate_format": str(FORMAT), **(meta or {})})
        text = [field.name for field in schema if "string" in str(field.type)]
        # Floats and hashes do not compress, and trying takes longer than writing them.
        packing = {field.name: "none" if str(field.type) in ("double", "uint64") else "snappy" for field in schema}
        options = {"use_dictionary": text, "compression": packing, "write_statistics": False}
        block = len(table) // 4 + 100_000
        parts = [table] if rows is None else (table.take(rows[at : at + block]) for at in range(0, len(rows), block))
        with self._writing(name) as file, pyarrow.parquet.ParquetWriter(file, schema, **options) as writer:
            for part in parts:
                writer.write_table(part)
                del part

    def size(self, name: str) -> int:
        with self._faults("measure", name):
            return (self.path / name).stat().st_size

    def remove(self, name: str) -> None:
        with self._faults("delete", name):
            (self.path / name).unlink(missing_ok=True)

    def make_private(self) -> None:
        if self._is_local:
            close_to_others(Path(self.path.path))

    @property
    def _is_local(self) -> bool:
        return self.path.protocol in ("", "file")

    @contextmanager
    def _writing(self, name: str) -> Iterator[IO[bytes]]:
        with self._faults("write", name):
            if not self._is_local:
                file = self.path.fs.open((self.path / name).path, "wb", autocommit=False)
                with file:
                    yield file
                file.commit()
                return
            folder = Path(self.path.path)
            draft = folder / f".{uuid.uuid4().hex}.tmp"
            try:
                with create_private(draft) as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(folder / name)
            finally:
                draft.unlink(missing_ok=True)

    @contextmanager
    def _faults(self, verb: str, name: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise HoldgateError(
                f"{self / name} is missing. Its step has not run, it was pruned, or the workers share no store."
            ) from None
        except Exception as error:
            raise HoldgateError(f"cannot {verb} {self / name} ({describe(error)}). Mend that, then retry.") from None

    def _require_known(self, name: str, version: int) -> None:
        if version > FORMAT:
            raise HoldgateError(f"{self / name} was written by a newer holdgate (format {version}). Upgrade holdgate.")

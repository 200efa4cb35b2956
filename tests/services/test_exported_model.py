import subprocess
import sys
import venv

from tests.helpers import customers
from tests.models.test_export import OWN_CODE, OWN_MODEL

FROM_PYTHON = "import holdgate; print(*holdgate.load_model('.').predict({!r}))"


def test_an_export_predicts_the_same_in_a_new_environment_of_its_requirements_alone(project, cli, tmp_path):
    (project.folder / "mine.py").write_text(OWN_CODE)
    project.run(model=OWN_MODEL)
    project.name = "default"
    project.run(model={})
    for name in ("churn", "default"):
        assert cli("export", name, tmp_path / name).code == 0
    customers(50, seed=5).to_excel(sheet := tmp_path / "new.xlsx", index=False)
    customers(50, seed=5).to_parquet(parquet := tmp_path / "new.parquet")

    venv.create(tmp_path / "new")
    python = tmp_path / "new/bin/python"
    for name in ("default", "churn"):  # the one that needs less goes first
        install = ["--python", python, "install", "--quiet", "--no-compile", "-r", tmp_path / name / "requirements.txt"]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True)

        def run(*arguments, folder=tmp_path / name):
            return subprocess.run(
                [python, *arguments], cwd=folder, env={}, check=True, stdout=subprocess.PIPE, text=True
            )

        for path in (project.table, sheet, parquet):
            assert run("predict.py", path).stdout == cli("predict", name, path).out
        labels = cli("predict", name, parquet, "--json").json["predictions"]
        assert run("-c", FROM_PYTHON.format(str(parquet))).stdout.split() == labels
    installed = [path.name.lower() for path in (tmp_path / "new").glob("lib/*/site-packages/*")]
    assert installed and not any(word in name for name in installed for word in ("airflow", "expectations", "holdgate"))

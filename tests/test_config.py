import json
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from holdgate import InputError
from holdgate.config import load_config
from holdgate.config.folder import read_folder
from tests.helpers import ROOT, Project

RULE = "rules: [{metric: recall, min: 0.5}]\n"
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 8}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\n", "there must be a blocking rule"),
        ("rules: [{metric: recall, min: 0.5, severity: warn}]", "there must be a blocking rule"),
        ("rules: [{metric: recall, max_worse: 0.01}]", "there must be a blocking rule"),
        ("rules: [{metric: recal, min: 0.5}]", r"rules\[0\].metric: unknown metric 'recal'. Did you mean 'recall'"),
        ("rules: [{metric: recall, mni: 0.5}]", r"rules\[0\]: unknown key 'mni'. Did you mean 'min'"),
        ("rules: [{metric: recall, min: 80}]", "outside the range of recall, 0 to 1. For 80%, write 0.8"),
        ("rules: [{metric: recall, min: .nan}]", "finite"),
        ("rules: [{metric: recall, min: 80%}]", "plain number"),
        ("rules: [{metric: recall, min: 0,8}]", r"rules\[0\]: 8 is not a key. Write numbers with a point"),
        ("rules: [{metric: recall, min: 0.5, max_worse: }]", r"rules\[0\].max_worse: this is blank"),
        ("rules: [{metric: recall}]", "give a limit"),
        ("rules: [{metric: recall, min: 0.5, severity: blok}]", "'block' or 'warn'"),
        ("rules: [{metric: tp, min: 5, confidence: 0.95}]", "is a count"),
        ("rules: [{metric: recall, min: 0.5, when_unsure: pass}]", "needs confidence"),
        ("rules: [{metric: recall, min: 0.5, min: 0.1}]", 'line 1: found duplicate key "min"'),
        (RULE + "data: {lable: y}", "data: unknown key 'lable'. Did you mean 'label'"),
        (RULE + "monitor: {data: {pth: y}}", "monitor.data: unknown key 'pth'. Did you mean 'path'"),
        (RULE + "waive: [leek]", "Did you mean 'leak'"),
        (RULE + "name: ../up", "name: this should be up to 100 letters"),
        (RULE + "split: {group: a, time: b}", "group and time are at odds"),
        (RULE + "model: {file: m.skops}", "trained_on"),
        (RULE + "schedule: @weekly", "line 2: not valid YAML"),
        (RULE + "schedule: weekly", "schedule: 'weekly' is neither a preset nor a cron .* Did you mean '@weekly'"),
        (RULE + "monitor: {schedule: 0 25 * * *}", "monitor.schedule: '0 25"),
        (RULE + "x: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("", "a config is a mapping"),
        pytest.param(BOMB, "100,000 values at most", id="aliases"),
        pytest.param("a: " + "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("#" * 2_000_000, "1,000,000 bytes at most", id="huge"),
    ],
)
def test_a_wrong_config_is_refused_with_its_file_and_the_fix(tmp_path, text, message):
    (path := tmp_path / "model.yml").write_text(text)
    with pytest.raises(InputError, match=message) as caught:
        load_config(path)
    assert str(caught.value).startswith(str(path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_as_people_save_it(tmp_path, encoding):
    text = "data:\r\n  positive: yes\r\n  label: Não\r\n  key: id\r\n"
    text += "rules:\r\n- {metric: Sensitivity, class: 1, min: 1}\r\n"
    (path := tmp_path / "my model.yml").write_bytes(text.encode(encoding))
    config = load_config(path).config
    assert (config.name, config.data.positive, config.data.label, config.data.key) == ("my_model", "yes", "Não", ["id"])
    assert (config.rules[0].metric, config.rules[0].label) == ("recall", "1")


def test_the_published_schema_is_current_and_accepts_the_examples(cli):
    schema = cli("schema").json
    assert json.loads((ROOT / "docs" / "config.schema.json").read_text()) == schema
    for path in (ROOT / "include" / "models").iterdir():
        jsonschema.validate(YAML(typ="safe").load(path), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"data": {"lable": "y"}}, schema)


def test_a_clash_of_names_in_a_project_promotes_nothing_by_hand_either(tmp_path, cli):
    (folder := tmp_path / "include/models").mkdir(parents=True)
    strict, copy = Project(folder, "strict"), Project(folder, "strict-test")
    for config in (strict.write(), copy.write(name="strict")):
        ran = cli("run", config)
        assert ran.code == 2 and "another config has this name" in ran.err and strict.champion is None


@pytest.mark.parametrize(("slip_in", "sound"), [("strict-test", ["strict.yml"]), ("strict", [])])
@pytest.mark.parametrize("model", ["strict", "churn"])
def test_a_broken_copy_spares_the_original_but_a_copy_never_replaces_a_broken_original(tmp_path, slip_in, sound, model):
    for name in ("strict", "strict-test"):
        Project(tmp_path, name).write(name=model, **{"aproval": True} if name == slip_in else {})
    files, broken = read_folder(tmp_path)
    assert [Path(file.origin).name for file in files] == sound and "Did you mean 'approval'" in broken[0].fault


def test_what_a_file_that_is_not_yaml_was_meant_to_say(tmp_path):
    (tmp_path / "a.yml").write_text('nmae: "churn"\nmonitr:\n\tschedule: @daily\n')
    [broken] = read_folder(tmp_path)[1]
    assert (broken.name, broken.keys) == ("churn", {"name", "monitor"})

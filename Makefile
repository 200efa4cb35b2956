PYTHON ?= python3
SERVICES := .venv-services
LOWEST := .venv-lowest

.PHONY: demo test test-lowest lint test-services stress bench simulate accidents up lock

demo: .venv/ready
	.venv/bin/holdgate demo

test: .venv/ready
	.venv/bin/pytest -n 2 --dist loadfile

test-lowest: $(LOWEST)/ready
	$(LOWEST)/bin/pytest -n 2 --dist loadfile

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# Needs PostgreSQL, MariaDB, Redis, SeaweedFS, Chromium, Java and docker-compose: see docs/development.md.
test-services: $(SERVICES)/ready
	$(SERVICES)/bin/pytest -o addopts=--import-mode=importlib tests/services

stress: $(SERVICES)/ready
	HOLDGATE_TEST_KILLS=200 $(SERVICES)/bin/pytest -o addopts=--import-mode=importlib tests/services/test_faults.py

bench: .venv/ready
	.venv/bin/python -m pip install --quiet -r requirements/bench.txt
	.venv/bin/python benchmarks/speed.py

simulate: .venv/ready
	OMP_NUM_THREADS=1 .venv/bin/python benchmarks/coverage.py
	OMP_NUM_THREADS=1 .venv/bin/python benchmarks/guards.py

accidents: .venv/ready
	OMP_NUM_THREADS=1 .venv/bin/python benchmarks/accidents.py

up: .env
	docker compose up --build

.env: | .venv/ready
	.venv/bin/holdgate init . --secrets-only

.venv/ready: requirements.txt pyproject.toml
$(SERVICES)/ready: requirements/services.txt pyproject.toml
$(LOWEST)/ready: requirements/lowest.txt pyproject.toml
.venv/ready $(SERVICES)/ready $(LOWEST)/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-deps -r $(filter %.txt,$^)
	$(@D)/bin/python -m pip install --quiet --no-deps --editable .
	$(@D)/bin/python -m compileall -q src
	touch $@

# Needs uv. The services file pins everything, and the others follow it.
COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command 'make lock'
lock:
	$(COMPILE) --all-extras --group test --group cluster --group services -o requirements/services.txt
	$(COMPILE) -c requirements/services.txt --group test -o requirements.txt
	$(COMPILE) -c requirements/services.txt --extra postgres --extra s3 --extra mlflow --group cluster -o requirements/image.txt
	$(COMPILE) -c requirements/services.txt --group bench -o requirements/bench.txt
	rm -f requirements/lowest.txt
	$(COMPILE) --resolution lowest-direct --group lowest | $(COMPILE) -c - --group test -o requirements/lowest.txt

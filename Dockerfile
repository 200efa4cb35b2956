FROM python:3.11-slim-bookworm

# LightGBM and XGBoost need OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*

COPY requirements/image.txt /tmp/requirements.txt
RUN pip install --no-cache-dir --no-deps -r /tmp/requirements.txt
# Install your model's own libraries here.

COPY src/holdgate /usr/local/lib/python3.11/site-packages/holdgate
RUN python -m compileall -q /usr/local/lib/python3.11/site-packages/holdgate \
    && printf '#!/bin/sh\nexec python -m holdgate "$@"\n' > /usr/local/bin/holdgate \
    && chmod +x /usr/local/bin/holdgate \
    && useradd --create-home airflow \
    && install -d -o airflow /opt/airflow /opt/airflow/logs /var/lib/holdgate

USER airflow
WORKDIR /opt/airflow
ENV AIRFLOW_HOME=/opt/airflow HOLDGATE_HOME=/var/lib/holdgate

# Katib's published client, unchanged, for trials that report through it.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim

FROM ${BASE_IMAGE}
RUN python -m pip install --quiet --no-cache-dir kubeflow-katib==0.19.0
